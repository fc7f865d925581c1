package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// compactable are the settings of a topic for compact. Its log stays whole until then.
var compactable = []string{"segment.ms=1800000", "retention.ms=-1"}

// compact has the broker compact a topic, and returns when the log has stopped changing.
func compact(t *testing.T, b *kafkatest.Broker, topic string) {
	t.Helper()
	// The cleaner leaves the newest segment alone, so a record from the future
	// begins a new one. Two with one key come first, to show when it is done.
	ends := b.Ends(t, topic)
	for _, r := range []kgo.Record{
		{Key: []byte("cleaned")}, {Key: []byte("cleaned")},
		{Key: []byte("new segment"), Timestamp: time.Now().Add(45 * time.Minute)},
	} {
		var records []*kgo.Record
		for partition := range ends {
			records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: r.Key, Value: r.Key, Timestamp: r.Timestamp})
		}
		b.Produce(t, records...)
	}
	setPolicy(t, b, topic, "compact")
	kafkatest.Eventually(t, "the log cleaner", func() bool {
		return len(b.Read(t, topic, kafkatest.Reading{From: ends})) == 2*len(ends)
	})
	// kfake rewrites every compacted topic at each round, and would soon do nothing else.
	setPolicy(t, b, topic, "delete")
}

func setPolicy(t *testing.T, b *kafkatest.Broker, topic, policy string) {
	t.Helper()
	altered, err := b.Admin(t).AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: &policy}}, topic)
	must(t, err)
	must(t, altered[0].Err)
}

func TestGetReadsACompactedLogToItsEnd(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1, compactable...)
	batch := func(keys ...string) (records []*kgo.Record) {
		for _, key := range keys {
			records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte("of " + key)})
		}
		return records
	}
	// Each Produce is a producer of its own, whose last batch the cleaner keeps even when it has emptied it.
	b.Produce(t, batch(slices.Concat([]string{"first"}, slices.Repeat([]string{"churn"}, 2000))...)...)
	for range 5 {
		b.Produce(t, batch(slices.Repeat([]string{"churn"}, 200)...)...)
	}
	b.Begin(t, batch("aborted", "churn")...).Abort(t)
	b.Produce(t, batch("churn", "middle", "churn", "churn")...)
	b.Begin(t, batch("churn", "last")...).Commit(t)
	compact(t, b, topic)
	if left := len(b.ReadAll(t, topic)); left > 10 {
		t.Fatalf("compaction left %d records", left)
	}

	for _, from := range []int64{0, 1, 1000, 2500, 3001, 3007} {
		want := fromRecords(b.Read(t, topic, kafkatest.Reading{From: map[int32]int64{0: from}}))
		commands := fmt.Sprintf("-TP %s:0-%d"+everything, topic, from)
		equal(t, commands, get(t, b, commands), want)
		// One batch for each fetch, so that some replies hold nothing but an emptied one.
		equal(t, commands+" -FMAB 1", get(t, b, commands+" -FMAB 1"), want)
	}
}
