package acceptance

import (
	"fmt"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestGetGivesOnlyCommittedMessagesAndNeverAMarker(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	b.Begin(t, kafkatest.Records(topic, "A")...).Commit(t)
	b.Begin(t, kafkatest.Records(topic, "B")...).Abort(t)
	b.Begin(t, kafkatest.Records(topic, "C")...).Commit(t)
	b.Begin(t, kafkatest.Records(topic, "D")...)

	for isolation, want := range map[string][]string{
		"":                      {"A", "C"},
		" -IL read_committed":   {"A", "C"},
		" -IL read_uncommitted": {"A", "B", "C", "D"},
	} {
		equal(t, "GET"+isolation, values(get(t, b, "-TP "+topic+everything+isolation)), want)
	}
}

func TestGetStartingInsideAnAbortedTransactionDropsItsRest(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	aborted := b.Begin(t, kafkatest.Records(topic, "x", "y", "z")...)
	b.Produce(t, kafkatest.Records(topic, "plain")...)
	aborted.Abort(t)
	equal(t, "GET", values(get(t, b, "-TP "+topic+":0-1"+everything)), []string{"plain"})
}

func TestAWaitingGetSeesATransactionOnlyOnceItCommits(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	b.Produce(t, kafkatest.Records(topic, "before")...)
	first, second := b.Begin(t, kafkatest.Records(topic, "aborted")...), b.Begin(t, kafkatest.Records(topic, "committed")...)
	reader := start(t, b, "get", "lines", "-TP "+topic+" -AOR earliest -QTY 2")
	reader.awaitLines(1)
	second.Commit(t)
	first.Abort(t)
	equal(t, "GET", reader.succeeds(), "before\ncommitted\n")
}

func TestAGroupResumesInsideATransaction(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic, group := b.Topic(t, 1), b.Name(t)
	for n := range 10 {
		b.Begin(t, kafkatest.Records(topic, numbered(10*n, 10)...)...).Commit(t)
	}
	commands := fmt.Sprintf("-TP %s -GID %s -AOR earliest", topic, group)

	equal(t, "the first GET", values(get(t, b, commands+" -QTY 2")), numbered(0, 2))
	equal(t, "its offsets", b.Committed(t, group, topic), map[int32]int64{0: 2})
	equal(t, "the second GET", values(get(t, b, commands+everything)), numbered(2, 98))
	equal(t, "its offsets, past the last marker", b.Committed(t, group, topic), b.Ends(t, topic))
}

func TestGetEndsWhereTheLogEndsInNoMessage(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	for name, c := range map[string]struct {
		fill func(t *testing.T, topic string)
		want []string
	}{
		"empty": {func(*testing.T, string) {}, nil},
		"marker": {func(t *testing.T, topic string) {
			b.Begin(t, kafkatest.Records(topic, "A")...).Commit(t)
		}, []string{"A"}},
		"aborted batch": {func(t *testing.T, topic string) {
			b.Produce(t, kafkatest.Records(topic, "A")...)
			b.Begin(t, kafkatest.Records(topic, "B")...).Abort(t)
		}, []string{"A"}},
		"nothing but aborted": {func(t *testing.T, topic string) {
			b.Begin(t, kafkatest.Records(topic, "B")...).Abort(t)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			topic, group := b.Topic(t, 2), b.Name(t)
			c.fill(t, topic)
			equal(t, "GET", values(get(t, b, "-TP "+topic+everything)), c.want)
			equal(t, "GET in a group", values(get(t, b, "-TP "+topic+" -GID "+group+everything)), c.want)
			equal(t, "the group's offsets", b.Committed(t, group, topic), b.Ends(t, topic))
		})
	}
}
