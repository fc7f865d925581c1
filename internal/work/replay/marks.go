package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const (
	marksVersion = "kafka-adapter-replayed/1"
	// maxNote is the default of the broker's offset.metadata.max.bytes.
	maxNote = 4096
)

// marks lists the messages of one partition that have been sent back, oldest mark first. They are kept
// in the note beside an offset of a group that has no members, as "kafka-adapter-replayed/1 41@1700000000000 45@1700000000020?".
// Each is an offset and a timestamp, which tells a topic from a later one of its name. A question mark means Unsure.
type marks []string

func parseMarks(note string) (marks, error) {
	fields := strings.Fields(note)
	if len(fields) == 0 {
		return nil, nil
	}
	if fields[0] != marksVersion {
		return nil, fmt.Errorf("the notes of replayed messages begin with %q, and this release reads %s", fields[0], marksVersion)
	}
	return fields[1:], nil
}

func markOf(m *header.Message) string { return fmt.Sprintf("%d@%d", m.Offset, m.Timestamp) }

func (ms marks) state(m *header.Message) State {
	switch mark := markOf(m); {
	case slices.Contains(ms, mark):
		return Replayed
	case slices.Contains(ms, mark+"?"):
		return Unsure
	}
	return Waiting
}

// noteWith returns the note in which m has this state. The oldest marks make room.
func (ms marks) noteWith(m *header.Message, state State) string {
	mark := markOf(m)
	ms = slices.DeleteFunc(slices.Clone(ms), func(old string) bool { return strings.TrimSuffix(old, "?") == mark })
	if state == Unsure {
		mark += "?"
	}
	if state != Waiting {
		ms = append(ms, mark)
	}
	for ; ; ms = ms[1:] {
		if note := strings.Join(append([]string{marksVersion}, ms...), " "); len(note) <= maxNote {
			return note
		}
	}
}

func (s *Shelf) loadMarks(ctx context.Context, m *header.Message) (marks, error) {
	stored, err := group.Load(ctx, s.cluster, s.group, []work.Partition{partitionOf(m)}, false)
	if err != nil {
		return nil, s.unmarkable(err)
	}
	return parseMarks(stored[partitionOf(m)].Note)
}

// mark reads the marks afresh, to keep those that another launcher has made meanwhile.
func (s *Shelf) mark(ctx context.Context, m *header.Message, state State) error {
	marks, err := s.loadMarks(ctx, m)
	if err != nil {
		return err
	}
	entry := group.Entry{Position: work.Position{Offset: m.Offset + 1, Epoch: cluster.NoEpoch}, Note: marks.noteWith(m, state)}
	if _, err := group.Commit(ctx, s.cluster, group.Outsider(s.group), group.Entries{partitionOf(m): entry}); err != nil {
		return s.unmarkable(err)
	}
	return nil
}

func (s *Shelf) unmarkable(err error) error {
	return fault.Default(fault.SourceDown, fmt.Errorf("the group %s, which notes what has been replayed, could not be used: %w", s.group, err))
}
