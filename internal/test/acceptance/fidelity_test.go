package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// awkwardRecords has every mix of null, empty and all 256 bytes, as key and value.
func awkwardRecords(topic string) (records []*kgo.Record) {
	allBytes := make([]byte, 256)
	for i := range allBytes {
		allBytes[i] = byte(i)
	}
	kinds := [][]byte{nil, {}, allBytes}
	headers := []kgo.RecordHeader{
		{Key: "same", Value: []byte("1")}, {Key: "null"}, {Key: "empty", Value: []byte{}},
		{Key: "same", Value: []byte("2")}, {Key: "", Value: allBytes}, {Key: "größe", Value: []byte("1")},
	}
	for _, key := range kinds {
		for _, value := range kinds {
			n := len(records)
			records = append(records, &kgo.Record{
				Topic: topic, Key: key, Value: value, Headers: headers[:min(n, len(headers))],
				Timestamp: time.UnixMilli(1700000000000 - int64(n%3)*1000), // not in order
			})
		}
	}
	return records
}

func TestACopyKeepsEveryByteAndEveryNull(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	source := b.Topic(t, 1)
	b.Produce(t, awkwardRecords(source)...)
	equal(t, "GET", get(t, b, "-TP "+source+everything), stored(t, b, source))

	for format, framing := range map[string]string{"raw": " -HDR 3 -NULLS", "json": ""} {
		t.Run(format, func(t *testing.T) {
			target := b.Topic(t, 1)
			copied := start(t, b, "get", format, "-TP "+source+everything+framing).succeeds()
			start(t, b, "put", format, "-TP "+target+framing).send(copied).succeeds()
			want := stored(t, b, source)
			for i := range want {
				want[i].Topic = target
			}
			equal(t, "the copy", stored(t, b, target), want)
		})
	}
}

func TestGetGivesTheBrokersTimestampsUnderLogAppendTime(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t) // kfake takes the setting and ignores it
	topic := b.Topic(t, 1, "message.timestamp.type=LogAppendTime")
	before := time.Now().UnixMilli()
	b.Produce(t, awkwardRecords(topic)...)
	got := get(t, b, "-TP "+topic+everything)
	equal(t, "GET", got, stored(t, b, topic))
	for _, m := range got {
		if m.Timestamp < before {
			t.Errorf("offset %d has the producer's timestamp, %d", m.Offset, m.Timestamp)
		}
	}
}

func TestKeysLandWhereKgoPutsThem(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	theirs := b.Topic(t, 15)
	var records []*kgo.Record
	for _, key := range sampleKeys() {
		records = append(records, &kgo.Record{Topic: theirs, Key: key})
	}
	client := b.Client(t, kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	must(t, client.ProduceSync(kafkatest.Context(t), records...).FirstErr())
	keysLandAsIn(t, b, theirs)
}

// sampleKeys have every length modulo 4 and bytes above 127, where ports of murmur2 go wrong.
func sampleKeys() (keys [][]byte) {
	for n := range 100 {
		keys = append(keys, fmt.Appendf(nil, "%d-customer%s", n, "\xff\xe9\x80"[:n%4]))
	}
	return keys
}

// keysLandAsIn puts sampleKeys on 15 partitions, and compares with where another client put them.
func keysLandAsIn(t *testing.T, b *kafkatest.Broker, theirs string) {
	t.Helper()
	ours := b.Topic(t, 15)
	writer := start(t, b, "put", "raw", "-HDR 1 -TP "+ours)
	for _, key := range sampleKeys() {
		writer.send(frames(1, message{Key: key, Value: []byte("order")}))
	}
	writer.succeeds()
	placement := func(topic string) map[string]int32 {
		partitions := map[string]int32{}
		for _, m := range stored(t, b, topic) {
			partitions[string(m.Key)] = m.Partition
		}
		equal(t, "keys in "+topic, len(partitions), 100)
		return partitions
	}
	equal(t, "each key's partition", placement(ours), placement(theirs))
}
