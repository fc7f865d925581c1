package launcher_test

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// recreate deletes the input topic, and makes a new one of that name.
func (r *rig) recreate() {
	r.DeleteTopic(r.t, r.in)
	r.CreateTopic(r.t, r.in, 1)
}

// plainStore is a user's own store.
type plainStore struct {
	sync.Mutex
	offsets  adapter.Offsets
	dropsIDs bool
}

func (s *plainStore) Load(context.Context, []adapter.Partition) (adapter.Offsets, error) {
	s.Lock()
	defer s.Unlock()
	return maps.Clone(s.offsets), nil
}

func (s *plainStore) Save(_ context.Context, offsets adapter.Offsets) error {
	s.Lock()
	defer s.Unlock()
	for p, position := range offsets {
		if s.dropsIDs {
			position.TopicID = ""
		}
		s.offsets[p] = position
	}
	return nil
}

func TestATopicThatIsCreatedAgainIsReadFromItsBeginning(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	for _, offsets := range []string{"group", "transaction", "named", "file", "file, between runs", "own store", "own store, between runs", "store without ids"} {
		t.Run(offsets, func(t *testing.T) {
			r := newRig(t, 2)
			path := filepath.Join(t.TempDir(), "offsets.json")
			store := &plainStore{offsets: adapter.Offsets{}, dropsIDs: offsets == "store without ids"}
			watch := func() launcher.Watch {
				w := r.watch(map[string]string{"named": "-TP $IN:0 $IN:1"}[offsets]+" -AOR latest", map[string]string{"transaction": "-TID $GROUP"}[offsets], copyEvent)
				if strings.HasPrefix(offsets, "file") {
					w.OffsetFile = path
				} else if strings.Contains(offsets, "store") {
					w.Offsets = store
				}
				return w
			}
			l := start(t, watch())
			l.awaitPartitions(2)
			r.fill(0, 20, 2, 2)
			l.awaitMessages(20)
			earlier := 20
			if strings.HasSuffix(offsets, "between runs") {
				l.stop()
			}
			r.recreate()
			r.fill(20, 30, 1, 2)
			if strings.HasSuffix(offsets, "between runs") {
				l, earlier = start(t, watch()), 0
			}
			l.awaitMessages(earlier + 30)
			r.checkExactlyOnce(50)
			contains(t, l.log.String(), "deleted and created again")
		})
	}
}

func TestATopicThatIsCreatedAgainStopsAWatchUnderAORNone(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	r := newRig(t, 1)
	r.fill(0, 5, 1, 1)
	first := start(t, r.watch("", "", copyEvent))
	first.awaitMessages(5)
	first.stop()
	l := start(t, r.watch("-AOR none", "", copyEvent))
	l.awaitPartitions(1)
	r.recreate()
	r.fill(5, 10, 1, 1)
	contains(t, l.wait().Error(), "deleted and created again, and -AOR is none")
	r.checkExactlyOnce(5)
}

func TestASessionNoticesATopicThatIsCreatedAgain(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	r := newRig(t, 1)
	session := adapter.New()
	defer session.Close()
	get := func() int {
		messages, err := session.GetMessages(kafkatest.Context(t), r.expand("-SRV $SRV -TP $IN:* -GID $GROUP -QTY S -LSN 0"))
		must(t, errors.Join(err, session.Commit(kafkatest.Context(t))))
		return len(messages)
	}
	r.fill(0, 10, 1, 1)
	equal(t, "the old topic's messages", get(), 10)
	r.recreate()
	r.fill(0, 15, 1, 1)
	equal(t, "the new topic's messages", get(), 15)
}

// A broker expires an offset by the time of its last commit, so the commits are what these tests count.
func commitsOf(proxy *kafkatest.Proxy) *faultproxy.Fault {
	return proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit, kmsg.TxnOffsetCommit), Times: faultproxy.Always})
}

func TestAQuietWatchStoresTheOffsetsOfNamedPartitionsAgain(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r, proxy := newProxiedRig(t, 1)
		r.fill(0, 3, 1, 1)
		l := start(t, r.watch("-TP $IN:0 -AP metadata.max.age.ms=1000", output, copyEvent))
		l.awaitMessages(3)
		commits := commitsOf(proxy)
		kafkatest.Eventually(t, "two more commits", func() bool { return commits.Hits() >= 2 })
		r.awaitCommitted(0, 3)
		r.fill(3, 3, 1, 1)
		l.awaitMessages(6)
		l.stop()
		r.awaitCommitted(0, 6)
		r.checkExactlyOnce(6)
	})
}

func TestAQuietWatchStoresItsOffsetsAgainThroughAWrappedKafkaStore(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	inKafka, err := adapter.OpenKafkaStore(r.input(""))
	must(t, err)
	t.Cleanup(func() { must(t, inKafka.Close()) })
	r.fill(0, 3, 1, 1)
	w := r.watch("-AP metadata.max.age.ms=1000", "", copyEvent)
	w.Offsets = &failingStore{OffsetStore: inKafka}
	start(t, w)
	r.awaitCommitted(0, 3)
	commits := commitsOf(proxy)
	kafkatest.Eventually(t, "another commit", func() bool { return commits.Hits() >= 1 })
	r.awaitCommitted(0, 3)
}

func TestAGetThatFindsNothingStoresItsOffsetsAgain(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	r.fill(0, 3, 1, 1)
	poll := func() {
		kafkatest.Output(t, kafkatest.Command(t, kafkatest.Binary(t), "get", "--format", "lines", r.expand("-SRV $SRV -TP $IN:* -GID $GROUP -QTY S -LSN 0")))
	}
	poll()
	commits := commitsOf(proxy)
	poll()
	equal(t, "commits", commits.Hits(), 1)
	r.awaitCommitted(0, 3)
}
