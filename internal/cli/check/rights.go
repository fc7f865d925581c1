package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
)

// rights is the set of operations that a broker says we may perform.
type rights int32

// known is false for a service that does not report rights. Whoever is told anything has Describe.
func (r rights) known() bool                   { return r != math.MinInt32 && r != 0 }
func (r rights) has(op kmsg.ACLOperation) bool { return r&(1<<op) != 0 }

func grant(what string) string { return "ask the cluster's owners to grant this user " + what }

func (c *checker) describe(ctx context.Context, conn *wire.Conn) (*metadata.Response, error) {
	request := &metadata.Request{TopicNames: []string{}, IncludeTopicAuthorizedOperations: true}
	for _, use := range c.plan.topics {
		if !slices.Contains(request.TopicNames, use.Name) {
			request.TopicNames = append(request.TopicNames, use.Name)
		}
	}
	described, err := wire.Ask[*metadata.Response](ctx, conn, request)
	if err != nil {
		return nil, c.explainHangUp(ctx, conn.Addr(), err)
	}
	return described, nil
}

func (c *checker) checkTopic(ctx context.Context, use topicUse, described *metadata.Response) {
	topic := metadata.ResponseTopic{ErrorCode: int16(kafka.UnknownTopicOrPartition)}
	if i := slices.IndexFunc(described.Topics, func(t metadata.ResponseTopic) bool { return t.Name == use.Name }); i >= 0 {
		topic = described.Topics[i]
	}
	count := suggest.Count(len(topic.Partitions), "partition")
	leaderless := slices.IndexFunc(topic.Partitions, func(p metadata.ResponsePartition) bool {
		return p.LeaderID == cluster.NoLeader && (use.Partition < 0 || use.Partition == p.PartitionIndex)
	})
	switch code := kafka.Error(topic.ErrorCode); {
	case code == kafka.UnknownTopicOrPartition:
		c.noteMissing(ctx, use)
	case code != 0:
		c.fail("topic", use.Name, cluster.Explain("topic "+use.Name, wire.Code(topic.ErrorCode)))
	case int(use.Partition) >= len(topic.Partitions):
		c.fail("topic", use.Name, problem(fmt.Sprintf("%s has no partition %d, only %s", use.Name, use.Partition, count),
			"correct -TP; partitions count from 0"))
	case leaderless >= 0:
		c.fail("topic", use.Name, problem(fmt.Sprintf("%s:%d has no leader", use.Name, topic.Partitions[leaderless].PartitionIndex),
			"the brokers that hold it are down; tell the cluster's owners"))
	default:
		c.pass("topic", use.Name, "%s", count)
		c.noteTopicRights(use, rights(topic.TopicAuthorizedOperations))
	}
}

func (c *checker) noteMissing(ctx context.Context, use topicUse) {
	fix := "correct the name, or create it with kafka-adapter topics create"
	topics, _ := c.cluster.Topics(ctx) // only for the suggestion
	var names []string
	for _, topic := range topics {
		names = append(names, topic.Name)
	}
	if near := suggest.Nearest(use.Name, names); len(near) > 0 {
		fix = "did you mean " + list(near) + "?"
	}
	if use.side == commands.ProducerSide && c.plan.createsTopics {
		c.note(Warning, "topic", use.Name, problem(use.Name+" does not exist; the first message creates it, if the broker allows that", fix))
		return
	}
	c.fail("topic", use.Name, problem(use.Name+" does not exist", fix))
}

func (c *checker) noteTopicRights(use topicUse, held rights) {
	read, write := held.has(kmsg.ACLOperationRead), held.has(kmsg.ACLOperationWrite)
	lacks := func(verb, right string) {
		c.fail("rights", use.Name, problem(fmt.Sprintf("this user may not %s %s", verb, use.Name), grant(right+" on the topic")))
	}
	switch {
	case !held.known():
		c.note(Warning, "rights", use.Name, fmt.Errorf("the broker does not tell this user's rights on %s", use.Name))
	case use.side == commands.ConsumerSide && !read:
		lacks("read", "Read")
	case use.side == commands.ProducerSide && !write:
		lacks("write to", "Write")
	case read && write:
		c.pass("rights", use.Name, "may read and write")
	case read:
		c.pass("rights", use.Name, "may read, but not write")
	case write:
		c.pass("rights", use.Name, "may write, but not read")
	default:
		lacks("read or write to", "Read (to get) or Write (to put)")
	}
}

func (c *checker) checkGroup(ctx context.Context) {
	name := c.plan.group
	if name == "" {
		return
	}
	described, err := group.Describe(ctx, c.cluster, name)
	switch held := rights(described.Operations); {
	case err != nil:
		c.fail("group", name, err)
	case c.plan.commits && held.known() && !held.has(kmsg.ACLOperationRead):
		c.fail("group", name, problem("this user may not join or commit for group "+name, grant("Read on the group")))
	default:
		c.pass("group", name, "%s now", suggest.Count(len(described.Members), "member"))
	}
	if err == nil && c.plan.groupProtocol == commands.ProtocolConsumer && group.LacksConsumerProtocol(ctx, c.cluster, name) {
		c.note(Warning, "group", name, problem("the broker does not offer group.protocol=consumer, so the classic protocol is used",
			"use Kafka 4.0 or later, or set partition.assignment.strategy=cooperative-sticky"))
	}
}

// checkTransactionalID only finds the coordinator. Using the id would fence the producer that has it.
func (c *checker) checkTransactionalID(ctx context.Context) {
	id := c.plan.transactionalID
	if id == "" {
		return
	}
	reached := func(context.Context, *wire.Conn) error { return nil }
	if err := c.cluster.Coordinate(ctx, cluster.TransactionCoordinator(id), reached); err != nil {
		if fault.Classify(err) == fault.Wait {
			err = fault.Hint(err, "a cluster of fewer than three brokers needs a lower transaction.state.log.replication.factor")
		}
		c.fail("transaction", id, err)
		return
	}
	c.pass("transaction", id, "its coordinator answers (the right to write shows only in use)")
}
