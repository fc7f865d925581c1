package catchup

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// retryPause spaces out looks for a control topic that is missing or cannot be read.
const retryPause = time.Second

// Set follows a set's control topic. It is safe for concurrent use.
type Set struct {
	cluster *cluster.Cluster
	log     *slog.Logger
	name    string
	topics  []string
	control register.Register
	current atomic.Pointer[Record]
	changed wait.Signal
	// controlID is that of the control topic as it was last read. Only catchUp uses it.
	controlID cluster.TopicID

	mu        sync.Mutex
	stop      context.CancelFunc // nil until Follow has succeeded
	following sync.WaitGroup
}

// NewSet returns a set whose active topic is the first by name, until Follow learns otherwise.
func NewSet(c *cluster.Cluster, log *slog.Logger, name string, topics []string) *Set {
	s := &Set{
		cluster: c, log: log, name: name, topics: slices.Sorted(slices.Values(topics)),
		control: register.Register{Cluster: c, Topic: ControlTopic(name)}, changed: wait.NewSignal(),
	}
	s.current.Store(&Record{Active: s.topics[0]})
	return s
}

// Current returns the latest record.
func (s *Set) Current() Record { return *s.current.Load() }

// Active returns the active topic.
func (s *Set) Active() string { return s.current.Load().Active }

// Changed tells one listener that Current may have changed.
func (s *Set) Changed() <-chan struct{} { return s.changed }

// Follow reads the control topic to its end, and from then on keeps up with it
// in the background. Later calls do nothing.
func (s *Set) Follow(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		return nil
	}
	reader, err := s.catchUp(ctx)
	if err != nil {
		return fmt.Errorf("-CU %s: %w", s.name, err)
	}
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.following.Go(func() { s.keepUp(life, reader) })
	return nil
}

// Close stops following.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.following.Wait()
	}
}

func (s *Set) keepUp(ctx context.Context, reader *register.Reader) {
	for {
		if reader != nil {
			for s.applyLast(ctx, reader.Next) == nil {
				continue
			}
			reader.Close() // whatever ended it, a new reader is the answer
		}
		if !wait.Sleep(ctx, retryPause) {
			return
		}
		var err error
		reader, err = s.catchUp(ctx)
		if err != nil && ctx.Err() == nil {
			s.cluster.Trace().Warn("cannot read the catch-up topic", "error", err)
		}
	}
}

// catchUp returns a reader that has read all there is, or nil while there is no control topic.
func (s *Set) catchUp(ctx context.Context) (*register.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, s.cluster.Config().APITimeout)
	defer cancel()
	topic, err := s.control.Find(ctx)
	if topic == nil {
		return nil, err
	}
	if topic.ID.Differs(s.controlID) {
		s.adopt(Record{Active: s.topics[0]}) // as a process that starts now would see it
	}
	s.controlID = topic.ID
	control := s.control
	control.ID = topic.ID
	reader, err := control.Open(ctx)
	if err != nil {
		return nil, fault.Hint(err, "under -CU this user needs Read on topic %s", s.control.Topic)
	}
	if err := s.applyLast(ctx, reader.CatchUp); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

// applyLast applies the last of the records that read visits, since only that one counts.
func (s *Set) applyLast(ctx context.Context, read func(context.Context, register.Visit) error) error {
	var last *header.Message
	err := read(ctx, func(m *header.Message) error {
		last = new(m.Clone())
		return nil
	})
	if err == nil && last != nil {
		s.apply(last)
	}
	return err
}

func (s *Set) apply(m *header.Message) {
	record, err := parseRecord(m.Value)
	if err == nil && record.Active != "" && !slices.Contains(s.topics, record.Active) {
		err = fmt.Errorf("it names topic %q, which -TP lacks", record.Active)
	}
	if err != nil {
		s.log.Warn("passing over the catch-up record", "topic", m.Topic, "offset", m.Offset, "reason", err)
		return
	}
	if record.Active == "" {
		record.Active = s.topics[0]
	}
	s.adopt(record)
}

func (s *Set) adopt(record Record) {
	s.current.Store(&record)
	s.changed.Raise()
}
