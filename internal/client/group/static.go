package group

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// A static member (KIP-345) that comes back to a stable group takes over its
// predecessor's partitions, and the coordinator starts no rebalance, even if the
// member now names other topics or they have grown. So the member checks what it
// has inherited, and joins a second time, which does rebalance, only if it must.

var errOutdated = errors.New("the assignment is out of date")

// checkInherited returns errOutdated unless the group's assignment suits the topics as they are now.
func (c *classic) checkInherited(ctx context.Context, topics []string, given share) error {
	if c.config.sole() { // before KIP-814 a leader that comes back is not told that it leads
		return errOutdated
	}
	assignor, assignments, err := c.settled(ctx)
	if err != nil { // a rebalance is right whatever the answer would have been
		return errOutdated
	}
	counts := given.counts // a leader answers for the topics of all members
	if !given.leader {
		if counts, err = c.countPartitions(ctx, topics); err != nil {
			return err
		}
	}
	if outdated(assignor == cooperativeSticky, topics, given.partitions, assignments, counts) {
		return errOutdated
	}
	return nil
}

// settled returns the group's assignor and each member's partitions, or errOutdated if the group is rebalancing.
func (c *classic) settled(ctx context.Context) (assignor string, assignments [][]cluster.Partition, err error) {
	var group kmsg.DescribeGroupsResponseGroup
	err = c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(c.config.Group), func(ctx context.Context, conn *wire.Conn) (err error) {
		group, err = describeClassic(ctx, conn, c.config.Group)
		return err
	})
	if err != nil || group.State != "Stable" {
		return "", nil, cmp.Or(err, errOutdated)
	}
	for _, member := range group.Members {
		partitions, err := decodeAssignment(member.MemberAssignment)
		if err != nil {
			return "", nil, err
		}
		assignments = append(assignments, partitions)
	}
	return group.Protocol, assignments, nil
}

// outdated reports whether no assignor would give a member that reads topics the
// partitions in own, and all members those in assignments, for topics with these counts of partitions.
func outdated(sticky bool, topics []string, own []cluster.Partition, assignments [][]cluster.Partition, counts map[string]int) bool {
	ours := logpos.ByTopic(own)
	for topic := range ours {
		if !slices.Contains(topics, topic) {
			return true
		}
	}
	assigned := map[string]int{}
	for _, partitions := range assignments {
		for topic, indexes := range logpos.ByTopic(partitions) {
			assigned[topic] += len(indexes)
			// The eager assignors give every reader of a topic one partition before any gets two.
			unfair := len(indexes) > 1 && len(ours[topic]) == 0
			if sticky { // it balances all topics together
				unfair = len(partitions) > len(own)+1
			}
			if unfair && slices.Contains(topics, topic) {
				return true
			}
		}
	}
	for topic, count := range counts {
		if assigned[topic] != count {
			return true
		}
	}
	return false
}

func (c *classic) checkFenced(ctx context.Context) error {
	who := c.who()
	if who.MemberID == "" {
		return nil
	}
	if err := c.heartbeat(ctx, who); wire.Is(err, kafka.FencedInstanceID) {
		return CommitError(who, err)
	}
	return nil
}

// noteStorage takes the outcome of a join and its sync, and counts a doubt if the coordinator may have lost a new member id.
func (c *classic) noteStorage(returning bool, err error) {
	c.unstored = (c.unstored || returning) && err != nil && c.who().MemberID != ""
	if c.unstored && wire.Retriable(err) && !wire.Is(err, kafka.RebalanceInProgress) {
		c.unstored = false
		c.doubts.add()
	}
}

// ExplainFenced says what follows if err has fenced the member. It joins again if it has doubts, and otherwise has a rival.
func (m *Member) ExplainFenced(err error) error {
	if wire.Is(err, kafka.FencedInstanceID) && m.doubts.remain() {
		return fault.Mark(fault.InDoubt, err)
	}
	return blameRival(err)
}

// blameRival gives the fix if err says that another process has this member's group.instance.id.
func blameRival(err error) error {
	if wire.Is(err, kafka.FencedInstanceID) {
		return fault.Hint(err, "another process has joined with the same group.instance.id; give each process its own")
	}
	return err
}
