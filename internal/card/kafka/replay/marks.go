package replay

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

const (
	marksVersion = "kafka-adapter-replayed/1"
	// maxNote is the default of the broker's offset.metadata.max.bytes.
	maxNote = 4096
)

// mark says that a message has been sent back. Its timestamp tells a topic from a later one of its name.
type mark struct {
	offset, timestamp int64
	sign              sign
}

// sign follows a mark in a note, and says how the message was sent.
type sign string

const (
	chosen   sign = "" // by a Shelf
	doubtful sign = "?"
	inBulk   sign = "*"
)

var markForm = regexp.MustCompile(`^(\d{1,18})@(-?\d{1,18})([?*]?)$`)

func markOf(m *header.Message, s sign) mark { return mark{m.Offset, m.Timestamp, s} }

func (k mark) compare(other mark) int {
	return cmp.Or(cmp.Compare(k.timestamp, other.timestamp), cmp.Compare(k.offset, other.offset))
}

// marks are those of one partition, oldest message first. They are kept in the note beside an offset
// of a group that has no members, as "kafka-adapter-replayed/1 41@1700000000000 45@1700000000020?".
type marks []mark

func marksGroup(topic string) string { return topic + "-replay-marks" }

func parseMarks(note string) (ms marks, _ error) {
	fields := strings.Fields(note)
	if len(fields) == 0 {
		return nil, nil
	}
	if fields[0] != marksVersion {
		return nil, fmt.Errorf("its notes begin with %q, and this release reads %s", fields[0], marksVersion)
	}
	for _, field := range fields[1:] {
		parts := markForm.FindStringSubmatch(field)
		if parts == nil {
			return nil, fmt.Errorf("a note has %q in place of a message's offset and time", field)
		}
		offset, _ := strconv.ParseInt(parts[1], 10, 64) // 18 digits always fit
		timestamp, _ := strconv.ParseInt(parts[2], 10, 64)
		ms = ms.with(mark{offset, timestamp, sign(parts[3])})
	}
	return ms, nil
}

// find returns the mark for the same message as k.
func (ms marks) find(k mark) (mark, bool) {
	if i, found := slices.BinarySearchFunc(ms, k, mark.compare); found {
		return ms[i], true
	}
	return mark{}, false
}

func (ms marks) state(m *header.Message) State {
	switch k, found := ms.find(markOf(m, chosen)); {
	case !found:
		return Waiting
	case k.sign == doubtful:
		return Unsure
	}
	return Replayed
}

func (ms marks) without(k mark) marks {
	return slices.DeleteFunc(ms, func(old mark) bool { return old.compare(k) == 0 })
}

func (ms marks) with(k mark) marks {
	ms = ms.without(k)
	i, _ := slices.BinarySearchFunc(ms, k, mark.compare)
	return slices.Insert(ms, i, k)
}

// note returns the marks as the text that is stored beside an offset. If the text would be too long, it leaves out the
// oldest marks, but never keep.
func (ms marks) note(keep mark) string {
	fields, size := []string{marksVersion}, len(marksVersion)
	for _, k := range ms {
		fields = append(fields, fmt.Sprintf("%d@%d%s", k.offset, k.timestamp, k.sign))
		size += 1 + len(fields[len(fields)-1])
	}
	for i := 0; size > maxNote; i++ {
		if ms[i].compare(keep) != 0 {
			size, fields[1+i] = size-1-len(fields[1+i]), ""
		}
	}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), " ")
}

func loadMarks(ctx context.Context, c *cluster.Cluster, p work.Partition) (ms marks, err error) {
	stored, err := group.Load(ctx, c, marksGroup(p.Topic), []work.Partition{p}, false)
	if err == nil {
		ms, err = parseMarks(stored[p].Note)
	}
	return ms, unmarkable(p.Topic, err)
}

// editMarks reads the marks afresh, to keep those that another process has made meanwhile. Latest is the mark that the edit is about.
func editMarks(ctx context.Context, c *cluster.Cluster, p work.Partition, latest mark, edit func(marks) marks) error {
	ms, err := loadMarks(ctx, c, p)
	if err != nil {
		return err
	}
	entry := group.Entry{Position: work.Position{Offset: latest.offset + 1, Epoch: logpos.NoEpoch}, Note: edit(ms).note(latest)}
	_, err = group.Commit(ctx, c, group.Outsider(marksGroup(p.Topic)), group.Entries{p: entry})
	return unmarkable(p.Topic, err)
}

func unmarkable(topic string, err error) error {
	if err == nil {
		return nil
	}
	return fault.Default(fault.SourceDown, fmt.Errorf("the group %s, which notes what has been replayed, could not be used: %w", marksGroup(topic), err))
}
