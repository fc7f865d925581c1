package replay

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/wire"
)

// Marks of version 1 are only read. They stand in the note beside an offset of a group that
// has no members, as "kafka-adapter-replayed/1 41@1700000000000 45@1700000000020?".
const noteVersion = "kafka-adapter-replayed/1"

var noteField = regexp.MustCompile(`^(\d{1,18})@(-?\d{1,18})([?*]?)$`)

// addNote adds the marks in one partition's note.
func (ms marks) addNote(partition int32, note string) error {
	fields := strings.Fields(note)
	if len(fields) == 0 {
		return nil
	}
	if fields[0] != noteVersion {
		return fmt.Errorf("its notes begin with %q, and this release reads %s", fields[0], noteVersion)
	}
	for _, field := range fields[1:] {
		parts := noteField.FindStringSubmatch(field)
		if parts == nil {
			return fmt.Errorf("a note has %q in place of a message's offset and time", field)
		}
		offset, _ := strconv.ParseInt(parts[1], 10, 64) // 18 digits always fit
		timestamp, _ := strconv.ParseInt(parts[2], 10, 64)
		state := Replayed
		if parts[3] == "?" {
			state = Unsure
		}
		ms[messageID{partition, offset, timestamp}] = state
	}
	return nil
}

// loadNotes returns an error topic's marks of version 1. Only those who have such marks need a right to their group.
func loadNotes(ctx context.Context, c *cluster.Cluster, topic string) (marks, error) {
	noted := marks{}
	stored, err := group.Load(ctx, c, MarksName(topic), nil, false)
	if wire.Is(err, kafka.GroupAuthorizationFailed) {
		return noted, nil
	}
	for p, entry := range stored {
		if err == nil && p.Topic == topic {
			err = noted.addNote(p.Index, entry.Note)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the group %s, which notes earlier replays, could not be read: %w", MarksName(topic), err)
	}
	return noted, nil
}
