package cardtest

import (
	"context"
	"maps"
	"sync"

	"kafka-adapter/header"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// chunkSize is how many messages a Source delivers at once.
const chunkSize = 20

// Log is the messages of some partitions, with the offsets that a group has stored.
type Log struct {
	Messages map[work.Partition][]header.Message // each at the index of its offset
	Group    Group
}

// Append adds a message. No source may be reading the log.
func (l *Log) Append(p work.Partition, key, value []byte) {
	if l.Messages == nil {
		l.Messages = map[work.Partition][]header.Message{}
	}
	m := header.Message{Topic: p.Topic, Partition: p.Index, Offset: int64(len(l.Messages[p])), Key: key, Value: value}
	l.Messages[p] = append(l.Messages[p], m)
}

// Source is a work.Source on a Log.
type Source struct {
	log   *Log
	wake  wait.Signal
	moves chan work.Partition

	mu     sync.Mutex
	next   work.Offsets // of the partitions that are assigned
	paused map[work.Partition]bool
}

// Open returns a source that has every partition, from the stored offsets on.
func (l *Log) Open() *Source {
	m := &Source{log: l, wake: wait.NewSignal(), moves: make(chan work.Partition), next: work.Offsets{}, paused: map[work.Partition]bool{}}
	for p := range l.Messages {
		m.next[p] = l.Group.Stored()[p]
	}
	return m
}

// Move has a partition revoked and then assigned again, while the others are read on.
func (m *Source) Move(ctx context.Context, p work.Partition) {
	select {
	case m.moves <- p:
	case <-ctx.Done():
	}
}

// Starts returns, at any time, where reading goes on.
func (m *Source) Starts() work.Offsets {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.next)
}

// Read implements work.Source.
func (m *Source) Read(ctx context.Context, to work.Receiver) error {
	var moving sync.WaitGroup
	defer moving.Wait()
	for {
		for _, p := range logpos.Sorted(m.log.Messages) {
			if c := m.take(p); c != nil {
				to.Deliver(ctx, p, c)
				m.wake.Raise()
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-m.wake:
		case p := <-m.moves:
			m.mu.Lock()
			_, assigned := m.next[p]
			delete(m.next, p)
			m.mu.Unlock()
			if assigned {
				moving.Go(func() { m.move(ctx, to, p) })
			}
		}
	}
}

func (m *Source) move(ctx context.Context, to work.Receiver, p work.Partition) {
	if to.Revoke(ctx, []work.Partition{p}) != nil {
		return
	}
	start := m.log.Group.Stored()[p]
	to.Assign(work.Offsets{p: start})
	m.mu.Lock()
	m.next[p] = start
	m.mu.Unlock()
	m.Resume(p)
}

func (m *Source) take(p work.Partition) *work.ListChunk {
	m.mu.Lock()
	defer m.mu.Unlock()
	start, assigned := m.next[p]
	rest := m.log.Messages[p][start.Offset:]
	if !assigned || m.paused[p] || len(rest) == 0 {
		return nil
	}
	c := &work.ListChunk{Messages: rest[:min(len(rest), chunkSize)], Offset: start.Offset}
	m.next[p] = work.Position{Offset: start.Offset + int64(len(c.Messages))}
	return c
}

// Done implements work.Source.
func (m *Source) Done(offsets work.Offsets) work.Input { return m.log.Group.Done(offsets) }

// Pause implements work.Source.
func (m *Source) Pause(p work.Partition, from work.Position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.next[p], m.paused[p] = from, true
}

// Resume implements work.Source.
func (m *Source) Resume(p work.Partition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.paused, p)
	m.wake.Raise()
}

// Ends implements work.Source.
func (m *Source) Ends() map[work.Partition]int64 {
	ends := map[work.Partition]int64{}
	for p, messages := range m.log.Messages {
		ends[p] = int64(len(messages))
	}
	return ends
}

// Outage implements work.Source.
func (*Source) Outage() error { return nil }
