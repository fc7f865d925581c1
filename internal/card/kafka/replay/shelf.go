package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// groupBatch is how many messages of a group go in one commit.
const groupBatch = 500

var placeForm = regexp.MustCompile(`^([\w.-]+):\d+-\d+$`)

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
func (s *Shelf) Send(ctx context.Context, place string, again bool) error {
	m, err := s.Message(ctx, place)
	if err != nil {
		return err
	}
	original, _, err := errtopic.Restore(&m)
	if err != nil {
		return err
	}
	sender, err := s.connect(ctx, m.Topic)
	if err != nil {
		return err
	}
	defer sender.Close()
	state, err := sender.State(ctx, &m)
	switch {
	case err != nil:
		return err
	case state == Replayed:
		return fmt.Errorf("%s has been replayed already", place)
	case state == Unsure && !again:
		return fault.Hint(fmt.Errorf("%s may have been replayed already", place), "look for it at the end of %s, and ask again if it is not there", original.Topic)
	}
	if err := sender.Add(ctx, &m); err != nil {
		return err
	}
	return sender.Commit(ctx)
}

// SendGroup sends back the Waiting messages of a group, up to the one that a listing gave as its Newest, so that it sends none
// that nobody has seen. It passes over one that cannot go back, and then fails with the first such cause. It returns how many it sent.
func (s *Shelf) SendGroup(ctx context.Context, topic, group, newest string) (sent int, err error) {
	last, err := parseBound(newest)
	if err != nil {
		return 0, err
	}
	if exists, err := s.exists(ctx, topic); !exists {
		return 0, cmp.Or(err, fmt.Errorf("topic %s does not exist", topic))
	}
	var sender *Sender // none until there is a message, since a sender creates the topic of marks
	defer func() {
		if sender != nil {
			sender.Close()
		}
	}()
	var refused error
	added := 0
	commit := func() error {
		if added == sent {
			return nil
		}
		err := sender.Commit(ctx)
		if err == nil {
			sent = added
		}
		return err
	}
	err = s.each(ctx, topic, func(m *header.Message) (err error) {
		if idOf(m).compare(last) > 0 || groupID(errtopic.Describe(m).Reason) != group {
			return nil
		}
		if sender == nil {
			sender, err = s.connect(ctx, topic)
			if err != nil {
				return err
			}
		}
		if state, err := sender.State(ctx, m); err != nil || state != Waiting {
			return err
		}
		if err := sender.Add(ctx, m); err != nil {
			refused = cmp.Or(refused, err)
			return nil
		}
		added++
		if added-sent < groupBatch {
			return nil
		}
		return commit()
	})
	if err == nil {
		err = commit()
	}
	return sent, cmp.Or(err, refused)
}

func (s *Shelf) connect(ctx context.Context, topic string) (*Sender, error) {
	output := commands.DefaultProducer(s.connection)
	output.Delivery.BufferMemory = 2 * header.MaxMessageSize
	sender, err := NewSender(s.pool, output)
	if err == nil {
		err = sender.Connect(ctx, topic)
	}
	if err != nil {
		return nil, err
	}
	return sender, nil
}

func (s *Shelf) exists(ctx context.Context, topic string) (bool, error) {
	if err := commands.CheckTopicName(topic); err != nil {
		return false, fault.Refuse(fmt.Sprintf("%q is no topic: %v", topic, err), "name the error topic, or the one that a message was skipped to")
	}
	count, err := countPartitions(ctx, s.cluster, topic)
	return count > 0 && err == nil, err
}

// CheckTopic fails unless a topic does not exist, or begins with a message that some watch has set aside.
func (s *Shelf) CheckTopic(ctx context.Context, topic string) error {
	if exists, err := s.exists(ctx, topic); !exists {
		return err
	}
	enough := errors.New("one message is enough")
	err := s.read(ctx, commands.Topic{Name: topic, Partition: commands.Unnamed, Offset: commands.Unnamed}, func(m *header.Message) error {
		if _, _, err := errtopic.Restore(m); err != nil && !errors.Is(err, errtopic.ErrRow) {
			return errors.New("it holds messages that were not set aside")
		}
		return enough
	})
	if errors.Is(err, enough) {
		return nil
	}
	return cmp.Or(err, errors.New("it is empty, and may be meant for them"))
}

// each visits all that the watch has set aside in a topic.
func (s *Shelf) each(ctx context.Context, topic string, visit func(*header.Message) error) error {
	return s.read(ctx, commands.Topic{Name: topic, Partition: commands.Unnamed, Offset: commands.Unnamed}, func(m *header.Message) error {
		if !s.holds(m) {
			return nil
		}
		return visit(m)
	})
}

// read visits what a topic holds now: the one message at its offset, or else all.
func (s *Shelf) read(ctx context.Context, topic commands.Topic, visit func(*header.Message) error) error {
	input := commands.DefaultConsumer(s.connection)
	input.Topics = []commands.Topic{topic}
	input.Listen = 0
	input.Reset = commands.ResetEarliest
	if topic.Offset == commands.Unnamed {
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
