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

// followGroup does what the group asks until it asks for all partitions, and
// then takes those back from the receiver. A step that fails on the way calls fail.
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

// takeBack returns when the receiver has finished and committed what it runs of some partitions.
func (s *claimSource) takeBack(ctx context.Context, to work.Receiver, partitions []work.Partition) error {
	// The last tenth is left for joining again.
	ctx, cancel := context.WithTimeoutCause(ctx, s.feed.settings.RebalanceTimeout/10*9, ErrOverdue)
	defer cancel()
	return to.Revoke(ctx, partitions)
}

// handovers moves single partitions in and out of an incremental claim (KIP-429, KIP-848).
// Each that leaves does so by itself, and none waits for one that arrives: a slow event,
// or a predecessor's open transaction, must not hold up the partitions that stay.
type handovers struct {
	*claimSource
	to   work.Receiver
	fail context.CancelCauseFunc
	// arriving holds, for each gained partition, what is closed once its start is over.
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

// extend does for gained partitions all that is done at a claim's start, and returns
// them as a claim that is never read. It fails with fault.ErrRebalanced if only a new claim will do.
func (c *Claim) extend(ctx context.Context, partitions []work.Partition) (_ *Claim, err error) {
	f := c.feed
	added := &Claim{
		feed: f, matches: c.matches, assignment: c.assignment, revoked: c.revoked, lost: c.lost, revoke: c.revoke,
		clusterID: c.clusterID, ids: c.ids, successors: c.successors,
	}
	if added.counts, err = f.countPartitions(ctx); err == nil {
		// A claim reads the topics that there were at its start, and one id of each.
		if !maps.Equal(f.ids, c.ids) || slices.ContainsFunc(partitions, func(p work.Partition) bool { return c.counts[p.Topic] == 0 }) {
			return nil, fault.ErrRebalanced
		}
		err = added.prepare(ctx, partitions, nil, true)
	}
	return added, conn.Traced(f.cluster.Trace(), fault.Default(fault.SourceDown, err))
}

// giveUp has each partition finished, committed and released.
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
		if each.Wait(); ctx.Err() == nil && h.revoked.Err() == nil {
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
