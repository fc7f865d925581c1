package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func checkCluster(t *testing.T, b *kafkatest.Broker, commands string) *process {
	t.Helper()
	return launch(t, kafkatest.Command(t, kafkatest.Binary(t), "check", "-SRV "+b.Addr()+" "+commands))
}

func TestDefaultsWithinTheLimitsOfEventHubs(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{1, 8} {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			topic, values := b.Topic(t, partitions), numbered(0, 30000)
			for i := range values {
				values[i] += strings.Repeat("x", 200)
			}
			oversized := proxy.LikeEventHubs()
			put(t, b, "-TP "+topic, values...)
			equal(t, "written", sorted(kafkatest.Values(b.Direct().ReadAll(t, topic))), sorted(values))

			// The second GET starts from a stored leader epoch, which cannot be checked here.
			reading := "-TP " + topic + " -GID " + b.Name(t) + " -LSN 0 -QTY "
			var read []string
			for _, m := range append(get(t, b, reading+"10"), get(t, b, reading+"S")...) {
				read = append(read, string(m.Value))
			}
			equal(t, "read", sorted(read), sorted(values))

			start(t, b, "put", "lines", "-TP "+topic).send(strings.Repeat("x", 1_047_000)+"\n").fails(11, "max.request.size")
			equal(t, "requests over the limit", oversized.Hits(), 0)
		})
	}
}

func TestFencingWithoutDescribeTransactions(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	commands := "-TP " + b.Topic(t, 1) + " -TID " + b.Name(t)
	proxy.LikeEventHubs()
	put(t, b, commands, "one")
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.ProducerFenced)})
	start(t, b, "put", "lines", commands).send("two\n").fails(9, "has taken over")
}

func TestATimeoutWithoutDescribeTransactionsNamesBothCauses(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	proxy.LikeEventHubs()
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always,
		Request: faultproxy.Delay, Delay: 500 * time.Millisecond, Answer: faultproxy.Failing(kerr.ProducerFenced),
	})
	writer := start(t, b, "put", "lines", "-TP "+topic+" -TID "+b.Name(t)+" -AP transaction.timeout.ms=500").send("one\n")
	writer.fails(9, "transaction.timeout.ms of 500", "or another producer has taken over", "0 stored")
	equal(t, "the log", stored(t, b, topic), nil)
}

func TestCheckComparesVersions(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	proxy.LikeEventHubs()
	report := checkCluster(t, b, "-TP "+topic).succeeds()
	for _, want := range []string{"lacks OffsetForLeaderEpoch", "lacks DescribeTransactions", "topic ids"} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in:\n%s", want, report)
		}
	}
	proxy.LimitVersions(map[kmsg.Key]int16{kmsg.Fetch: faultproxy.Unserved})
	checkCluster(t, b, "-TP "+topic+" -QTY 1").fails(12, `the step "versions"`)
	checkCluster(t, b, "-TP "+topic+" -KEY k").succeeds()
}

func TestTopicsAreCreatedAtTheController(t *testing.T) {
	t.Parallel()
	b, _ := kafkatest.Fake(t, kfake.NumBrokers(3)) // its other brokers refuse, as under ZooKeeper
	for range 5 {
		topic := b.Name(t)
		launch(t, kafkatest.Command(t, kafkatest.Binary(t), "topics", "create", "-SRV "+b.Addr()+" -TP "+topic)).succeeds()
		equal(t, "partitions exist", len(b.Ends(t, topic)) > 0, true)
	}
}

func TestResetByDurationStartsAtRecentMessages(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	b.Produce(t, &kgo.Record{Topic: topic, Value: []byte("old"), Timestamp: time.Now().Add(-2 * time.Hour)})
	b.Produce(t, &kgo.Record{Topic: topic, Value: []byte("recent"), Timestamp: time.Now().Add(-time.Minute)})
	put(t, b, "-TP "+topic+" -AP metadata.max.age.ms=0", "new")
	commands := "-TP " + topic + " -GID " + b.Name(t) + " -QTY S -LSN 0 -AP auto.offset.reset=by_duration:PT1H metadata.max.age.ms=0"
	equal(t, "the first GET", start(t, b, "get", "lines", commands).succeeds(), "recent\nnew\n")
	equal(t, "stored", b.Committed(t, strings.Fields(commands)[3], topic), map[int32]int64{0: 3})
}
