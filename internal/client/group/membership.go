package group

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

// membership is an unbroken stay in the group: one generation under an eager protocol,
// and any number under an incremental one. The protocol writes what the group wants
// the member to have, and the current Assignment what the caller still works on.
type membership struct {
	config      Config
	incremental bool
	// lost ends when the partitions may already be someone else's.
	lost    context.Context
	lose    context.CancelFunc
	stopped chan struct{}
	// wake is raised when partitions have been released, or a rebalance is asked for.
	wake wait.Signal
	// beatNow is raised to have the next heartbeat sent at once.
	beatNow wait.Signal

	mu       sync.Mutex
	identity Identity
	share    share
	holder   *Assignment
	held     map[cluster.Partition]bool // handed to the caller, and not released
	// overdue holds a timer for each held partition that is not in the share.
	overdue map[cluster.Partition]*time.Timer
	updated chan struct{} // closed and replaced at each change
	revoked bool          // the next Join must begin another membership
	asked   bool          // for a rebalance
	// heardAt is when the latest request was sent whose answer accepted the identity.
	heardAt time.Time
	heard   chan struct{} // closed and replaced when heardAt changes
}

func newMembership(config Config, incremental bool, who Identity, given share) *membership {
	s := &membership{
		config: config, incremental: incremental, identity: who, share: given,
		stopped: make(chan struct{}), wake: wait.NewSignal(), updated: make(chan struct{}), overdue: map[cluster.Partition]*time.Timer{},
		beatNow: wait.NewSignal(), heardAt: time.Now(), heard: make(chan struct{}),
	}
	s.lost, s.lose = context.WithCancel(context.Background())
	return s
}

func (s *membership) start(p protocol) {
	go func() {
		defer close(s.stopped)
		defer s.lose()
		p.keepAlive(s)
	}()
}

func (s *membership) end() {
	s.lose()
	<-s.stopped
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.held)
	s.noteChange()
}

// stands reports whether the member can go on without joining again.
func (s *membership) stands() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost.Err() == nil && !s.revoked
}

// assign hands the whole share to a new Assignment, and releases the rest.
func (s *membership) assign() *Assignment {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holder != nil {
		s.holder.lose()
		s.wake.Raise()
	}
	a := &Assignment{Partitions: slices.Clone(s.share.partitions), membership: s, leader: s.share.leader, leaving: map[cluster.Partition]bool{}}
	a.Lost, a.lose = context.WithCancel(s.lost)
	a.Revoked, a.revoke = context.WithCancel(a.Lost)
	if s.revoked {
		a.revoke()
	}
	s.holder, s.held = a, map[cluster.Partition]bool{}
	for _, p := range a.Partitions {
		s.held[p] = true
	}
	s.noteChange()
	return a
}

// revoke has the caller give up all its partitions and join again.
func (s *membership) revoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked = true
	s.holder.revoke()
}

// rebalance has the group share out its partitions again.
func (s *membership) rebalance() {
	if !s.incremental {
		s.revoke()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = true
	s.wake.Raise()
}

// takeAsked reports whether a rebalance has been asked for since the last call.
func (s *membership) takeAsked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := s.asked
	s.asked = false
	return asked
}

// current returns what the protocol has last reported.
func (s *membership) current() (Identity, share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity, s.share
}

// update takes in what the coordinator has said. No other member may have had any of s.owned meanwhile.
func (s *membership) update(who Identity, given share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := who.Generation != s.identity.Generation || !slices.Equal(given.partitions, s.share.partitions)
	if s.config.sole() && s.share.leader && !given.leader {
		s.lose() // the new leader has not waited for any partition to be released
	}
	s.identity, s.share = who, given
	// Such a caller hears of every rebalance, so that one which is idle can make way for a newcomer.
	if changed && !s.config.Incremental {
		s.holder.revoke()
	}
	s.noteChange()
}

// noteHeard records that the coordinator has accepted who, in a request that was sent at the given time.
func (s *membership) noteHeard(who Identity, sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if who.Generation != s.identity.Generation || sent.Before(s.heardAt) {
		return
	}
	s.heardAt = sent
	close(s.heard)
	s.heard = make(chan struct{})
}

// hearing returns heardAt, and a channel that is closed when it changes.
func (s *membership) hearing() (time.Time, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heardAt, s.heard
}

// owned returns the partitions that no other member may be given: the share, and those yet to be released.
func (s *membership) owned() []cluster.Partition {
	s.mu.Lock()
	defer s.mu.Unlock()
	owned := maps.Clone(s.held)
	for _, p := range s.share.partitions {
		owned[p] = true
	}
	return logpos.Sorted(owned)
}

func (sh share) has(p cluster.Partition) bool {
	_, found := slices.BinarySearchFunc(sh.partitions, p, cluster.Partition.Compare)
	return found
}

// noteChange wakes those who wait for a change. It also sees to it that a caller who never
// releases a partition is put out of the group, as under an eager protocol. The lock is held.
func (s *membership) noteChange() {
	close(s.updated)
	s.updated = make(chan struct{})
	for p, timer := range s.overdue {
		if !s.held[p] || s.share.has(p) {
			timer.Stop()
			delete(s.overdue, p)
		}
	}
	for p := range s.held {
		if s.overdue[p] == nil && !s.share.has(p) {
			s.overdue[p] = time.AfterFunc(s.config.RebalanceTimeout, s.lose)
		}
	}
}
