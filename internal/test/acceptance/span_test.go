package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// checkTails holds -TAIL against the end of what kgo reads, in a topic of one partition.
func checkTails(t *testing.T, b *kafkatest.Broker, topic, commands string, counts ...int) {
	t.Helper()
	all := fromRecords(b.ReadAll(t, topic))
	for _, n := range counts {
		tail := fmt.Sprintf("-TP %s -TAIL %d%s", topic, n, commands)
		sameMessages(t, tail, get(t, b, tail), all[max(len(all)-n, 0):])
	}
}

func TestTailCountsNoMarkerAndNoAbortedMessage(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	b.Produce(t, kafkatest.Records(topic, numbered(0, 50)...)...)
	aborted := b.Begin(t, kafkatest.Records(topic, numbered(1000, 300)...)...)
	b.Begin(t, kafkatest.Records(topic, "a", "b")...).Commit(t)
	aborted.Abort(t)
	b.Begin(t, kafkatest.Records(topic, "c")...).Commit(t)
	b.Begin(t, kafkatest.Records(topic, numbered(2000, 100)...)...).Abort(t)
	b.Settle(t)
	checkTails(t, b, topic, "", 1, 3, 4, 53, 54, 1<<63-1)
	checkTails(t, b, topic, " -FMAB 1", 2, 10)

	b.Begin(t, kafkatest.Records(topic, "open")...)
	equal(t, "before an open transaction", values(get(t, b, "-TP "+topic+" -TAIL 1")), []string{"c"})
	equal(t, "uncommitted", values(get(t, b, "-TP "+topic+" -TAIL 1 -IL read_uncommitted")), []string{"open"})
}

func TestTailCountsNoCompactedMessage(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1, compactable...)
	churn := slices.Repeat([]string{"churn"}, 1000)
	var records []*kgo.Record
	for _, key := range slices.Concat([]string{"first", "second"}, churn, []string{"middle"}, churn) {
		records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(key)})
	}
	b.Produce(t, records...)
	compact(t, b, topic)
	checkTails(t, b, topic, "", 1, 3, 4, 5, 6, 7)
}

func TestTailReadsEachPartitionAndCommitsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic, group := b.Topic(t, 3), b.Name(t)
	b.Produce(t, kafkatest.Records(topic, numbered(0, 100)...)...)
	b.Produce(t, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("lone")})
	commands := fmt.Sprintf("-TP %s -GID %s -TAIL 2", topic, group)
	want := slices.Sorted(slices.Values(append(numbered(98, 2), "lone")))

	equal(t, "a look", slices.Sorted(slices.Values(values(get(t, b, commands)))), want)
	equal(t, "its offsets", len(b.Committed(t, group, topic)), 0)
	equal(t, "with -OCS", slices.Sorted(slices.Values(values(get(t, b, commands+" -OCS manual")))), want)
	equal(t, "its offsets", b.Committed(t, group, topic)[0], 100)

	follower := start(t, b, "get", "lines", "-TP "+topic+":1 -TAIL 1 -LSN S -QTY 2")
	follower.awaitLines(1)
	b.Produce(t, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("new")})
	equal(t, "with -LSN", follower.succeeds(), "lone\nnew\n")

	start(t, b, "get", "lines", commands+" -FROM 1h").fails(56, "-FROM", "-TAIL", "keep one")
	start(t, b, "get", "lines", "-TP "+topic+" -TAIL 0").fails(56, "from 1 up")
}

func TestUntilStopsBeforeTheFirstLateMessage(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic, group := b.Topic(t, 2, "retention.ms=-1"), b.Name(t)
	midnight := time.Date(2020, 3, 2, 0, 0, 0, 0, time.UTC)
	at := func(partition int32, value string, after time.Duration) *kgo.Record {
		return &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value), Timestamp: midnight.Add(after)}
	}
	// The markers have today's time, and stop nothing. Nor does an aborted message.
	b.Begin(t, at(0, "a", -25*time.Hour)).Commit(t)
	b.Begin(t, at(0, "aborted", time.Hour)).Abort(t)
	b.Produce(t, at(0, "b", -time.Millisecond), at(0, "c", 0), at(0, "d", -time.Hour), at(1, "e", -time.Hour))
	b.Settle(t)
	read := func(commands string) []string {
		return slices.Sorted(slices.Values(values(get(t, b, "-TP "+topic+" "+commands))))
	}

	equal(t, "a date", read("-UNTIL 2020-03-02 -GID "+group), []string{"a", "b", "e"})
	equal(t, "its offsets", len(b.Committed(t, group, topic)), 0)
	equal(t, "one day", read("-FROM 2020-03-01 -UNTIL 2020-03-02"), []string{"b", "e"})
	equal(t, "an age", read("-UNTIL 1h"), []string{"a", "b", "c", "d", "e"})
	equal(t, "logical messages", read("-UNTIL 2020-03-02 -LMC 10"), []string{"a", "b", "e"})
	equal(t, "with -OCS", read("-UNTIL 2020-03-02T01:00:00+01:00 -OCS manual -GID "+group), []string{"a", "b", "e"})
	equal(t, "what that left", read("-QTY S -LSN 0 -GID "+group), []string{"c", "d"})

	waiting := start(t, b, "get", "lines", "-TP "+topic+" -UNTIL 2020-03-02 -LSN S")
	waiting.awaitLines(3)
	b.Produce(t, at(1, "f", -time.Minute), at(1, "g", time.Minute))
	equal(t, "with -LSN", len(waiting.succeeds()), len("a\nb\ne\nf\n"))

	backwards := start(t, b, "get", "lines", "-TP "+topic+":1 -FROM 2020-03-02 -UNTIL 2020-03-02")
	equal(t, "no span", backwards.succeeds(), "")
	backwards.said("no message lies between")
	start(t, b, "watch", "lines", "-TP "+topic+" -GID "+group+" -UNTIL 1h").fails(56, "cannot take -UNTIL")
}
