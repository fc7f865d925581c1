package launcher_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// catchUpRig has a set of two topics, of which the first holds a backlog an hour old.
type catchUpRig struct {
	*rig
	set, fresh, topics string
}

func newCatchUpRig(t *testing.T, partitions, backlog int) *catchUpRig {
	r := &catchUpRig{rig: newRig(t, partitions)}
	r.set, r.fresh = r.Name(t), r.in+"-b"
	r.topics = fmt.Sprintf("-TP %s %s -CU %s", r.fresh, r.in, r.set)
	r.CreateTopic(t, r.fresh, partitions)
	records := kafkatest.Records(r.in, slices.Repeat([]string{"old"}, backlog)...)
	for i, record := range records {
		record.Partition, record.Timestamp = int32(i%partitions), time.Now().Add(-time.Hour)
	}
	r.Produce(t, records...)
	return r
}

func (r *catchUpRig) watch(lag time.Duration, run mapFunc) launcher.Watch {
	w := r.rig.watch(r.topics, "", run)
	w.Workers, w.CommitInterval = 1, time.Millisecond
	w.CatchUp = launcher.CatchUp{Lag: lag, Checks: 2, Interval: 200 * time.Millisecond}
	return w
}

// producer returns a PUT under -CU, whose session lasts for the test.
func (r *catchUpRig) producer() func(values ...string) {
	session := adapter.New()
	r.t.Cleanup(func() { must(r.t, session.Close()) })
	return func(values ...string) {
		for _, value := range values {
			must(r.t, session.Put(r.expand("-SRV $SRV "+r.topics), []byte(value)))
		}
		must(r.t, session.Commit(kafkatest.Context(r.t)))
	}
}

// slowUntil is a map that takes its time until the gate opens.
func slowUntil(hurry gate, seen *journal) mapFunc {
	return func(ctx context.Context, e *launcher.Event) error {
		seen.add(value(e))
		select {
		case <-hurry:
		case <-time.After(20 * time.Millisecond):
		}
		return copyEvent(ctx, e)
	}
}

func TestCatchUpSwitchesProducersAndServesFreshMessagesFirst(t *testing.T) {
	const backlog, burst = 6000, 60
	r, seen, hurry := newCatchUpRig(t, 4, backlog), new(journal), make(gate)
	put := r.producer()
	put("before")
	equal(t, "the second topic before any switch", len(r.ReadAll(t, r.fresh)), 0)

	l := start(t, r.watch(time.Minute, slowUntil(hurry, seen)))
	status := l.await("the switch", func(s launcher.WatchStatus) bool { return s.CatchUp.Active == r.fresh })
	equal(t, "switches", status.CatchUp.Switches, 1)
	contains(t, string(r.ReadAll(t, r.set+".catchup")[0].Value), `"active":"`+r.fresh+`"`)
	probes := 0
	kafkatest.Eventually(t, "the running producer to follow", func() bool {
		probes++
		put("probe")
		return len(r.ReadAll(t, r.fresh)) > 0
	})

	must(t, l.Pause(""))
	put(slices.Repeat([]string{"fresh"}, burst)...)
	l.await("the fresh messages to be read", func(s launcher.WatchStatus) bool {
		return !slices.ContainsFunc(s.Partitions, func(p launcher.PartitionStatus) bool { return p.Topic == r.fresh && p.LagSeconds == 0 })
	})
	before := len(seen.all())
	must(t, l.Resume(""))
	seen.await(t, before+burst)
	// In plain turns, the backlog's partitions would get half of these runs.
	if old := strings.Count(strings.Join(seen.all()[before:before+burst], " "), "old"); old < 1 || old > burst/4 {
		t.Errorf("the backlog got %d of %d runs, want a small share", old, burst)
	}

	close(hurry)
	total := backlog + 1 + probes + burst
	status = l.awaitMessages(total)
	equal(t, "outputs", len(r.values(r.out)), total)
	equal(t, "backlog", status.CatchUp.Backlog, 0)
}

func TestCatchUpOutlivesTheLeaderThatSwitched(t *testing.T) {
	const backlog = 6000
	r, seen, hurry := newCatchUpRig(t, 2, backlog), new(journal), make(gate)
	leader := start(t, r.watch(time.Minute, slowUntil(hurry, seen)))
	leader.awaitPartitions(4)
	follower := start(t, r.watch(time.Minute, slowUntil(hurry, seen)))
	follower.awaitPartitions(2)
	follower.await("the switch", func(s launcher.WatchStatus) bool { return s.CatchUp.Active == r.fresh })
	leader.Abort()
	follower.awaitPartitions(4)

	r.producer()("fresh")
	kafkatest.Eventually(t, "the fresh message", func() bool { return slices.Contains(seen.all(), "fresh") })
	if runs := len(seen.all()); runs >= backlog {
		t.Errorf("the fresh message waited for %d runs", runs)
	}
	close(hurry)
	r.awaitDrained()
	equal(t, "records in the control topic", len(r.ReadAll(t, r.set+".catchup")), 1)
}

func TestCatchUpLeavesProducersAloneWhileTheLagIsSmall(t *testing.T) {
	r, seen, hurry := newCatchUpRig(t, 1, 6000), new(journal), make(gate)
	l := start(t, r.watch(2*time.Hour, slowUntil(hurry, seen)))
	l.await("enough checks", func(s launcher.WatchStatus) bool { return s.CatchUp.GainingChecks == 2 })
	close(hurry)
	r.awaitDrained()
	equal(t, "records in the control topic", len(r.ReadAll(t, r.set+".catchup")), 0)
}

func TestCatchUpDoesNotSwitchUnlessTheWatchIsGaining(t *testing.T) {
	r := newCatchUpRig(t, 1, 10)
	stuck := r.watch(time.Minute, func(ctx context.Context, _ *launcher.Event) error { return make(gate).pass(ctx) })
	// A second set that does switch shows that there has been time for the checks.
	other := &catchUpRig{rig: rigOn(t, r.Broker, 1), set: r.Name(t)}
	other.fresh = other.in + "-b"
	other.topics = fmt.Sprintf("-TP %s %s -CU %s", other.in, other.fresh, other.set)
	r.CreateTopic(t, other.fresh, 1)
	other.put(0, slices.Repeat([]string{"old"}, 6000)...)

	l := start(t, stuck)
	l.awaitPartitions(2)
	start(t, other.watch(time.Second, slowUntil(make(gate), new(journal)))).
		await("the other set's switch", func(s launcher.WatchStatus) bool { return s.CatchUp.Switches == 1 })
	status := l.Status().Watches[0].CatchUp
	equal(t, "the stuck watch's active topic and checks", fmt.Sprint(status.Active, status.GainingChecks), fmt.Sprint(r.in, 0))
}
