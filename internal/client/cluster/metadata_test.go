package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
)

// wantAlways asks often enough for every broker to have answered twice.
func wantAlways(t *testing.T, c *cluster.Cluster, id byte, epochs ...int32) {
	t.Helper()
	for range 6 {
		c.Forget("orders")
		topic := orders(t, c)
		var got []int32
		for _, partition := range topic.Partitions {
			got = append(got, partition.Epoch)
		}
		if topic.ID != (cluster.TopicID{id}) || !slices.Equal(got, epochs) {
			t.Fatalf("got id %d with epochs %v, want id %d with %v", topic.ID[0], got, id, epochs)
		}
	}
}

func TestAStaleBrokerIsNotTheOnlyOneAsked(t *testing.T) {
	t.Parallel()
	brokers := stubs(t, 3)
	tell(brokers, 1, 4)
	c := connect(t, brokers[0].addr())
	orders(t, c)
	tell(brokers[1:], 1, 5, 0)
	orders(t, c)
	wantAlways(t, c, 1, 5, 0)
}

func TestEachPartitionKeepsItsNewestEpoch(t *testing.T) {
	t.Parallel()
	brokers := stubs(t, 1)
	tell(brokers, 1, 5, 2)
	c := connect(t, brokers[0].addr())
	orders(t, c)
	tell(brokers, 1, 4, 3)
	wantAlways(t, c, 1, 5, 3)
}

func TestATopicCreatedAnewReplacesTheOldOneForGood(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		brokers, stale int
		fenced         bool
	}{
		"one broker":           {brokers: 1},
		"one of three stale":   {brokers: 3, stale: 1},
		"one of two is fenced": {brokers: 2, stale: 1, fenced: true},
	} {
		t.Run(name, func(t *testing.T) {
			brokers := stubs(t, test.brokers)
			tell(brokers, 1, 7, 7)
			c := connect(t, brokers[0].addr())
			orders(t, c)
			fresh := brokers[test.stale:]
			tell(fresh, 2, 0)
			if test.fenced {
				fresh[0].change(func() { fresh[0].brokers = fresh })
			}
			orders(t, c)
			wantAlways(t, c, 2, 0)
			if err := c.ConfirmLeader(t.Context(), cluster.Partition{Topic: "orders"}, 7); err != nil {
				t.Fatal(err)
			}
			wantAlways(t, c, 2, 0)
		})
	}
}

func TestATopicIsMissingOnlyWhenMostBrokersSaySo(t *testing.T) {
	t.Parallel()
	brokers := stubs(t, 3)
	tell(brokers, 1, 0)
	c := connect(t, brokers[0].addr())
	orders(t, c)
	tell(brokers[:1], 0)
	wantAlways(t, c, 1, 0)
	tell(brokers, 0)
	if topic := orders(t, c); !topic.Missing() {
		t.Errorf("got %+v, want it missing", topic)
	}
}

func TestWithoutTopicIDsALowerEpochIsBelieved(t *testing.T) {
	t.Parallel()
	brokers := stubs(t, 1)
	brokers[0].change(func() { brokers[0].raw = map[kmsg.Key][]byte{kmsg.ApiVersions: versions(9)} })
	tell(brokers, 1, 7)
	c := connect(t, brokers[0].addr())
	wantAlways(t, c, 0, 7)
	tell(brokers, 2, 0)
	wantAlways(t, c, 0, 0)
}

func TestATopicIDPrintsAsKafkaPrintsIt(t *testing.T) {
	t.Parallel()
	if got, want := (cluster.TopicID{0xfb, 0xf0, 15: 1}).String(), "-_AAAAAAAAAAAAAAAAAAAQ"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATopicLeftOutOfAReplyIsMissing(t *testing.T) {
	t.Parallel()
	if topic := orders(t, connect(t, stubs(t, 1)[0].addr())); !topic.Missing() {
		t.Errorf("got %+v, want it missing", topic)
	}
}

func TestANegativePartitionHasNoLeader(t *testing.T) {
	t.Parallel()
	if _, err := (cluster.Topic{Partitions: make([]cluster.PartitionInfo, 1)}).Leader(-1); err == nil {
		t.Error("got a leader")
	}
}

func TestAReplyThatClaimsBillionsIsAnError(t *testing.T) {
	t.Parallel()
	billions := []byte{0, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff} // no throttling, then the count
	for _, key := range []kmsg.Key{kmsg.Metadata, kmsg.CreateTopics} {
		broker := stubs(t, 1)[0]
		broker.change(func() { broker.raw = map[kmsg.Key][]byte{kmsg.ApiVersions: versions(8), key: billions} })
		_, err := connect(t, broker.addr()).Admin().CreateTopics(t.Context(), &kafka.CreateTopicsRequest{})
		if want := "unreadable " + key.Name() + " reply"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
