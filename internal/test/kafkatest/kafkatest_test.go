package kafkatest_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

func TestReadTellsCommittedFromTheRest(t *testing.T) {
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 2)
	b.Begin(t, kafkatest.Records(topic, "committed")...).Commit(t)
	b.Begin(t, kafkatest.Records(topic, "aborted")...).Abort(t)
	b.Begin(t, kafkatest.Records(topic, "open")...)

	for _, c := range []struct {
		reading kafkatest.Reading
		want    []string
	}{
		{kafkatest.Reading{}, []string{"committed"}},
		{kafkatest.Reading{Uncommitted: true}, []string{"committed", "aborted", "open"}},
		{kafkatest.Reading{Uncommitted: true, From: map[int32]int64{0: 1}}, []string{"aborted", "open"}},
	} {
		if got := kafkatest.Values(b.Read(t, topic, c.reading)); !slices.Equal(got, c.want) {
			t.Errorf("%+v gave %q, want %q", c.reading, got, c.want)
		}
	}
}

func TestAGroupsMembersAndOffsetsAreSeen(t *testing.T) {
	b := kafkatest.Shared(t)
	topic, group := b.Topic(t, 1), b.Name(t)
	if members, offsets := b.Members(t, group), b.Committed(t, group, topic); members != 0 || len(offsets) != 0 {
		t.Fatalf("a new group has %d members and the offsets %v", members, offsets)
	}
	b.Produce(t, kafkatest.Records(topic, "a")...)
	member := b.Client(t, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic))
	if err := member.CommitRecords(t.Context(), member.PollFetches(kafkatest.Context(t)).Records()...); err != nil {
		t.Fatal(err)
	}
	if members, offsets := b.Members(t, group), b.Committed(t, group, topic); members != 1 || offsets[0] != 1 {
		t.Errorf("the group has %d members and the offsets %v", members, offsets)
	}
}
