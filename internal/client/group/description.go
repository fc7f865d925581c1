package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
)

const classicProtocol = "classic"

// Description is what the coordinator says of a group, whichever protocol its members speak.
type Description struct {
	State string // "Dead" or empty if there is no such group
	// Protocol is classic, consumer or streams. For a classic group whose
	// members are not consumers it is what they call themselves, such as connect.
	Protocol string
	Members  []DescribedMember
	// Operations has a bit for each ACL operation that this user may perform on the group (KIP-430).
	Operations int32
}

// DescribedMember is a member of a group, with the partitions that it has now.
type DescribedMember struct {
	ID, ClientID, Host string
	InstanceID         *string
	Partitions         []cluster.Partition
}

func (m *DescribedMember) assign(topic string, indexes []int32) {
	for _, index := range indexes {
		m.Partitions = append(m.Partitions, cluster.Partition{Topic: topic, Index: index})
	}
}

// classicProtocolOf names a classic group's protocol. A group that only stores offsets has no protocol type.
func classicProtocolOf(protocolType string) string {
	if protocolType == "" || protocolType == "consumer" {
		return classicProtocol
	}
	return protocolType
}

func classicDescription(g kmsg.DescribeGroupsResponseGroup) Description {
	d := Description{State: g.State, Protocol: classicProtocolOf(g.ProtocolType), Operations: g.AuthorizedOperations}
	for _, m := range g.Members {
		member := DescribedMember{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: m.InstanceID}
		// During a rebalance the assignment is empty, and cannot be read.
		var assignment kmsg.ConsumerMemberAssignment
		if d.Protocol == classicProtocol && assignment.ReadFrom(m.MemberAssignment) == nil {
			for _, topic := range assignment.Topics {
				member.assign(topic.Topic, topic.Partitions)
			}
		}
		d.Members = append(d.Members, member)
	}
	return d
}

func consumerDescription(g kmsg.ConsumerGroupDescribeResponseGroup) Description {
	d := Description{State: g.State, Protocol: "consumer", Operations: g.AuthorizedOperations}
	for _, m := range g.Members {
		member := DescribedMember{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: m.InstanceID}
		for _, topic := range m.Assignment.TopicPartitions {
			member.assign(topic.Topic, topic.Partitions)
		}
		d.Members = append(d.Members, member)
	}
	return d
}

// streamsDescription turns tasks into partitions: task n of a subtopology reads partition n of its source topics.
func streamsDescription(g kmsg.StreamsGroupDescribeResponseGroup) Description {
	sources := map[string][]string{}
	if g.Topology != nil {
		for _, sub := range g.Topology.Subtopologies {
			topics := slices.Clone(sub.SourceTopics)
			for _, repartition := range sub.RepartitionSourceTopics {
				topics = append(topics, repartition.Topic)
			}
			sources[sub.SubtopologyID] = topics
		}
	}
	d := Description{State: g.State, Protocol: "streams", Operations: g.AuthorizedOperations}
	for _, m := range g.Members {
		member := DescribedMember{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost, InstanceID: m.InstanceID}
		for _, tasks := range m.Assignment.ActiveTasks {
			for _, topic := range sources[tasks.SubtopologyID] {
				member.assign(topic, tasks.Partitions)
			}
		}
		d.Members = append(d.Members, member)
	}
	return d
}
