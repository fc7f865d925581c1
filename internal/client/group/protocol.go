package group

import (
	"context"

	"kafka-adapter/internal/client/cluster"
)

// protocol is one way to be in a group. A Member calls join, then keepAlive, and
// when that has returned, join again or leave. Only checkFenced runs beside the others.
// The topics are those of Member.subscription, and a change of them leads to another join.
type protocol interface {
	// join enters the group, or enters it again, as a member that holds no partitions.
	// It retries what may pass. From then on the coordinator must refuse the identities
	// of earlier calls, so that a commit which arrives late has no effect.
	join(ctx context.Context) (Identity, share, error)
	// incremental reports, after join, whether a member keeps partitions through a rebalance.
	incremental() bool
	// keepAlive sends heartbeats until s.lost ends. It returns earlier as soon as the
	// partitions may be another's: it never joins afresh by itself.
	//
	// An eager protocol calls s.revoke when the group rebalances. An incremental one
	// reports each new identity and share with s.update. When s.wake is raised it
	// tells the coordinator of s.owned, and starts a rebalance if s.takeAsked and it can.
	keepAlive(s *membership)
	// leave tells the coordinator that the member is going, if there is anything to tell.
	leave() error
	// checkFenced is Member.CheckFenced, for a static member.
	checkFenced(ctx context.Context) error
}

// share is what the group wants a member to have.
type share struct {
	partitions []cluster.Partition // sorted
	// leader is true for one member of the group, which does what only one should.
	leader bool
	// counts is how many partitions of each topic this member shared out, if it was the one to do so.
	counts map[string]int
}

func newProtocol(m *Member) protocol {
	if m.config.ConsumerProtocol {
		return newConsumer(m)
	}
	return newClassic(m)
}
