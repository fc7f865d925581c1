package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// commitPause is the longest wait before a commit that met a rebalance is tried again.
const commitPause = 100 * time.Millisecond

// Assignment is a member's partitions, from one Join to the next Join or Leave.
// Heartbeats go on all that time, also while the group rebalances, so that running work can still commit.
//
// The caller reads Partitions, and commits through Commit. When Revoked ends, it
// finishes and commits its work on all partitions, and calls Join. When Lost ends, it drops that work.
//
// If the assignment is Incremental, a rebalance does not revoke it. The caller then
// also calls Next in a loop. It starts to read what a Change gains. What a Change
// revokes it finishes, commits and passes to Release, in any order and while the loop goes on.
type Assignment struct {
	// Partitions are those that it began with.
	Partitions []cluster.Partition
	// Revoked ends when the member should commit and join again.
	Revoked context.Context
	// Lost ends when the partitions may already be someone else's.
	Lost context.Context

	membership   *membership
	revoke, lose context.CancelFunc
	// What Next has told the caller. The membership's lock guards these.
	leader  bool
	leaving map[cluster.Partition]bool
}

// Change is what a rebalance means to an incremental assignment. One without partitions is a change of leader.
type Change struct {
	Revoked []cluster.Partition
	// Gained never has a partition that is yet to be released.
	Gained []cluster.Partition
}

// Incremental reports whether the assignment gains and loses partitions (KIP-429, KIP-848).
func (a *Assignment) Incremental() bool {
	return a.membership.incremental && a.membership.config.Incremental
}

// Leader reports whether this is now the one member that acts for the group. If it has also shared
// out the partitions, counts says how many each of the group's topics had then.
func (a *Assignment) Leader() (leader bool, counts map[string]int) {
	_, given := a.membership.current()
	return given.leader, given.counts
}

// MemberID returns the id by which the coordinator knows this member now.
func (a *Assignment) MemberID() string {
	a.membership.mu.Lock()
	defer a.membership.mu.Unlock()
	return a.membership.identity.MemberID
}

// Next waits for a change. It reports false once ctx or Revoked has ended.
func (a *Assignment) Next(ctx context.Context) (Change, bool) {
	for ctx.Err() == nil && a.Revoked.Err() == nil {
		change, updated := a.takeChange()
		if updated == nil {
			return change, true
		}
		select {
		case <-updated:
		case <-a.Revoked.Done():
		case <-ctx.Done():
		}
	}
	return Change{}, false
}

// takeChange returns what the caller has not been told, or else a channel to wait on.
func (a *Assignment) takeChange() (change Change, updated <-chan struct{}) {
	s := a.membership
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holder != a {
		return change, s.updated
	}
	for _, p := range logpos.Sorted(s.held) {
		if !s.share.has(p) && !a.leaving[p] {
			a.leaving[p], change.Revoked = true, append(change.Revoked, p)
		}
	}
	for _, p := range s.share.partitions {
		if !s.held[p] {
			s.held[p], change.Gained = true, append(change.Gained, p)
		}
	}
	if len(change.Revoked)+len(change.Gained) == 0 && a.leader == s.share.leader {
		return change, s.updated
	}
	a.leader = s.share.leader
	return change, nil
}

// Release lets the group give a revoked partition to another member. No commit for it may be under way.
func (a *Assignment) Release(p cluster.Partition) {
	s := a.membership
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holder == a {
		delete(s.held, p)
		delete(a.leaving, p)
		s.noteChange()
		s.wake.Raise()
	}
}

// Rebalance has the group share out its partitions again, as when a topic has grown.
// Under an eager protocol that revokes the assignment.
func (a *Assignment) Rebalance() {
	if a.Lost.Err() == nil {
		a.membership.rebalance()
	}
}

// Revoke ends Revoked under any protocol. The next Join gives the member a new identity.
func (a *Assignment) Revoke() {
	if a.Lost.Err() == nil {
		a.membership.revoke()
	}
}

// Abandon marks the assignment as lost, when a commit shows that before a heartbeat does.
func (a *Assignment) Abandon() {
	if a.Lost.Err() == nil {
		a.membership.lose()
	}
}

// Confirm asks the coordinator whether the assignment still stands. It reports false if it is lost, or ctx ends first.
func (a *Assignment) Confirm(ctx context.Context) bool {
	for asked := time.Now(); a.Lost.Err() == nil && ctx.Err() == nil; {
		heardAt, heard := a.membership.hearing()
		if heardAt.After(asked) {
			return true
		}
		a.membership.beatNow.Raise()
		select {
		case <-heard:
		case <-a.Lost.Done():
		case <-ctx.Done():
		}
	}
	return false
}

// Commit calls store, which commits entries under the identity that it is given.
//
// Under an incremental protocol the coordinator may raise the generation at any moment,
// and then refuses a commit that is on its way. The partitions are still this member's,
// so store is called again. The coordinator checks only the identity, and not whose a
// partition is, so no call is made for one that has been out of this assignment's hands.
func (a *Assignment) Commit(ctx context.Context, entries Entries, store func(Identity) error) error {
	s := a.membership
	if !s.incremental {
		who, _ := s.current()
		return store(who)
	}
	for began := time.Now(); ; {
		who, updated, err := a.identityFor(entries)
		if err != nil {
			return err
		}
		err = store(who)
		outrun := errors.Is(err, fault.ErrRebalanced) && wire.Is(err, kafka.IllegalGeneration, kafka.RebalanceInProgress, kafka.Error(staleMemberEpoch))
		if !outrun || time.Since(began) > s.config.RebalanceTimeout {
			return err
		}
		select {
		case <-updated:
		case <-time.After(commitPause):
		case <-a.Lost.Done():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *Assignment) identityFor(entries Entries) (Identity, <-chan struct{}, error) {
	s := a.membership
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Lost.Err() != nil || slices.ContainsFunc(logpos.Sorted(entries), func(p cluster.Partition) bool { return !s.held[p] }) {
		return Identity{}, nil, fmt.Errorf("group %s: %w", s.config.Group, fault.ErrRebalanced)
	}
	return s.identity, s.updated, nil
}
