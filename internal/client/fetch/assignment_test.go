package fetch_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func TestPartitionsAreAddedToAnEmptyFetcher(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Shared(t), 1)
	r.write(0, "a", "b")
	r.start()
	r.Add(r.at(1, 0), nil, r.config.TopicIDs)
	r.expect("b")

	r.topic = r.broker.Topic(t, 1)
	r.write(0, "of another topic")
	r.Add(r.at(0, 0), nil, r.topicIDs(r.topic))
	r.expect("of another topic")
}

func TestRemovedPartitionFreesItsReadAhead(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Shared(t), 2)
	r.config.ReadAhead = 1
	r.write(0, "removed")
	r.start(0, 1)
	r.awaitEnd(0, 1)
	r.write(1, "kept")
	r.Remove([]cluster.Partition{r.partition(0)})
	r.expect("kept")
	if ends := r.Ends(); len(ends) != 1 || ends[r.partition(1)] != 1 {
		t.Errorf("the ends are %v, want only partition 1 at 1", ends)
	}
}

func TestPartitionThatIsAddedAgainIgnoresOlderReplies(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	r := newRig(t, broker, 2)
	r.write(0, "a")
	r.write(0, "b")
	held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Reply: faultproxy.Hold})
	r.Fetcher = fetch.Start(r.cluster, r.config, cluster.Offsets{r.partition(0): {Offset: 1}, r.partition(1): {}}, nil)
	defer r.Close()
	kafkatest.Await(t, "a reply", held.Hit())
	r.Pause(r.partition(0))
	r.Remove([]cluster.Partition{r.partition(0)})
	r.Add(r.at(0, 0), nil, r.config.TopicIDs)
	held.Remove()
	r.expect("a", "b")
	r.write(0, "c")
	r.expect("c")
}

func TestAddedPartitionDoesNotWaitForALongPoll(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	r := newRig(t, broker, 2)
	r.config.MaxWait = time.Hour
	r.write(1, "added")
	polling := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch)})
	r.start(0)
	kafkatest.Await(t, "a fetch", polling.Hit())
	r.Add(r.at(0, 1), nil, r.config.TopicIDs)
	r.expect("added")
	if err := r.Trouble(); err != nil {
		t.Errorf("the abandoned request left trouble: %v", err)
	}
	r.write(0, "kept")
	r.expect("kept")
}
