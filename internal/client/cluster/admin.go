package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// Admin returns kafka-go's client on our connections. Its requests are sent
// once, to any broker or (CreateTopics) to the controller, so it is not for those that need a leader or a coordinator.
func (c *Cluster) Admin() *kafka.Client {
	return &kafka.Client{Addr: kafka.TCP(c.config.Seeds...), Transport: c, Timeout: c.config.APITimeout}
}

// CreateCompacted makes a compacted topic of one partition, unless it is there, and waits until it is known.
func (c *Cluster) CreateCompacted(ctx context.Context, topic string) error {
	topics, err := c.Topics(ctx, topic)
	if err != nil || len(topics) == 0 || !topics[0].Missing() {
		return err
	}
	const brokersDefault = -1
	reply, err := c.Admin().CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: topic, NumPartitions: 1, ReplicationFactor: brokersDefault,
		ConfigEntries: []kafka.ConfigEntry{{ConfigName: "cleanup.policy", ConfigValue: "compact"}},
	}}})
	if err == nil {
		err = reply.Errors[topic]
	}
	if err != nil && !errors.Is(err, kafka.TopicAlreadyExists) {
		return fault.Hint(fmt.Errorf("cannot create topic %s: %w", topic, err), "create it with one partition and cleanup.policy=compact")
	}
	return c.Retry(ctx, func(ctx context.Context) error {
		topics, err := c.describe(ctx, []string{topic}, false)
		if err != nil || len(topics) == 0 {
			return err
		}
		return topics[0].Err
	})
}

// RoundTrip implements kafka.RoundTripper.
func (c *Cluster) RoundTrip(ctx context.Context, _ net.Addr, request kafka.Request) (response kafka.Response, err error) {
	on := c.OnAnyBroker
	if request.ApiKey() == protocol.CreateTopics {
		on = c.onController
	}
	err = on(ctx, func(ctx context.Context, conn *wire.Conn) (err error) {
		response, err = wire.Ask[protocol.Message](ctx, conn, request)
		return err
	})
	return response, err
}

// onController runs ask on the broker that the metadata names as the controller. Under
// ZooKeeper no other creates topics. Under KRaft it is any broker, which passes the request on (KIP-590).
func (c *Cluster) onController(ctx context.Context, ask wire.Request) error {
	reply, err := askAny(ctx, c, metadataOf([]string{}, false))
	if err != nil {
		return err
	}
	for _, broker := range reply.Brokers {
		if broker.NodeID != reply.ControllerID {
			continue
		}
		// One that is down may be named for some seconds more, and under KRaft another will do.
		if conn, err := c.Borrow(ctx, address(broker.Host, broker.Port)); err == nil {
			return c.use(ctx, conn, ask)
		} else if !wire.IsLink(err) {
			return err
		}
	}
	return c.OnAnyBroker(ctx, ask)
}
