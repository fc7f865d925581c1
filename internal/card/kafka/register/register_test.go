package register_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/work"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRegister(t *testing.T) (*kafkatest.Broker, register.Register) {
	broker := kafkatest.Shared(t)
	c := cluster.New(cluster.Config{
		Config: wire.Config{ClientID: broker.Name(t), ConnectTimeout: kafkatest.Patience, RequestTimeout: kafkatest.Patience},
		Seeds:  strings.Split(broker.Addr(), ","), APITimeout: kafkatest.Patience, MetadataMaxAge: time.Hour,
		RetryBackoff: 10 * time.Millisecond, RetryBackoffMax: 50 * time.Millisecond,
	})
	t.Cleanup(c.Close)
	return broker, register.Register{Cluster: c, Topic: broker.Name(t)}
}

func TestRecordsAndTombstonesAreReadInOrder(t *testing.T) {
	broker, r := newRegister(t)
	must(t, r.Create(t.Context()))
	broker.Produce(t,
		&kgo.Record{Topic: r.Topic, Key: []byte("a"), Value: []byte("1")},
		&kgo.Record{Topic: r.Topic, Key: []byte("b"), Value: []byte{}},
		&kgo.Record{Topic: r.Topic, Key: []byte("a")})
	var got []string
	must(t, r.ReadToEnd(t.Context(), func(m *header.Message) error {
		got = append(got, fmt.Sprintf("%s=%s %t", m.Key, m.Value, m.Value == nil))
		return nil
	}))
	if want := []string{"a=1 false", "b= false", "a= true"}; !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}

func TestOnlyACompactedTopicPassesTheCheck(t *testing.T) {
	broker, r := newRegister(t)
	must(t, r.Create(t.Context()))
	must(t, r.CheckCompacted(t.Context()))
	for _, policy := range []string{"delete", "compact,delete"} {
		r.Topic = broker.Topic(t, 1, "cleanup.policy="+policy)
		err := r.CheckCompacted(t.Context())
		if fault.Classify(err) != fault.NeedsPerson || !strings.Contains(err.Error(), "cleanup.policy="+policy) {
			t.Errorf("%s gives %v", policy, err)
		}
	}
}

func TestAnotherTopicOfTheSameNameIsNotRead(t *testing.T) {
	broker, r := newRegister(t)
	must(t, r.Create(t.Context()))
	broker.Produce(t, &kgo.Record{Topic: r.Topic, Key: []byte("a"), Value: []byte("1")})
	other := r
	other.Topic = broker.Topic(t, 1)
	topic, err := other.Find(t.Context())
	must(t, err)
	r.ID = topic.ID
	err = r.ReadToEnd(t.Context(), func(*header.Message) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "created again") {
		t.Errorf("reading gives %v", err)
	}
}

func TestAMarkNeedsATransaction(t *testing.T) {
	_, r := newRegister(t)
	mark := register.Record{Key: []byte("mark"), Value: []byte("1")}
	err := r.ReadToMark(context.Background(), new(work.Unit), mark, nil)
	if err == nil || !strings.Contains(err.Error(), "no output has a transaction") {
		t.Errorf("it gives %v", err)
	}
}
