package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// errOutdated ends a Tailer whose topic has gained partitions, has lost messages or has been created again.
var errOutdated = fault.Sentinel(fault.Wait, "the topic has new partitions, lost messages or was created again, and is being read afresh")

// Tailer reads topics without end and without committing, and tells how far it has come.
// One goroutine calls CatchUp and then Read; Ends, Reached and Obstacle may be called from any.
type Tailer struct {
	claim *Claim

	mu      sync.Mutex
	reached work.Offsets
}

// NewTailer connects and starts to fetch. The settings must not commit.
func NewTailer(ctx context.Context, p *write.Pool, settings *commands.Consumer) (*Tailer, error) {
	feed, err := New(p, settings, Options{Mirrors: true})
	if err != nil {
		return nil, err
	}
	claim, err := feed.Claim(ctx)
	if err != nil {
		return nil, errors.Join(err, feed.Close())
	}
	return &Tailer{claim: claim, reached: maps.Clone(claim.Starts)}, nil
}

// CatchUp reads at least what a GET with -LSN 0 would have, and gives up as that does.
func (t *Tailer) CatchUp(ctx context.Context, visit func(*header.Message) error) error {
	feed := t.claim.feed
	patience := feed.settings.Connection.APITimeout
	for !t.Reached(t.claim.ends) {
		limited, cancel := context.WithTimeout(ctx, patience)
		err := t.Read(limited, visit)
		cancel()
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			return fault.Default(fault.SourceDown, conn.Starved(feed.cluster, patience, t.claim.Fetcher.Trouble()))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Read waits for one chunk, and visits its messages. After an error the tailer is of no more use.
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
			return nil, errOutdated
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
	topics, err := c.feed.cluster.Topics(ctx, c.feed.topics...)
	if err != nil {
		return nil, err
	}
	for _, topic := range topics {
		if topic.ID.Differs(c.ids[topic.Name]) || len(topic.Partitions) > c.counts[topic.Name] {
			c.revoke()
			return nil, errOutdated
		}
	}
	return c.feed.cluster.ListOffsets(ctx, logpos.Sorted(c.Starts), cluster.Latest, false)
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
	if err := t.claim.Fetcher.Trouble(); err != nil || t.claim.feed.settings.ReadUncommitted {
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
func (t *Tailer) Close() { _ = t.claim.feed.Close() } // it has no offsets to save
