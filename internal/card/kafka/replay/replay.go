// Package replay finds the messages that a watch has set aside, and sends a chosen one back.
//
// Start with Open. What has been sent back is noted in Kafka, so that every launcher knows
// of it, after a restart too; see marks.go. The replay verb in internal/cli shares the marks through Bulk.
package replay

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const (
	// searched is how many of each partition's last messages Latest looks at.
	searched = 100
	listed   = 20
)

var placeForm = regexp.MustCompile(`^([\w.-]+):\d+-\d+$`)

// State says whether a message has been sent back.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Unsure   State = "unsure" // it was being sent, and the outcome is not known
	Replayed State = "replayed"
)

// Entry is a message that was set aside.
type Entry struct {
	errtopic.Entry
	Time  time.Time
	State State
}

// Shelf is what one watch has set aside, in any topic of its input's cluster.
// It shows no other message, so it opens no topic to those who may only run the watch.
type Shelf struct {
	pool       *write.Pool
	cluster    *cluster.Cluster
	connection commands.Connection
	watch      string
}

// Open returns the shelf of a watch with this input. It has connections of its
// own, so that it serves a watch that has stopped, and holds up none that runs.
func Open(watch string, input *commands.Consumer) (*Shelf, error) {
	s := &Shelf{pool: write.NewPool(nil), connection: input.Connection, watch: watch}
	s.connection.Trace = commands.Trace{} // the file is the watch's
	var err error
	s.cluster, err = s.pool.Cluster(s.connection)
	return s, err
}

// Close ends the connections.
func (s *Shelf) Close() { _ = s.pool.Close() } // it has no trace file to lose

// Latest lists the watch's latest messages in a topic, newest first.
func (s *Shelf) Latest(ctx context.Context, topic string) ([]Entry, error) {
	if err := commands.CheckTopicName(topic); err != nil {
		return nil, fault.Refuse(fmt.Sprintf("%q is no topic: %v", topic, err), "name the error topic, or the one that a message was skipped to")
	}
	stored, err := group.Load(ctx, s.cluster, marksGroup(topic), nil, false)
	if err != nil {
		return nil, unmarkable(topic, err)
	}
	var entries []Entry
	parsed := map[work.Partition]marks{}
	err = s.read(ctx, commands.Topic{Name: topic, Partition: commands.Unnamed, Offset: commands.Unnamed}, func(m *header.Message) error {
		if !s.holds(m) {
			return nil
		}
		p := partitionOf(m)
		var err error
		if _, known := parsed[p]; !known {
			parsed[p], err = parseMarks(stored[p].Note)
		}
		// Of those with the same time, the one that is read later is the newer.
		entry := Entry{Entry: errtopic.Describe(m), Time: time.UnixMilli(m.Timestamp), State: parsed[p].state(m)}
		at, _ := slices.BinarySearchFunc(entries, entry, func(a, b Entry) int { return b.Time.Compare(a.Time) })
		entries = slices.Insert(entries, at, entry)
		entries = entries[:min(len(entries), listed)]
		return unmarkable(topic, err)
	})
	return entries, err
}

// Message returns the message at a place, written as topic:partition-offset, as it stands there.
func (s *Shelf) Message(ctx context.Context, place string) (found header.Message, err error) {
	at, err := commands.ParseTopic(place)
	if err != nil || !placeForm.MatchString(place) {
		return found, fault.Refuse(fmt.Sprintf("%q is not the place of a message", place), "write topic:partition-offset")
	}
	ours := false
	err = s.read(ctx, at, func(m *header.Message) error {
		if errtopic.Describe(m).Place == place { // in a gap, reading starts at a later one
			found = m.Clone()
			ours = s.holds(m)
		}
		return nil
	})
	if err == nil && !ours {
		err = fmt.Errorf("there is no message at %s that the watch %s has set aside", place, s.watch)
	}
	return found, err
}

// Send sends the message at a place back to the partition where it failed, unless that has been
// done. With again, it also sends one that is Unsure. Calls for one shelf's watch must not overlap.
//
// Kafka cannot store the message and its mark at once without a transactional id, which the watch may
// have no right to. So the mark says Unsure first: a crash neither hides a message nor sends it twice unasked.
func (s *Shelf) Send(ctx context.Context, place string, again bool) error {
	m, err := s.Message(ctx, place)
	if err != nil {
		return err
	}
	original, _, err := errtopic.Restore(&m)
	if err != nil {
		return err
	}
	var unit work.Unit
	defer unit.Rollback()
	if err := s.queue(ctx, &unit, &original); err != nil {
		return err
	}
	marks, err := loadMarks(ctx, s.cluster, partitionOf(&m))
	if err != nil {
		return err
	}
	before := marks.state(&m)
	switch {
	case before == Replayed:
		return fmt.Errorf("%s has been replayed already", place)
	case before == Unsure && !again:
		return fault.Hint(fmt.Errorf("%s may have been replayed already", place), "look for it at the end of %s, and ask again if it is not there", original.Topic)
	}
	if err := s.mark(ctx, &m, Unsure); err != nil {
		return err
	}
	err = unit.Commit(ctx)
	if failure, ok := errors.AsType[*write.Error](err); ok && failure.Stored+failure.Unknown == 0 {
		return errors.Join(err, s.mark(ctx, &m, before))
	}
	if err != nil {
		return fmt.Errorf("%s may or may not have been replayed: %w", place, err)
	}
	if err := s.mark(ctx, &m, Replayed); err != nil {
		return fmt.Errorf("%s was replayed, but %w", place, err)
	}
	return nil
}

func (s *Shelf) mark(ctx context.Context, m *header.Message, state State) error {
	k := markOf(m, chosen)
	if state == Unsure {
		k.sign = doubtful
	}
	return editMarks(ctx, s.cluster, partitionOf(m), k, func(ms marks) marks {
		if state == Waiting {
			return ms.without(k)
		}
		return ms.with(k)
	})
}

func (s *Shelf) queue(ctx context.Context, unit *work.Unit, original *header.Message) error {
	output := commands.DefaultProducer(s.connection)
	output.Delivery.CreateTopics = false
	output.Delivery.BufferMemory = 2 * header.MaxMessageSize
	target, err := s.pool.Forwarder(output)
	if err == nil {
		err = target.Connect(ctx)
	}
	if err != nil {
		return err
	}
	return target.Put(unit, original)
}

// read visits what a topic holds now: the one message at its offset, or else the last of each partition.
func (s *Shelf) read(ctx context.Context, topic commands.Topic, visit func(*header.Message) error) error {
	input := commands.DefaultConsumer(s.connection)
	input.Topics = []commands.Topic{topic}
	input.Listen = 0
	input.Reset = commands.ResetEarliest
	if topic.Offset == commands.Unnamed {
		input.Tail = searched
		input.Quantity = commands.Unlimited
	}
	reader, err := get.NewReader(s.pool, input, get.ReaderOptions{})
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.EachStored(ctx, visit)
}

// holds reports whether the watch has set m aside. A topic may hold other messages too.
func (s *Shelf) holds(m *header.Message) bool {
	_, ok, err := errtopic.Restore(m)
	return (ok || errors.Is(err, errtopic.ErrRow)) && errtopic.Describe(m).Watch == s.watch
}

func partitionOf(m *header.Message) work.Partition {
	return work.Partition{Topic: m.Topic, Index: m.Partition}
}
