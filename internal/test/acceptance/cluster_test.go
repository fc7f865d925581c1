package acceptance

import (
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// These tests take turns on one cluster, and each leaves all three brokers running.
func TestInAThreeBrokerCluster(t *testing.T) {
	t.Parallel()
	c := kafkatest.StartCluster(t)
	for _, step := range []struct {
		name string
		test func(*testing.T, *kafkatest.Cluster)
	}{
		{"a flow survives a killed leader and coordinator", flowSurvivesAKill},
		{"a flow survives a frozen leader", flowSurvivesAPause},
		{"a transaction outlives its coordinator", transactionOutlivesItsCoordinator},
		{"GET notices a truncated log", getNoticesATruncatedLog},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.test(t, c) }) {
			return
		}
		c.AwaitInSync(t)
	}
}

func coordinator(t *testing.T, find func() kadm.FindCoordinatorResponses) (id int32) {
	t.Helper()
	kafkatest.Retry(t, "a coordinator", func() error {
		found := find().Sorted()[0]
		id = found.NodeID
		return found.Err
	})
	return id
}

func flowSurvivesAKill(t *testing.T, c *kafkatest.Cluster) {
	f := startFlow(t, c.Broker, c.Topic(t, 6))
	// With six new partitions, every broker leads some.
	victim := coordinator(t, func() kadm.FindCoordinatorResponses { return c.Admin(t).FindGroupCoordinators(t.Context(), f.group) })
	c.Kill(t, victim)
	f.awaitProgress()
	c.Restart(t, victim)
	f.finish()
}

func flowSurvivesAPause(t *testing.T, c *kafkatest.Cluster) {
	f := startFlow(t, c.Broker, c.Topic(t, 1))
	leader := c.Leader(t, f.topic, 0)
	c.Pause(t, leader)
	f.awaitProgress()
	c.Resume(t, leader) // it wakes believing that it still leads, with old requests to serve
	c.AwaitInSync(t)    // until then it would give the judges the old end of its log
	f.finish()
}

func transactionOutlivesItsCoordinator(t *testing.T, c *kafkatest.Cluster) {
	b, proxy := c.Proxied(t)
	topic, id := b.Topic(t, 3), b.Name(t)
	ending := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Hold})
	writer := start(t, b, "put", "lines", "-TP "+topic+" -TID "+id).send(lines(numbered(0, 1000)))
	writer.stdin.Close()
	writer.awaitHit(ending)
	victim := coordinator(t, func() kadm.FindCoordinatorResponses { return c.Admin(t).FindTxnCoordinators(t.Context(), id) })
	c.Kill(t, victim)
	ending.Remove()
	writer.succeeds()
	c.Restart(t, victim)
	onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 1000))
}

// An unclean election takes back offsets that were already read, and gives
// them to new messages. A reader that trusted its offset would skip those.
func getNoticesATruncatedLog(t *testing.T, c *kafkatest.Cluster) {
	topic, admin := c.Name(t), c.Admin(t)
	_, err := admin.CreateTopic(t.Context(), 1, 2, map[string]*string{"min.insync.replicas": new("1")}, topic)
	must(t, err)
	kept, lost, rewritten := numbered(0, 5), numbered(100, 5), numbered(200, 8)
	c.Produce(t, kafkatest.Records(topic, kept...)...)
	c.AwaitInSync(t)
	leader := c.Leader(t, topic, 0)
	topics, err := admin.ListTopics(t.Context(), topic)
	must(t, err)
	follower := slices.DeleteFunc(topics[topic].Partitions[0].Replicas, func(id int32) bool { return id == leader })[0]

	c.Kill(t, follower)
	c.Produce(t, kafkatest.Records(topic, lost...)...)
	commands := "-TP " + topic + " -GID " + c.Name(t) + everything
	equal(t, "the group's first GET", values(get(t, c.Broker, commands)), slices.Concat(kept, lost))
	// Behind a proxy, this reader meets the new log only once that is longer than the old.
	// That takes two restarts, which a busy machine drags out past the default minute.
	proxied, proxy := c.Proxied(t)
	reader := start(t, proxied, "get", "lines", "-TP "+topic+" -AOR earliest -QTY 18 -AP default.api.timeout.ms=600000")
	reader.awaitLines(10)
	proxy.Refuse()

	c.Kill(t, leader)
	c.Restart(t, follower)
	kafkatest.Retry(t, "an unclean election", func() error {
		elected, err := admin.ElectLeaders(t.Context(), kadm.ElectLiveReplica, kadm.TopicsSet{topic: {0: {}}})
		if refusal := elected[topic][0].Err; err == nil && !errors.Is(refusal, kerr.ElectionNotNeeded) {
			return refusal
		}
		return errors.Join(err, errors.New("the old leader still counts as alive"))
	})
	c.Restart(t, leader)
	c.Produce(t, kafkatest.Records(topic, rewritten...)...)
	equal(t, "the log", values(stored(t, c.Broker, topic)), slices.Concat(kept, rewritten))

	must(t, proxy.Accept())
	equal(t, "the running GET", reader.succeeds(), lines(slices.Concat(kept, lost, rewritten)))
	reader.said("warning", "truncat")
	equal(t, "the group's second GET", values(get(t, c.Broker, commands)), rewritten)
}
