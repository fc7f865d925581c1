package fetch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

// placement is a partition on its way to a loop.
type placement struct {
	live   *cursor
	cursor cursor // as it stood
	leader cluster.PartitionInfo
	// successor is set, in place of leader, if the topic was deleted and created again.
	successor *cluster.Topic
}

// route keeps each partition with the loop of its leader.
func (f *Fetcher) route(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		started := time.Now()
		f.routeOnce(ctx)
		f.endLeases()
		f.balanceLoops(ctx)
		if f.unrouted() == nil {
			f.reroute.Wait(ctx, max(f.cluster.Config().MetadataMaxAge, minFetchWait))
		}
		cause := f.unrouted()
		// Failures are in a row as long as one follows closely on the last.
		failures++
		if cause == nil || time.Since(started) > 2*f.cluster.Config().RetryBackoffMax {
			failures = 0
		}
		if failures > 0 {
			wait.Sleep(ctx, f.cluster.Backoff(failures, cause))
			_, names := f.survey()
			f.cluster.Forget(names...)
		}
	}
}

// survey returns the cursors that there are now, and the names of their topics.
func (f *Fetcher) survey() (cursors []*cursor, names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cursors = make([]*cursor, 0, len(f.cursors))
	topics := map[string]bool{}
	for _, c := range f.cursors {
		cursors = append(cursors, c)
		topics[c.id.Topic] = true
	}
	return cursors, slices.Sorted(maps.Keys(topics))
}

// unrouted returns the trouble of a partition that no loop has, or nil.
func (f *Fetcher) unrouted() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for c, trouble := range f.troubled {
		if c.broker == cluster.NoLeader {
			return trouble
		}
	}
	return nil
}

func (f *Fetcher) routeOnce(ctx context.Context) {
	cursors, names := f.survey()
	topics, err := f.cluster.Lookup(ctx, names, false)
	if ctx.Err() != nil {
		return
	}
	placements := f.findMoves(cursors, topics, err)

	// A new leader may lack records that we have read. Its log then goes on with
	// other records at those offsets, which we would step over unless we ask (KIP-320).
	suspect := cluster.Offsets{}
	for _, p := range placements {
		if epoch := p.cursor.next.Epoch; p.successor == nil && epoch != logpos.NoEpoch && epoch < p.leader.Epoch {
			suspect[p.cursor.id] = p.cursor.next
		}
	}
	if len(suspect) > 0 {
		f.balanceLoops(ctx)
	}
	check, cancel := context.WithTimeout(ctx, f.cluster.Config().ConnectTimeout)
	truncated, checkErr := f.cluster.Truncated(check, suspect)
	cancel()

	for _, p := range placements {
		var err error
		displaced := Displacement{Partition: p.cursor.id, Position: p.cursor.next, Successor: p.successor}
		displaced.Divergence, displaced.Truncated = truncated[p.cursor.id]
		position := p.cursor.next
		if _, checked := suspect[p.cursor.id]; checked && checkErr != nil {
			err = checkErr
		} else if (displaced.Truncated || p.cursor.outOfRange || p.successor != nil) && f.stillDue(p) {
			position, err = f.config.Relocate(ctx, displaced)
		}
		if ctx.Err() == nil {
			f.place(p, position, err)
		}
	}
}

// stillDue reports whether a partition has been neither removed nor sought since its placement began.
func (f *Fetcher) stillDue(p placement) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return p.live.version == p.cursor.version
}

// findMoves takes partitions off loops that are wrong for them, and lists all that can be placed.
func (f *Fetcher) findMoves(cursors []*cursor, topics map[string]cluster.Topic, lookupErr error) []placement {
	f.mu.Lock()
	defer f.mu.Unlock()
	var placements []placement
	for _, c := range cursors {
		topic := topics[c.id.Topic]
		leader, err := cluster.PartitionInfo{}, lookupErr
		if err == nil {
			leader, err = topic.Leader(c.id.Index)
		}
		routed := c.broker != cluster.NoLeader
		switch {
		case c.parked, f.cursors[c.id] != c:
		case topic.ID.Differs(c.topicID):
			c.moveTo(cluster.NoLeader)
			placements = append(placements, placement{live: c, cursor: *c, successor: &topic})
		case err != nil && routed: // its loop will notice if something is really wrong
		case err != nil && !wire.Retriable(err):
			f.fail(err)
		case err != nil:
			f.troubled[c] = err
			f.changed.Raise()
		case !routed || leader.Epoch > c.leader.Epoch || leader.Epoch == c.leader.Epoch && leader.Leader != c.leader.Leader:
			c.moveTo(cluster.NoLeader)
			placements = append(placements, placement{live: c, cursor: *c, leader: leader})
		}
	}
	return placements
}

func (f *Fetcher) place(p placement, position cluster.Position, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := p.live
	switch {
	case c.version != p.cursor.version: // a Seek or a Remove came between
		f.reroute.Raise()
	case errors.Is(err, ErrPark):
		c.parked = true
		delete(f.troubled, c)
		f.changed.Raise()
	case fault.Classify(err) == fault.Wait:
		f.troubled[c] = err
		f.changed.Raise()
	case err != nil:
		f.fail(err)
	default:
		if position != c.next {
			// The consumer learns of the jump in order, from a chunk without messages.
			f.queue = append(f.queue, &Chunk{Partition: c.id, fetcher: f, reader: batch.NewReader(nil, position.Offset, position.Epoch, nil)})
			f.changed.Raise()
		}
		c.next, c.leader, c.outOfRange = position, p.leader, false
		c.moveTo(p.leader.Leader)
		if l := f.loops[c.broker]; l != nil && c.added {
			l.hurry()
		}
		c.added = false
	}
}

// balanceLoops runs a loop for each broker that has partitions, and no other.
func (f *Fetcher) balanceLoops(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	needed := map[int32]bool{}
	for _, c := range f.cursors {
		if c.broker != cluster.NoLeader {
			needed[c.broker] = true
		}
	}
	for broker, l := range f.loops {
		if !needed[broker] {
			l.cancel()
			delete(f.loops, broker)
		}
	}
	for broker := range needed {
		if f.loops[broker] == nil {
			ctx, cancel := context.WithCancel(ctx)
			l := f.newLoop(broker, cancel)
			f.loops[broker] = l
			f.running.Go(func() { l.run(ctx) })
		}
	}
	f.wakeLoops()
}
