package catchup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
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
	control cluster.Partition
	current atomic.Pointer[Record]
	changed wait.Signal
	// controlID is that of the control topic as it was last read. Only readToEnd uses it.
	controlID cluster.TopicID

	mu        sync.Mutex
	stop      context.CancelFunc // nil until Follow has succeeded
	following sync.WaitGroup
}

// NewSet returns a set whose active topic is the first by name, until Follow learns otherwise.
func NewSet(c *cluster.Cluster, log *slog.Logger, name string, topics []string) *Set {
	s := &Set{
		cluster: c, log: log, name: name, topics: slices.Sorted(slices.Values(topics)),
		control: cluster.Partition{Topic: ControlTopic(name)}, changed: wait.NewSignal(),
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
	fetcher, err := s.readToEnd(ctx)
	if err != nil {
		return fmt.Errorf("-CU %s: %w", s.name, err)
	}
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.following.Go(func() { s.keepUp(life, fetcher) })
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

func (s *Set) keepUp(ctx context.Context, fetcher *fetch.Fetcher) {
	for {
		if fetcher != nil {
			_ = s.readUntil(ctx, fetcher, nil) // whatever ended it, a new fetcher is the answer
			fetcher.Close()
		}
		if !wait.Sleep(ctx, retryPause) {
			return
		}
		var err error
		if fetcher, err = s.readToEnd(ctx); err != nil && ctx.Err() == nil {
			s.cluster.Trace().Warn("cannot read the catch-up topic", "error", err)
		}
	}
}

// readToEnd returns a fetcher that has read all there is, or nil while there is no control topic.
func (s *Set) readToEnd(ctx context.Context) (*fetch.Fetcher, error) {
	ctx, cancel := context.WithTimeout(ctx, s.cluster.Config().APITimeout)
	defer cancel()
	topics, err := s.cluster.Topics(ctx, s.control.Topic)
	if err != nil || len(topics) == 0 || topics[0].Missing() {
		return nil, err
	}
	if topics[0].ID.Differs(s.controlID) {
		s.adopt(Record{Active: s.topics[0]}) // as a process that starts now would see it
	}
	s.controlID = topics[0].ID
	partitions := []cluster.Partition{s.control}
	starts, err := s.cluster.ListOffsets(ctx, partitions, cluster.Earliest, true)
	if err != nil {
		return nil, fault.Hint(err, "under -CU this user needs Read on topic %s", s.control.Topic)
	}
	ends, err := s.cluster.ListOffsets(ctx, partitions, cluster.Latest, true)
	if err != nil {
		return nil, err
	}
	fetcher := fetch.Start(s.cluster, fetch.Config{
		Committed: true, MinBytes: 1, MaxBytes: 1 << 20, MaxWait: 2 * time.Second, ReadAhead: 1 << 20,
		TopicIDs: map[string]cluster.TopicID{s.control.Topic: s.controlID},
		Relocate: func(context.Context, fetch.Displacement) (cluster.Position, error) {
			return cluster.Position{}, errors.New("the control topic was cut or created again")
		},
	}, starts, ends)
	if end := ends[s.control].Offset; starts[s.control].Offset < end {
		if err := s.readUntil(ctx, fetcher, &end); err != nil {
			fetcher.Close()
			return nil, err
		}
	}
	return fetcher, nil
}

// readUntil applies records up to an offset, or with nil until it fails.
func (s *Set) readUntil(ctx context.Context, fetcher *fetch.Fetcher, end *int64) error {
	var m, last header.Message
	for unapplied := false; ; {
		chunk, err := fetcher.Poll(ctx)
		if err != nil {
			return err
		}
		for chunk.Next(&m) {
			last, unapplied = m.Clone(), true
		}
		reached, err := end != nil && chunk.Position().Offset >= *end, chunk.Err()
		chunk.Release()
		if unapplied && (reached || end == nil) {
			s.apply(&last)
			unapplied = false
		}
		if reached || err != nil {
			return err
		}
	}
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
