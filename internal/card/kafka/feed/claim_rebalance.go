package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// gainPause is the wait before another try to start gained partitions.
const gainPause = time.Second

// ErrOverdue means that running bursts outlasted the time that a rebalance allows.
var ErrOverdue = fault.Sentinel(fault.InDoubt, "running bursts did not finish within the rebalance timeout")

// followGroup adds and gives up partitions as the group assigns and revokes them. When the whole claim is revoked, it
// takes all partitions back from the receiver. If a step fails on the way, it calls fail.
func (s *claimSource) followGroup(ctx context.Context, to work.Receiver, fail context.CancelCauseFunc) error {
	owning, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer context.AfterFunc(s.lost, func() { abandon(fault.ErrRebalanced) })()
	if s.incremental() {
		h := handovers{claimSource: s, to: to, fail: fail, arriving: map[work.Partition]<-chan struct{}{}}
		defer h.leaving.Wait()
		h.follow(owning)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-s.revoked.Done():
		return s.takeBack(owning, to, logpos.Sorted(s.Starts()))
	}
}

// takeBack revokes partitions from the receiver, and waits until their running events have finished and committed.
func (s *claimSource) takeBack(ctx context.Context, to work.Receiver, partitions []work.Partition) error {
	// The last tenth of the rebalance timeout is kept for rejoining the group.
	ctx, cancel := context.WithTimeoutCause(ctx, s.feed.settings.RebalanceTimeout/10*9, ErrOverdue)
	defer cancel()
	return to.Revoke(ctx, partitions)
}

// handovers moves single partitions in and out of an incremental claim (KIP-429, KIP-848). Each revoked partition is
// given up on its own, without waiting for newly assigned ones to start. A slow event, or a former owner's open
// transaction, must not hold up the partitions that stay.
type handovers struct {
	*claimSource
	to   work.Receiver
	fail context.CancelCauseFunc
	// arriving holds a channel for each newly assigned partition, which is closed when the attempt to start it is over.
	arriving map[work.Partition]<-chan struct{}
	leaving  sync.WaitGroup
}

// follow returns when ctx ends or the claim is revoked. No partition arrives after that.
func (h *handovers) follow(ctx context.Context) {
	var gains sync.WaitGroup
	defer gains.Wait()
	wanted, cancel := context.WithCancel(ctx)
	defer cancel()
	var previous chan struct{}
	for {
		change, ok := h.assignment.Next(ctx)
		if !ok {
			return
		}
		if len(change.Revoked) > 0 {
			h.giveUp(ctx, change.Revoked)
		}
		if len(change.Gained) == 0 {
			continue
		}
		before, over := previous, make(chan struct{})
		previous = over
		for _, p := range change.Gained {
			h.arriving[p] = over
		}
		h.noteGain(+1, nil)
		gains.Go(func() {
			defer close(over)
			defer h.noteGain(-1, nil)
			if before != nil { // the feed finds starts for one set at a time
				<-before
			}
			h.gain(wanted, change.Gained)
		})
	}
}

func (h *handovers) noteGain(more int, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.gaining += more
	h.gainErr = err
}

// gain starts to read more partitions, and waits out an outage on the way.
func (h *handovers) gain(ctx context.Context, partitions []work.Partition) {
	for ctx.Err() == nil {
		added, err := h.extend(ctx, partitions)
		switch class := fault.Classify(err); {
		case ctx.Err() != nil:
		case err == nil:
			h.feed.mu.Lock()
			maps.Copy(h.Claim.Starts, added.Starts)
			h.feed.mu.Unlock()
			h.to.Assign(added.Starts)
			h.Fetcher.Add(added.Starts, added.ends, h.ids)
			h.changed()
			return
		case class == fault.InDoubt:
			h.revoke()
			return
		case class == fault.Wait:
			h.noteGain(0, err)
			wait.Sleep(ctx, gainPause)
		default:
			h.fail(err)
			return
		}
	}
}

// extend prepares newly assigned partitions just as a new claim would. It returns them as a separate claim, which is
// never read from. It fails with fault.ErrRebalanced if they cannot be added to this claim, so that a new one is
// needed.
func (c *Claim) extend(ctx context.Context, partitions []work.Partition) (_ *Claim, err error) {
	f := c.feed
	added := &Claim{
		feed: f, matches: c.matches, assignment: c.assignment, revoked: c.revoked, lost: c.lost, revoke: c.revoke,
		clusterID: c.clusterID, ids: c.ids, successors: c.successors,
	}
	if added.counts, err = f.countPartitions(ctx); err == nil {
		// A claim cannot take on a topic that was created, or created again, after the claim began.
		if !maps.Equal(f.ids, c.ids) || slices.ContainsFunc(partitions, func(p work.Partition) bool { return c.counts[p.Topic] == 0 }) {
			return nil, fault.ErrRebalanced
		}
		err = added.prepare(ctx, partitions, nil, true)
	}
	return added, conn.Traced(f.cluster.Trace(), fault.Default(fault.SourceDown, err))
}

// giveUp waits for each partition's running events to finish and commit, and then releases the partition.
func (h *handovers) giveUp(ctx context.Context, partitions []work.Partition) {
	var each sync.WaitGroup
	for _, p := range partitions {
		arrived := h.arriving[p]
		delete(h.arriving, p)
		each.Go(func() {
			if arrived != nil {
				<-arrived
			}
			if err := h.takeBack(ctx, h.to, []work.Partition{p}); err != nil {
				h.fail(err)
				return
			}
			h.release(p)
		})
	}
	h.leaving.Go(func() {
		each.Wait()
		if ctx.Err() == nil && h.revoked.Err() == nil {
			h.changed()
		}
	})
}

// release lets go of a partition that the receiver no longer has.
func (h *handovers) release(p work.Partition) {
	h.delivering.Lock()
	h.Fetcher.Remove([]work.Partition{p})
	h.delivering.Unlock()
	h.mu.Lock()
	delete(h.paused, p)
	h.mu.Unlock()
	if h.inDoubtWith(p) {
		h.revoke()
		return
	}
	h.feed.mu.Lock()
	delete(h.Claim.Starts, p)
	h.feed.mu.Unlock()
	h.assignment.Release(p)
}
