package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// Tailer reads topics without end and without committing, and tells how far it has come. It is a card.Tail.
type Tailer struct {
	feed  *Feed
	claim *Claim

	mu      sync.Mutex
	reached work.Offsets
}

// NewTailer returns a tailer that connects at its first CatchUp. The settings must not commit.
func NewTailer(p *write.Pool, settings *commands.Consumer) (*Tailer, error) {
	feed, err := New(p, settings, Options{Mirrors: true})
	if err != nil {
		return nil, err
	}
	return &Tailer{feed: feed}, nil
}

// CatchUp reads at least what a GET with -LSN 0 would have, and gives up as that does. The feed remembers where
// it first began, so that -AOR latest, -TAIL and -FROM do not name a later place in a second call.
func (t *Tailer) CatchUp(ctx context.Context, visit func(*header.Message) error) error {
	claim, err := t.feed.Claim(ctx)
	if err != nil {
		return err
	}
	t.claim, t.reached = claim, maps.Clone(claim.Starts)
	patience := t.feed.settings.Connection.APITimeout
	for !t.Reached(t.claim.ends) {
		limited, cancel := context.WithTimeout(ctx, patience)
		err := t.Read(limited, visit)
		cancel()
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			return fault.Default(fault.SourceDown, conn.Starved(t.feed.cluster, patience, t.claim.Fetcher.Trouble()))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Read waits for one chunk, and visits its messages.
func (t *Tailer) Read(ctx context.Context, visit func(*header.Message) error) error {
	chunk, err := t.next(ctx)
	if err != nil {
		return fault.Default(fault.SourceDown, err)
	}
	defer chunk.Release()
	for m := new(header.Message); chunk.Next(m); {
		if err := visit(m); err != nil {
			return err
		}
	}
	if err := chunk.Err(); err != nil {
		return fault.Default(fault.SourceDown, err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reached[chunk.Partition] = chunk.Position()
	return nil
}

func (t *Tailer) next(ctx context.Context) (*fetch.Chunk, error) {
	for ctx.Err() == nil {
		if t.claim.revoked.Err() != nil {
			return nil, card.ErrOutdated
		}
		if chunk, err := t.claim.Fetcher.Take(); chunk != nil || err != nil {
			return chunk, err
		}
		select {
		case <-t.claim.Fetcher.Changed():
		case <-t.claim.revoked.Done():
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// Ends asks for offsets that lie past every message which has been acknowledged by now. They are the high
// watermarks: the last stable offset would leave out what was written behind another producer's open transaction.
func (t *Tailer) Ends(ctx context.Context) (work.Offsets, error) {
	c := t.claim
	topics, err := t.feed.cluster.Topics(ctx, t.feed.topics...)
	if err != nil {
		return nil, err
	}
	for _, topic := range topics {
		replaced := topic.ID.Differs(c.ids[topic.Name]) || c.hasShrunk(topic) && c.noteShrunk(topic.Name)
		if replaced || len(topic.Partitions) > c.counts[topic.Name] {
			c.revoke()
			return nil, card.ErrOutdated
		}
	}
	t.mu.Lock()
	reached := maps.Clone(t.reached)
	t.mu.Unlock()
	ends, err := t.feed.cluster.ListOffsets(ctx, logpos.Sorted(c.Starts), cluster.Latest, false)
	for p, end := range ends {
		if end.Offset < reached[p].Offset && c.noteShrunk(p.Topic) {
			c.revoke()
			return nil, card.ErrOutdated
		}
	}
	return ends, err
}

// Reached reports whether all messages before the ends have been visited.
func (t *Tailer) Reached(ends work.Offsets) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for p, end := range ends {
		if t.reached[p].Offset < end.Offset {
			return false
		}
	}
	return true
}

// Obstacle says what keeps the tailer from the ends, if that is known.
func (t *Tailer) Obstacle(ends work.Offsets) error {
	if err := t.claim.Fetcher.Trouble(); err != nil || t.feed.settings.ReadUncommitted {
		return err
	}
	stable := t.claim.Fetcher.Ends()
	for _, p := range logpos.Sorted(ends) {
		if stable[p] < ends[p].Offset {
			return fmt.Errorf("%s seems to have an open transaction at offset %d", p, stable[p])
		}
	}
	return nil
}

// Close stops fetching.
func (t *Tailer) Close() { _ = t.feed.Close() } // it has no offsets to save
