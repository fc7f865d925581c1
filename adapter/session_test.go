package adapter_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// client is a session whose command strings say only what the test is about.
type client struct {
	*adapter.Session
	t      *testing.T
	prefix string
}

func connect(t *testing.T, broker *kafkatest.Broker) *client {
	session := adapter.New(adapter.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))), adapter.WithResources(commands.Resources{"brokers": broker.Addr()}))
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
	})
	return &client{Session: session, t: t, prefix: "-SRV %brokers% -TP "}
}

func (c *client) get(text string) (values []string) {
	c.t.Helper()
	messages, err := c.GetMessages(kafkatest.Context(c.t), c.prefix+text)
	if err != nil {
		c.t.Fatal(err)
	}
	for _, m := range messages {
		values = append(values, string(m.Value))
	}
	return values
}

func (c *client) expect(text string, want ...string) {
	c.t.Helper()
	same(c.t, c.get(text), want...)
}

func (c *client) put(text string, values ...string) {
	c.t.Helper()
	for _, value := range values {
		if err := c.Put(c.prefix+text, []byte(value)); err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *client) commit() {
	c.t.Helper()
	if err := c.Commit(kafkatest.Context(c.t)); err != nil {
		c.t.Fatal(err)
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %.200q, want %.200q", got, want)
	}
}

func TestGetsGoOnFromEachOtherAndRollBackTogether(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	for _, group := range []string{"", " -GID " + broker.Name(t)} {
		topic, c := broker.Topic(t, 1), connect(t, broker)
		source := topic + group + " -AOR earliest"
		broker.Produce(t, kafkatest.Records(topic, "a", "b", "c", "d")...)
		c.expect(source, "a")
		c.commit()
		c.expect(source+" -QTY 2 -LSN 0", "b", "c")
		c.expect(source+" -QTY S -LSN 0", "d")
		c.expect(source + " -LSN 0")
		broker.Produce(t, kafkatest.Records(topic, "e", "f")...)
		c.expect(source+" -LSN 0", "e")
		c.expect(source, "f")
		c.Rollback()
		c.expect(source+" -QTY S -LSN 0", "b", "c", "d", "e", "f")
	}
}

func TestNothingIsSentBeforeCommit(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, c := broker.Topic(t, 1), connect(t, broker)
	c.put(topic, "dropped")
	c.Rollback()
	c.put(topic, "kept", "")
	if err := c.Put(c.prefix+topic+" -LMM", []byte("\x00\x00\x00\x01x\x00\x00\x00\x09cut")); adapter.Code(err) != 8 {
		t.Errorf("a cut-off logical message gave %v", err)
	}
	same(t, kafkatest.Values(broker.ReadAll(t, topic)))
	c.commit()
	same(t, kafkatest.Values(broker.ReadAll(t, topic)), "kept")
}

func TestACommitThatFailedPartWayResendsOnlyTheRest(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	topic, c := broker.Topic(t, 1), connect(t, broker)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Request: faultproxy.Drop})
	c.put(topic+" -SYNC -RET 0", "a", "b", "c")
	var failure *adapter.WriteError
	if err := c.Commit(kafkatest.Context(t)); !errors.As(err, &failure) || failure.Stored != 1 || failure.Unknown != 1 || failure.NotStored != 1 {
		t.Fatalf("want one of each outcome, got %v", err)
	}
	c.commit()
	same(t, kafkatest.Values(broker.ReadAll(t, topic)), "a", "b", "c")
}

func TestOutputLargerThanMemoryIsSpooled(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, c := broker.Topic(t, 1), connect(t, broker)
	var want []string
	for i := range 1000 {
		want = append(want, fmt.Sprint(i, strings.Repeat("x", 10_000)))
	}
	c.put(topic+" -BM 100000 -TID "+broker.Name(t), want...)
	c.commit()
	broker.Settle(t)
	same(t, kafkatest.Values(broker.ReadAll(t, topic)), want...)
}

func TestAMessageWithoutTopicIsPlacedByItsKey(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, c := broker.Topic(t, 5), connect(t, broker)
	for i := range 20 {
		if err := c.PutMessages(c.prefix+topic, header.Message{Key: fmt.Append(nil, i)}); err != nil {
			t.Fatal(err)
		}
	}
	c.commit()
	records := broker.ReadAll(t, topic)
	for _, r := range records {
		if want := kgo.StickyKeyPartitioner(nil).ForTopic(topic).Partition(r, 5); int(r.Partition) != want || len(records) != 20 {
			t.Errorf("key %s, one of %d, is in partition %d, want %d", r.Key, len(records), r.Partition, want)
		}
	}
}

func TestAPartitionAddedBetweenRunsIsReadFromItsBeginning(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	source := topic + " -AOR latest -QTY S -LSN 0 -GID " + broker.Name(t)
	broker.Produce(t, kafkatest.Records(topic, "old")...)
	first := connect(t, broker)
	first.expect(source)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := broker.Admin(t).UpdatePartitions(kafkatest.Context(t), 2, topic); err != nil {
		t.Fatal(err)
	}
	kafkatest.Eventually(t, "the new partition", func() bool { return len(broker.Ends(t, topic)) == 2 })
	broker.Produce(t, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("new")})
	connect(t, broker).expect(source, "new")
}

func TestAnIdleSessionDoesNotHoldUpItsGroup(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	source := topic + " -AOR earliest -GID " + broker.Name(t)
	broker.Produce(t, kafkatest.Records(topic, "a", "b", "c")...)
	idle, busy := connect(t, broker), connect(t, broker)
	for _, turn := range []struct {
		*client
		want string
	}{{idle, "a"}, {busy, "b"}, {idle, "c"}} {
		turn.expect(source, turn.want)
		turn.commit()
	}
}

func TestLogicalMessagesCloseAtTheirCountOrSize(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, group, c := broker.Topic(t, 1), broker.Name(t), connect(t, broker)
	source := topic + " -AOR earliest -GID " + group
	broker.Produce(t, kafkatest.Records(topic, "a", "b", "cc", "dd", "too large", "e")...)
	c.expect(source+" -LMC 2", "a", "b")
	c.expect(source+" -LMS 5", "cc", "dd")
	c.commit()
	if got := broker.Committed(t, group, topic)[0]; got != 4 {
		t.Errorf("the group is at %d, want 4: the message that did not fit was not delivered", got)
	}
	c.expect(source+" -LMS 5", "too large")
	c.expect(source+" -LMM", "e")
}

func TestAnEndlessGetIsRefused(t *testing.T) {
	t.Parallel()
	c := connect(t, kafkatest.Shared(t))
	if _, err := c.Get(t.Context(), c.prefix+"orders -QTY S"); adapter.Code(err) != 56 || !strings.Contains(adapter.Hint(err), "-LSN") {
		t.Errorf("got %v, with the hint %q", err, adapter.Hint(err))
	}
}
