package launcher_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

func TestAnOffsetFileKeepsThePlaceAndAdmitsOneLauncher(t *testing.T) {
	r := newRig(t, 2)
	path := filepath.Join(t.TempDir(), "offsets.json")
	member := func() *running {
		w := r.watch("", "", copyEvent)
		w.OffsetFile = path
		return start(t, w)
	}
	r.fill(0, 10, 2, 2)
	first := member()
	first.awaitMessages(10)
	contains(t, fault.Describe(member().wait()), "is in use")
	first.stop()

	r.fill(10, 10, 2, 2)
	second := member()
	second.awaitMessages(10)
	second.stop()
	r.checkExactlyOnce(20)
	equal(t, "offsets in Kafka", len(r.Committed(t, r.group, r.in)), 0)

	r.in = r.failed
	stranger := member()
	stranger.awaitPartitions(1)
	contains(t, stranger.log.String(), "has a topic that this watch does not read")
}

// failingStore is a user's store, whose errors are plain ones.
type failingStore struct {
	adapter.OffsetStore
	down atomic.Bool
}

func (s *failingStore) Load(ctx context.Context, partitions []adapter.Partition) (adapter.Offsets, error) {
	if s.down.Load() {
		return nil, errors.New("cannot load")
	}
	return s.OffsetStore.Load(ctx, partitions)
}

func (s *failingStore) Save(ctx context.Context, offsets adapter.Offsets) error {
	if s.down.Load() {
		return errors.New("the disk is full")
	}
	return s.OffsetStore.Save(ctx, offsets)
}

func TestAStoreThatFailsIsAnOutageAndRepeatsNothing(t *testing.T) {
	r := newRig(t, 1)
	inKafka, err := adapter.OpenKafkaStore(r.input(""))
	must(t, err)
	t.Cleanup(func() { must(t, inKafka.Close()) })
	store := &failingStore{OffsetStore: inKafka}
	store.down.Store(true)
	w := r.watch("-ETP $FAILED", "", copyEvent)
	w.Offsets = store
	l := start(t, w)
	contains(t, l.awaitState(launcher.StateOutage).Reason, "cannot load")
	store.down.Store(false)
	l.awaitPartitions(1)

	store.down.Store(true)
	r.fill(0, 5, 1, 1)
	contains(t, l.awaitState(launcher.StateOutage).Reason, "the disk is full")
	store.down.Store(false)
	r.awaitCommitted(0, 5)
	r.checkExactlyOnce(5)
}

func TestAKafkaStoreKeepsTheWayToAWatchsFiles(t *testing.T) {
	r := newRig(t, 1)
	store, err := adapter.OpenKafkaStore(r.input(""))
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	p := adapter.Partition{Topic: r.in}
	must(t, store.Save(t.Context(), adapter.Offsets{p: {Epoch: -1, Files: "trail"}}))
	loaded, err := store.Load(t.Context(), []adapter.Partition{p})
	must(t, err)
	equal(t, "files", loaded[p].Files, "trail")
}
