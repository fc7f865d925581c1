package acceptance

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

// These tests take turns on one broker, which checks rights, creates no topic unasked, and soon forgets idle producers.
func TestOnABrokerOfItsOwn(t *testing.T) {
	t.Parallel()
	properties := map[string]string{"transaction.remove.expired.transaction.cleanup.interval.ms": "500", "auto.create.topics.enable": "false"}
	if kafkatest.HasKafka(t, "3.4") { // before KIP-854 it expires producer ids too, and a restart would then double a retry
		properties["transactional.id.expiration.ms"] = "3000"
	}
	b, node := kafkatest.Start(t, apache.Config{ACLs: true, Properties: properties})
	t.Run("a flow survives a stop and a kill", func(t *testing.T) {
		f := startFlow(t, b, b.Topic(t, 3))
		must(t, node.Stop())
		must(t, node.Restart())
		f.awaitProgress()
		must(t, node.Restart())
		f.finish()
	})
	t.Run("a denied topic fails with one line", func(t *testing.T) { deniedByACL(t, b) })
	t.Run("skip and replay with few rights", func(t *testing.T) { skipAndReplayWithFewRights(t, b) })
	t.Run("PUT goes on after its ids have expired", func(t *testing.T) { putAfterExpiry(t, b) })
}

func deniedByACL(t *testing.T, b *kafkatest.Broker) {
	topic, admin := b.Topic(t, 1), b.Admin(t)
	rule := kadm.NewACLs().Deny("User:ANONYMOUS").DenyHosts("*").Topics(topic).
		Operations(kadm.OpRead, kadm.OpWrite).ResourcePatternType(kadm.ACLPatternLiteral)
	created, err := admin.CreateACLs(t.Context(), rule)
	must(t, err)
	must(t, created[0].Err)
	kafkatest.Eventually(t, "the rule to hold", func() bool {
		_, err := admin.ListTopics(t.Context(), topic)
		return errors.Is(err, kerr.TopicAuthorizationFailed)
	})
	isDenied(t, b, topic)
}

func putAfterExpiry(t *testing.T, b *kafkatest.Broker) {
	kafkatest.NeedKafka(t, "3.4", "producer.id.expiration.ms (KIP-854)")
	admin, s, ctx := b.Admin(t), newSession(t), kafkatest.Context(t)
	// Set only now: a broker that forgets a producer cannot spot its retries after a restart.
	altered, err := admin.AlterBrokerConfigs(ctx, []kadm.AlterConfig{{Name: "producer.id.expiration.ms", Value: new("1000")}})
	must(t, err)
	must(t, altered[0].Err)

	plain, transactional, id := b.Topic(t, 1), b.Topic(t, 1), b.Name(t)
	send := func(values []string) {
		for _, commands := range []string{" -TP " + plain, " -TP " + transactional + " -TID " + id} {
			queue(t, s, "-SRV "+b.Addr()+commands, values...)
			must(t, s.Commit(ctx))
		}
	}
	send(numbered(0, 10))
	kafkatest.Eventually(t, "the broker to forget", func() bool {
		producers, err := admin.DescribeProducers(ctx, kadm.TopicsSet{plain: {0: {}}, transactional: {0: {}}})
		must(t, err)
		transactions, err := admin.ListTransactions(ctx, nil, nil)
		must(t, err)
		return len(producers.SortedProducers()) == 0 && transactions[id].TxnID == ""
	})
	send(numbered(10, 10))
	equal(t, "the idempotent log", values(stored(t, b, plain)), numbered(0, 20))
	equal(t, "the transactional log", values(stored(t, b, transactional)), numbered(0, 20))
}
