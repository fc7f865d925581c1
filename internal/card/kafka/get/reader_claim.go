package get

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

const (
	checkpointInterval = time.Second
	// parkGrace is how long a rebalance waits for a reader that nobody is reading.
	parkGrace = 2 * time.Second
)

// nudge makes the next call of Next run attend. Any goroutine may call it.
func (r *Reader) nudge() {
	r.due.Store(true)
	r.wake.Raise()
}

// attend does the work between two messages. It makes a commit that is due, follows a rebalance, and makes the first
// claim.
func (r *Reader) attend(ctx context.Context) error {
	r.due.Store(false)
	r.leavePark()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	revoked := r.claim != nil && r.claim.Revoked().Err() != nil
	r.sawRevoked = revoked
	if err := r.commitIfDue(ctx, revoked); err != nil {
		return err
	}
	// A member that holds uncommitted messages keeps its generation, or it could never commit them.
	bound := r.holding && r.feed.Grouped()
	switch {
	case bound && r.claim.Lost().Err() != nil, bound && revoked && !r.reading:
		return fmt.Errorf("group %s: %w before the messages that were read could be committed", r.settings.Group, fault.ErrRebalanced)
	case !r.reading || revoked && !bound:
		if err := r.reclaim(ctx); err != nil {
			return err
		}
	case r.settings.Listen == 0 && r.ends == nil:
		err := r.findEnds(ctx, revoked)
		if err != nil {
			r.due.Store(true)
		}
		return err
	}
	return nil
}

// findEnds begins another GET under -LSN 0. Its partitions may all be paused, so
// that no fetch would notice a re-created topic, whose ends mean nothing to this claim.
func (r *Reader) findEnds(ctx context.Context, revoked bool) error {
	if err := r.claim.CheckMatches(ctx); err != nil {
		return err
	}
	partitions := slices.DeleteFunc(logpos.Sorted(r.claim.Starts), r.claim.IsSuperseded)
	if len(partitions) > 0 {
		topics, err := r.feed.Cluster().Topics(ctx, logpos.TopicNames(partitions)...)
		if err != nil {
			return err
		}
		for _, topic := range topics {
			if topic.ID.Differs(r.claim.TopicID(topic.Name)) {
				r.claim.Supersede(ctx, topic)
				partitions = slices.DeleteFunc(partitions, func(p work.Partition) bool { return p.Topic == topic.Name })
			}
		}
	}
	if !revoked && r.claim.Revoked().Err() != nil {
		return r.attend(ctx)
	}
	ends, err := r.feed.Cluster().ListOffsets(ctx, partitions, cluster.Latest, !r.settings.ReadUncommitted)
	if r.claim.NoticeGone(ctx, err) {
		return r.attend(ctx)
	}
	if err == nil {
		r.readUpTo(ends)
	}
	return err
}

// mustYield reports whether waiting for more messages would hold up the group's rebalance. That is the case if the
// reader still holds uncommitted messages after attend has seen the revocation and had its chance to commit.
func (r *Reader) mustYield() bool {
	return r.holding && r.feed.Grouped() && r.sawRevoked && !r.claim.Fetcher.Behind()
}

func (r *Reader) commitIfDue(ctx context.Context, revoked bool) error {
	commit, interval := r.options.Checkpoint, checkpointInterval
	switch {
	case r.settings.Commit == commands.CommitAuto && (commit == nil || r.options.rebalanceOnly && !revoked):
		commit, interval = r.commitAlone, r.settings.AutoCommitInterval
	case commit == nil, r.options.rebalanceOnly && !revoked:
		return nil
	case r.settings.Commit == commands.CommitAuto:
		interval = min(interval, r.settings.AutoCommitInterval)
	}
	if left := interval - time.Since(r.lastCommit); left > 0 && !revoked {
		r.tick.Reset(left)
		return nil
	}
	r.lastCommit = time.Now()
	r.tick.Reset(max(interval, time.Millisecond))
	if _, moved := r.Progress(); len(moved) == 0 && !r.holding {
		return nil
	}
	return r.callHook(func() error { return commit(ctx) })
}

