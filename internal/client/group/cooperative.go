package group

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

// Under cooperative rebalancing (KIP-429) a member joins with the partitions that it
// owns, and works on meanwhile. The leader gives one that is to move to nobody. Its owner
// finishes it and joins again without it, and that second round gives it to the next.
//
// Java stops to finish those partitions. We join whenever the group asks, and name the
// unfinished ones as still owned, so that one slow event holds up no partition but its own.

const (
	// releaseLinger is how long released partitions wait for others to share their round.
	releaseLinger = 200 * time.Millisecond
	// followUpHeartbeat is the first interval after a round, since a second one is likely.
	followUpHeartbeat = 250 * time.Millisecond
)

var errMissedGeneration = errors.New("the group went through a generation without this member")

// cooperation is the classic protocol during one incremental membership.
type cooperation struct {
	*classic
	membership *membership
	joining    atomic.Bool
	// ending is the latest generation that a heartbeat has shown to be rebalancing.
	ending atomic.Int32
	// behind says that a heartbeat has shown the group to be converted back, with a later generation.
	behind atomic.Bool
	synced wait.Signal
}

// cooperate takes part in rebalances until the membership is lost. Heartbeats
// go on during a join, whose own silence would be noticed only after minutes.
func (c *classic) cooperate(s *membership) {
	co := &cooperation{classic: c, membership: s, synced: wait.NewSignal()}
	co.ending.Store(-1)
	co.synced.Raise()
	var heartbeats sync.WaitGroup
	defer heartbeats.Wait()
	defer s.lose()
	heartbeats.Go(func() {
		defer s.lose()
		c.sendHeartbeats(s, co.synced, co.judgeHeartbeat)
	})
	for declared := []cluster.Partition(nil); co.awaitRound(declared); {
		var err error
		if declared, err = co.rejoin(); err != nil {
			if s.lost.Err() == nil {
				c.cluster.Trace().Warn("membership lost", "error", err)
			}
			return
		}
	}
}

func (co *cooperation) judgeHeartbeat(who Identity, err error) error {
	switch {
	case wire.Is(err, kafka.RebalanceInProgress):
		// Some coordinators also say so of the round that this member is completing.
		if !co.joining.Load() {
			co.ending.Store(who.Generation)
			co.membership.wake.Raise()
		}
		return nil
	case wire.Is(err, kafka.IllegalGeneration) && (co.joining.Load() || co.who().Generation != who.Generation):
		return nil // it crossed the answer to a join
	case co.convertedBack(err):
		co.behind.Store(true)
		co.membership.wake.Raise()
		return nil
	}
	return err
}

// awaitRound waits for a reason to join again, and reports false if the membership
// is lost first. Declared holds the partitions that the last join named as owned.
func (co *cooperation) awaitRound(declared []cluster.Partition) bool {
	s := co.membership
	var linger <-chan time.Time
	for s.lost.Err() == nil {
		who, given := s.current()
		owned := share{partitions: s.owned()}
		released := slices.ContainsFunc(declared, func(p cluster.Partition) bool { return !owned.has(p) })
		departing := len(owned.partitions) > len(given.partitions)
		switch {
		case co.behind.Load():
			return true
		case departing && co.converted.Load():
			// The broker does nothing for this member until it has released them all.
		case s.takeAsked(), co.ending.Load() == who.Generation, released && !departing:
			return true
		case released && linger == nil:
			linger = time.After(releaseLinger)
		}
		select {
		case <-s.wake:
		case <-linger:
			return true
		case <-s.lost.Done():
		}
	}
	return false
}

// rejoin takes part in one round, and returns the partitions that it named as owned.
func (co *cooperation) rejoin() (declared []cluster.Partition, err error) {
	s := co.membership
	co.joining.Store(true)
	defer co.joining.Store(false)
	err = co.persist(s.lost, func() error {
		declared = s.owned()
		return co.joinAndSync(declared)
	})
	// The generation may be the same as before, so what heartbeats have said of it no longer counts.
	co.ending.Store(-1)
	co.behind.Store(false)
	co.synced.Raise()
	return declared, err
}

// joinAndSync is one attempt of rejoin.
func (co *cooperation) joinAndSync(declared []cluster.Partition) error {
	s := co.membership
	before, old := s.current()
	topics, wasConverted, sent := co.topics(), co.converted.Load(), time.Now()
	joined, err := co.joinGroup(s.lost, topics, declared)
	if err != nil {
		return err
	}
	who, converted := co.who(), co.converted.Load()
	step := who.Generation - before.Generation
	// A classic group keeps a static member that is late for a round, and may lend its partitions
	// to others. In a converted group a jump is usual, and harmless if the member was never put out.
	mayJump := (converted || wasConverted) && co.surelyMember()
	if who.MemberID != before.MemberID || step < 0 || step > 1 && !mayJump {
		return errMissedGeneration
	}
	if !converted {
		s.update(who, old) // commits go on while the leader shares out the partitions
	}
	given, err := co.syncGroup(s.lost, joined)
	if err != nil {
		s.update(who, old) // commits need the new generation even if this round is cut short
		return err
	}
	if converted && step > 0 {
		if err := co.checkKept(s.lost, declared, given); err != nil {
			return err
		}
	}
	given.keepTo(topics)
	co.cluster.Trace().Info("joined", "group", who.Group, "generation", who.Generation, "partitions", given.partitions)
	s.update(who, given)
	s.noteHeard(who, sent)
	return nil
}

// awaitWithheld waits for the second round while partitions of these topics are with nobody, and then
// returns the error that calls for another join. A GET that took the first round's share for all would
// find nothing to read. The wait is bounded, since a leader may simply not know of added partitions yet.
func (c *classic) awaitWithheld(ctx context.Context, topics []string) error {
	_, assignments, err := c.settled(ctx)
	if errors.Is(err, errOutdated) || wire.Retriable(err) {
		return err
	}
	if err != nil { // the member goes on with what it has
		return ctx.Err()
	}
	counts, err := c.countPartitions(ctx, topics)
	if err != nil {
		return err
	}
	assigned := logpos.ByTopic(slices.Concat(assignments...))
	if !slices.ContainsFunc(topics, func(topic string) bool { return len(assigned[topic]) < counts[topic] }) {
		return nil
	}
	limit := min(c.cluster.Config().APITimeout, c.config.RebalanceTimeout)
	for began := time.Now(); time.Since(began) < limit && wait.Sleep(ctx, min(followUpHeartbeat, c.config.Heartbeat)); {
		if err := c.heartbeat(ctx, c.who()); err != nil {
			return err
		}
	}
	return ctx.Err()
}
