package group

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// subscriber is a member as the leader sees it.
type subscriber struct {
	memberID   string
	instanceID string
	topics     []string
	owned      []cluster.Partition
	generation int32 // in which it last owned those
	partitions []cluster.Partition
}

// lead assigns the partitions, and returns how many of each topic there were.
func (c *classic) lead(ctx context.Context, joined *kmsg.JoinGroupResponse) ([]kmsg.SyncGroupRequestGroupAssignment, map[string]int, error) {
	var topics []string
	var members []*subscriber
	for _, member := range joined.Members {
		var subscription kmsg.ConsumerMemberMetadata
		if err := subscription.ReadFrom(member.ProtocolMetadata); err != nil {
			return nil, nil, fmt.Errorf("group %s: the subscription of member %s is unreadable: %w", c.config.Group, member.MemberID, err)
		}
		s := &subscriber{memberID: member.MemberID, instanceID: wire.OrEmpty(member.InstanceID), topics: subscription.Topics}
		s.noteOwned(subscription)
		members = append(members, s)
		topics = append(topics, s.topics...)
	}
	counts, err := c.countPartitions(ctx, slices.Compact(slices.Sorted(slices.Values(topics))))
	if err != nil {
		return nil, nil, err
	}
	if joined.SkipAssignment { // a static leader came back to a stable group (KIP-814)
		return nil, counts, nil
	}
	switch name := wire.OrEmpty(joined.Protocol); name {
	case cooperativeSticky:
		assignSticky(members, counts)
	case SoleAssignor:
		assignSole(joined.MemberID, members, counts)
	default:
		assign(name == "roundrobin", members, counts)
	}
	assignments := make([]kmsg.SyncGroupRequestGroupAssignment, len(members))
	for i, member := range members {
		assignments[i] = kmsg.SyncGroupRequestGroupAssignment{MemberID: member.memberID, MemberAssignment: encodeAssignment(member.partitions)}
	}
	return assignments, counts, nil
}

// countPartitions asks how many partitions each topic has now. A missing one has none.
func (c *classic) countPartitions(ctx context.Context, names []string) (map[string]int, error) {
	counts := make(map[string]int, len(names))
	for _, name := range names {
		counts[name] = 0
	}
	topics, err := c.cluster.Topics(ctx, names...)
	for _, topic := range topics {
		counts[topic.Name] = len(topic.Partitions)
	}
	return counts, err
}

// sortMembers puts static members first, by instance id, so that they keep their partitions.
func sortMembers(members []*subscriber) {
	slices.SortFunc(members, func(a, b *subscriber) int {
		if (a.instanceID == "") != (b.instanceID == "") {
			return cmp.Compare(b.instanceID, a.instanceID)
		}
		return cmp.Or(cmp.Compare(a.instanceID, b.instanceID), cmp.Compare(a.memberID, b.memberID))
	})
}

// assign fills in the members' partitions as Java's range and round-robin assignors do.
func assign(roundRobin bool, members []*subscriber, counts map[string]int) {
	sortMembers(members)
	turn := 0
	for _, topic := range slices.Sorted(maps.Keys(counts)) {
		takers := slices.DeleteFunc(slices.Clone(members), func(s *subscriber) bool { return !slices.Contains(s.topics, topic) })
		for index := 0; index < counts[topic] && len(takers) > 0; index++ {
			taker := takers[rangeOwner(index, counts[topic], len(takers))]
			if roundRobin {
				for !slices.Contains(takers, members[turn%len(members)]) {
					turn++
				}
				taker = members[turn%len(members)]
				turn++
			}
			taker.partitions = append(taker.partitions, cluster.Partition{Topic: topic, Index: int32(index)})
		}
	}
}

// rangeOwner cuts partitions into runs, of which the first are one longer if they must be.
func rangeOwner(index, partitions, members int) int {
	each, longer := partitions/members, partitions%members
	if index < longer*(each+1) {
		return index / (each + 1)
	}
	return (index - longer) / each
}

func encodeAssignment(partitions []cluster.Partition) []byte {
	var assignment kmsg.ConsumerMemberAssignment
	for topic, indexes := range logpos.ByTopic(partitions) {
		assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: indexes})
	}
	return assignment.AppendTo(nil)
}

func decodeAssignment(data []byte) ([]cluster.Partition, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var assignment kmsg.ConsumerMemberAssignment
	if err := assignment.ReadFrom(data); err != nil {
		return nil, fmt.Errorf("the leader's assignment is unreadable: %w", err)
	}
	var partitions []cluster.Partition
	for _, topic := range assignment.Topics {
		for _, index := range topic.Partitions {
			partitions = append(partitions, cluster.Partition{Topic: topic.Topic, Index: index})
		}
	}
	slices.SortFunc(partitions, cluster.Partition.Compare)
	return partitions, nil
}
