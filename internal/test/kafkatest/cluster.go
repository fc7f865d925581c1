package kafkatest

import (
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest/apache"
)

// Cluster is three Apache Kafka brokers, with the ids 0, 1 and 2. Topics have
// three replicas, of which two must be in sync.
type Cluster struct {
	*Broker
	nodes []*apache.Node
}

// StartCluster starts a cluster of this test's own. It costs many seconds and
// over a gigabyte, and skips the test unless KAFKA_TEST=real.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	NeedReal(t)
	cluster, err := apache.StartCluster(apache.Config{})
	must(t, err)
	t.Cleanup(cluster.Close)
	return &Cluster{Broker: profiled(t, cluster.Addr()), nodes: cluster.Brokers}
}

// Kill ends a broker's process at once.
func (c *Cluster) Kill(t testing.TB, id int32) {
	t.Helper()
	t.Logf("killing broker %d", id)
	c.nodes[id].Kill()
}

// Restart brings a broker back on its old data, and waits until it serves.
func (c *Cluster) Restart(t testing.TB, id int32) {
	t.Helper()
	must(t, c.nodes[id].Restart())
}

// Pause freezes a broker, whose connections stay open.
func (c *Cluster) Pause(t testing.TB, id int32) {
	t.Helper()
	t.Logf("pausing broker %d", id)
	must(t, c.nodes[id].Pause())
}

// Resume ends a Pause.
func (c *Cluster) Resume(t testing.TB, id int32) {
	t.Helper()
	must(t, c.nodes[id].Resume())
}

// Leader returns the id of a partition's leader, waiting for one that is alive.
func (c *Cluster) Leader(t testing.TB, topic string, partition int32) (id int32) {
	t.Helper()
	c.retry(t, "a leader", func(ctx context.Context, client *kgo.Client) error {
		described, err := describeTopic(ctx, client, topic)
		if err != nil {
			return err
		}
		if id = described.Partitions[partition].Leader; id < 0 || !c.nodes[id].Running() {
			return fmt.Errorf("the leader is %d", id)
		}
		return nil
	})
	return id
}

// AwaitInSync waits until every replica of every topic has caught up, so that another broker may fail.
// It asks each running broker, since one that was paused still believes what it knew before.
func (c *Cluster) AwaitInSync(t testing.TB) {
	t.Helper()
	c.retry(t, "replicas to catch up", func(ctx context.Context, client *kgo.Client) error {
		for id, node := range c.nodes {
			if !node.Running() {
				continue
			}
			if err := checkInSync(ctx, client.Broker(id)); err != nil {
				return fmt.Errorf("broker %d: %w", id, err)
			}
		}
		return nil
	})
}

func checkInSync(ctx context.Context, broker *kgo.Broker) error {
	reply, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, broker)
	if err != nil {
		return err
	}
	for _, topic := range reply.Topics {
		for _, p := range topic.Partitions {
			if len(p.ISR) < len(p.Replicas) {
				return fmt.Errorf("partition %d of %s has only %v in sync", p.Partition, *topic.Topic, p.ISR)
			}
		}
	}
	return nil
}
