package work

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

const (
	checkpointInterval = time.Second
	// parkGrace is how long a rebalance waits for a source that nobody is reading.
	parkGrace = 2 * time.Second
)

// nudge has the next Next call attend. Any goroutine may call it.
func (s *Source) nudge() {
	s.due.Store(true)
	s.wake.Raise()
}

// attend does what must happen between messages: commits that are due, rebalances, the first claim.
func (s *Source) attend(ctx context.Context) error {
	s.due.Store(false)
	s.leavePark()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	revoked := s.claim != nil && s.claim.revoked.Err() != nil
	s.sawRevoked = revoked
	if err := s.commitIfDue(ctx, revoked); err != nil {
		return err
	}
	// A member that holds uncommitted messages keeps its generation, or it could never commit them.
	bound := s.holding && s.feed.grouped
	switch {
	case bound && s.claim.lost.Err() != nil, bound && revoked && !s.reading:
		return fmt.Errorf("group %s: %w before the messages that were read could be committed", s.settings.Group, ErrRebalanced)
	case !s.reading || revoked && !bound:
		if err := s.reclaim(ctx); err != nil {
			return err
		}
	case s.settings.Listen == 0 && s.ends == nil:
		err := s.findEnds(ctx, revoked)
		if err != nil {
			s.due.Store(true)
		}
		return err
	}
	return nil
}

// findEnds begins another GET under -LSN 0. Its partitions may all be paused, so
// that no fetch would notice a re-created topic, whose ends mean nothing to this claim.
func (s *Source) findEnds(ctx context.Context, revoked bool) error {
	partitions := cluster.Sorted(s.claim.Starts)
	if len(partitions) > 0 {
		topics, err := s.feed.cluster.Topics(ctx, cluster.TopicNames(partitions)...)
		if err != nil {
			return err
		}
		for _, topic := range topics {
			if topic.ID.Differs(s.claim.ids[topic.Name]) {
				s.claim.supersede(topic)
				partitions = slices.DeleteFunc(partitions, func(p Partition) bool { return p.Topic == topic.Name })
			}
		}
	}
	if !revoked && s.claim.revoked.Err() != nil {
		return s.attend(ctx)
	}
	ends, err := s.feed.cluster.ListOffsets(ctx, partitions, cluster.Latest, !s.settings.ReadUncommitted)
	if err == nil {
		s.readUpTo(ends)
	}
	return err
}

// mustYield reports whether waiting for messages would hold up the group's
// rebalance. That is so only once attend has had its chance to commit.
func (s *Source) mustYield() bool {
	return s.holding && s.feed.grouped && s.sawRevoked && !s.claim.Fetcher.Behind()
}

func (s *Source) commitIfDue(ctx context.Context, revoked bool) error {
	commit, interval := s.options.Checkpoint, checkpointInterval
	switch {
	case s.settings.Commit == commands.CommitAuto && (commit == nil || s.options.rebalanceOnly && !revoked):
		commit, interval = s.commitAlone, s.settings.AutoCommitInterval
	case commit == nil, s.options.rebalanceOnly && !revoked:
		return nil
	case s.settings.Commit == commands.CommitAuto:
		interval = min(interval, s.settings.AutoCommitInterval)
	}
	if left := interval - time.Since(s.lastCommit); left > 0 && !revoked {
		s.tick.Reset(left)
		return nil
	}
	s.lastCommit = time.Now()
	s.tick.Reset(max(interval, time.Millisecond))
	if _, moved := s.progress(); len(moved) == 0 && !s.holding {
		return nil
	}
	return s.callHook(func() error { return commit(ctx) })
}

func (s *Source) callHook(hook func() error) error {
	s.inside = true
	defer func() { s.inside = false }()
	return hook()
}

// reclaim starts reading under a new claim, after any messages that are held.
func (s *Source) reclaim(ctx context.Context) error {
	s.stopReading()
	var carried Offsets
	if s.holding {
		carried = s.reached
	}
	claim, err := s.feed.claim(ctx, carried)
	if err != nil {
		return err
	}
	if s.holding && claim.session != s.claim.session {
		claim.Release()
		return fmt.Errorf("group %s: %w before the messages that were read could be committed", s.settings.Group, ErrRebalanced)
	}
	interrupted := s.leaveDeleted(carried)
	s.claim, s.reading, s.sawRevoked, s.reached = claim, true, false, maps.Clone(claim.Starts)
	for p, start := range claim.Starts {
		if _, ok := carried[p]; !ok {
			s.settled[p] = start
		}
	}
	s.stopListening = []func() bool{context.AfterFunc(claim.revoked, s.nudge), context.AfterFunc(claim.lost, s.nudge)}
	if s.settings.Listen == 0 {
		s.readUpTo(claim.ends)
	}
	return interrupted
}

// leaveDeleted forgets the last claim's places in topics that have been created again. It fails for
// a GET that was to return all of such a topic and holds a part: a look-up table would mix the two.
func (s *Source) leaveDeleted(carried Offsets) (err error) {
	if s.claim == nil {
		return nil
	}
	for p := range s.claim.Starts {
		if !s.feed.deleted[s.claim.ids[p.Topic]] {
			continue
		}
		if s.holding {
			if s.straddled == nil {
				s.straddled = map[string]bool{}
			}
			s.straddled[p.Topic] = true
			if s.ends != nil {
				err = fault.Hint(fault.New(fault.SourceDown, "topic %s was deleted and created again before its end was reached", p.Topic), "read it again")
			}
		}
		delete(carried, p)
		delete(s.takenBack, p)
		delete(s.ends, p)
	}
	return err
}

// readUpTo sets the ends of -LSN 0, for partitions that have none from earlier in this GET.
func (s *Source) readUpTo(ends Offsets) {
	earlier := s.ends
	s.ends, s.unread = maps.Clone(ends), map[Partition]bool{}
	maps.Copy(s.ends, earlier)
	s.notePosition()
	for p := range ends {
		if s.reached[p].Offset < s.ends[p].Offset {
			s.unread[p] = true
			s.claim.Fetcher.Resume(p)
		} else {
			s.claim.Fetcher.Pause(p)
		}
	}
	if s.chunk != nil {
		s.end = s.ends[s.chunk.Partition].Offset
	}
}

func (s *Source) stopReading() {
	if !s.reading {
		return
	}
	s.dropChunk()
	s.claim.Release()
	for _, stop := range s.stopListening {
		stop()
	}
	s.reading = false
	s.due.Store(true)
}

// park has a source that holds nothing leave the group if a rebalance finds it
// unused. It would otherwise keep the others waiting until its next Next.
func (s *Source) park() {
	if s.unpark != nil || s.claim == nil || s.claim.session == nil {
		return
	}
	session := s.claim.session
	parked, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(session.Revoked, func() {
		if cluster.Sleep(parked, parkGrace) {
			s.feed.member.LeaveIfCurrent(session)
		}
	})
	s.unpark = func() {
		stop()
		cancel()
	}
	s.due.Store(true)
}

func (s *Source) leavePark() {
	if s.unpark != nil {
		s.unpark()
		s.unpark = nil
	}
}