func (r *Reader) callHook(hook func() error) error {
	r.inside = true
	defer func() { r.inside = false }()
	return hook()
}

// reclaim starts reading under a new claim, after any messages that are held.
func (r *Reader) reclaim(ctx context.Context) error {
	r.stopReading()
	var carried work.Offsets
	if r.holding {
		carried = r.reached
	}
	claim, err := r.feed.ClaimAt(ctx, carried)
	if err != nil {
		return err
	}
	if r.holding && claim.Assignment() != r.claim.Assignment() {
		claim.Release()
		return fmt.Errorf("group %s: %w before the messages that were read could be committed", r.settings.Group, fault.ErrRebalanced)
	}
	interrupted := r.leaveDeleted(carried)
	r.claim, r.reading, r.sawRevoked, r.reached = claim, true, false, maps.Clone(claim.Starts)
	clear(r.stopped)
	for p, start := range claim.Starts {
		if _, ok := carried[p]; !ok {
			r.settled[p] = start
		}
	}
	r.stopListening = []func() bool{context.AfterFunc(claim.Revoked(), r.nudge), context.AfterFunc(claim.Lost(), r.nudge)}
	if r.settings.Listen == 0 {
		r.readUpTo(claim.FirstEnds())
	}
	return interrupted
}

// leaveDeleted forgets the last claim's positions in topics that have been created again. It fails if the GET was to
// read such a topic to its end and already holds some of its messages, because a look-up table would then mix rows of
// the old topic and the new one.
func (r *Reader) leaveDeleted(carried work.Offsets) (err error) {
	if r.claim == nil {
		return nil
	}
	for p := range r.claim.Starts {
		if !r.claim.WasDeleted(p.Topic) {
			continue
		}
		if r.holding {
			if r.straddled == nil {
				r.straddled = map[string]bool{}
			}
			r.straddled[p.Topic] = true
			if r.ends != nil {
				err = fault.Hint(fault.New(fault.SourceDown, "topic %s was deleted and created again before its end was reached", p.Topic), "read it again")
			}
		}
		delete(carried, p)
		delete(r.takenBack, p)
		delete(r.ends, p)
	}
	return err
}

// readUpTo sets the ends of -LSN 0, for partitions that have none from earlier in this GET.
func (r *Reader) readUpTo(ends work.Offsets) {
	earlier := r.ends
	r.ends, r.unread = maps.Clone(ends), map[work.Partition]bool{}
	maps.Copy(r.ends, earlier)
	r.notePosition()
	for p := range ends {
		if r.reached[p].Offset < r.ends[p].Offset {
			r.unread[p] = true
			r.claim.Fetcher.Resume(p)
		} else {
			r.claim.Fetcher.Pause(p)
		}
	}
	if r.chunk != nil {
		r.end = r.ends[r.chunk.Partition].Offset
	}
}

func (r *Reader) stopReading() {
	if !r.reading {
		return
	}
	r.dropChunk()
	r.claim.Release()
	for _, stop := range r.stopListening {
		stop()
	}
	r.reading = false
	r.due.Store(true)
}

// park is called when the reader holds no messages. If a rebalance begins and Next is not called within parkGrace, the
// reader leaves the group. Otherwise the other members would wait until Next is called again.
func (r *Reader) park() {
	if r.unpark != nil || r.claim == nil || r.claim.Assignment() == nil {
		return
	}
	claim := r.claim
	parked, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(claim.Assignment().Revoked, func() {
		if wait.Sleep(parked, parkGrace) {
			claim.Leave()
		}
	})
	r.unpark = func() {
		stop()
		cancel()
	}
	r.due.Store(true)
}

func (r *Reader) leavePark() {
	if r.unpark != nil {
		r.unpark()
		r.unpark = nil
	}
}
