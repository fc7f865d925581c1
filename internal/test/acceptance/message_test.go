package acceptance

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// message is a Kafka message as these tests compare it: nil is null, and differs from empty.
// They read and write the product's formats with code of their own, so that it cannot agree with itself.
type message struct {
	Topic      string
	Partition  int32
	Offset     int64
	Timestamp  int64
	Key, Value []byte
	Headers    []kgo.RecordHeader
}

// stored returns a topic's committed messages, as kgo reads them.
func stored(t *testing.T, b *kafkatest.Broker, topic string) []message {
	t.Helper()
	return fromRecords(b.ReadAll(t, topic))
}

func fromRecords(records []*kgo.Record) (messages []message) {
	for _, r := range records {
		m := message{r.Topic, r.Partition, r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value, nil}
		m.Headers = append(m.Headers, r.Headers...)
		messages = append(messages, m)
	}
	return messages
}

// jsonPair is the key and value of a message or of a header, in the json format.
type jsonPair struct {
	Key         *string `json:"key"`
	Value       *string `json:"value"`
	KeyBase64   []byte  `json:"key_base64"`
	ValueBase64 []byte  `json:"value_base64"`
}

func textOr(text *string, data []byte) []byte {
	if text != nil {
		return []byte(*text)
	}
	return data
}

func parseJSON(t *testing.T, output string) (messages []message) {
	t.Helper()
	for line := range strings.Lines(output) {
		var j struct {
			jsonPair
			Topic             string
			Partition         int32
			Offset, Timestamp int64
			Headers           []jsonPair
		}
		if err := json.Unmarshal([]byte(line), &j); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		m := message{j.Topic, j.Partition, j.Offset, j.Timestamp, textOr(j.Key, j.KeyBase64), textOr(j.Value, j.ValueBase64), nil}
		for _, h := range j.Headers {
			m.Headers = append(m.Headers, kgo.RecordHeader{Key: string(textOr(h.Key, h.KeyBase64)), Value: textOr(h.Value, h.ValueBase64)})
		}
		messages = append(messages, m)
	}
	return messages
}

// frames lays messages out as -HDR does without -NULLS.
func frames(version int, messages ...message) string {
	i32, i64 := binary.BigEndian.AppendUint32, binary.BigEndian.AppendUint64
	sized := func(to, data []byte) []byte { return append(i32(to, uint32(len(data))), data...) }
	var out []byte
	for _, m := range messages {
		head := sized(i32(nil, uint32(version)), m.Key)
		if version >= 2 {
			head = i32(sized(head, []byte(m.Topic)), uint32(m.Partition))
			head = i64(i64(head, uint64(m.Offset)), uint64(m.Timestamp))
		}
		if version == 3 {
			var section []byte
			for _, h := range m.Headers {
				section = sized(sized(section, []byte(h.Key)), h.Value)
			}
			head = sized(head, section)
		}
		out = sized(out, head)
		if m.Value == nil {
			out = append(out, 0xff, 0xff, 0xff, 0xff)
		} else {
			out = sized(out, m.Value)
		}
	}
	return string(out)
}

// byPartition groups messages by partition, and keeps their order within each.
func byPartition(messages []message) []message {
	slices.SortStableFunc(messages, func(a, b message) int { return cmp.Compare(a.Partition, b.Partition) })
	return messages
}

func values(messages []message) (all []string) {
	for _, m := range messages {
		all = append(all, string(m.Value))
	}
	return all
}

// numbered returns values that sort in the order of their numbers.
func numbered(from, count int) (all []string) {
	for n := range count {
		all = append(all, fmt.Sprintf("order-%07d", from+n))
	}
	return all
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) { // far quicker than Diff on megabytes
		t.Fatalf("%s (-want +got):\n%.3000s", what, gocmp.Diff(want, got))
	}
}

// sameMessages is equal for long logs: it shows only where they part.
func sameMessages(t *testing.T, what string, got, want []message) {
	t.Helper()
	n := 0
	for n < min(len(got), len(want)) && reflect.DeepEqual(got[n], want[n]) {
		n++
	}
	what = fmt.Sprintf("%s: message %d of %d (want %d)", what, n+1, len(got), len(want))
	if n < max(len(got), len(want)) {
		equal(t, what, got[n:min(n+1, len(got))], want[n:min(n+1, len(want))])
	}
}

// onceInOrder checks that messages hold each of the ascending values once, and ascend within each partition.
func onceInOrder(t *testing.T, what string, messages []message, want []string) {
	t.Helper()
	last, seen := map[int32]string{}, map[string]bool{}
	for _, m := range messages {
		value := string(m.Value)
		if seen[value] {
			t.Fatalf("%s: %.40s is doubled, at partition %d offset %d", what, value, m.Partition, m.Offset)
		}
		if value < last[m.Partition] {
			t.Fatalf("%s: %.40s follows %.40s in partition %d", what, value, last[m.Partition], m.Partition)
		}
		last[m.Partition], seen[value] = value, true
	}
	for _, value := range want {
		if !seen[value] {
			t.Fatalf("%s: %.40s is lost; %d of %d are there", what, value, len(messages), len(want))
		}
	}
	equal(t, what+": count", len(messages), len(want))
}

func sorted(values []string) []string { return slices.Sorted(slices.Values(values)) }
