package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

const cooperativeGroup = quickGroup + " partition.assignment.strategy=cooperative-sticky"

// eachIncremental runs a test under each protocol that lets a watch work on through a rebalance.
func eachIncremental(t *testing.T, test func(t *testing.T, input string)) {
	t.Parallel()
	t.Run("cooperative", func(t *testing.T) { test(t, cooperativeGroup) })
	t.Run("consumer", func(t *testing.T) {
		kafkatest.NeedConsumerProtocol(t)
		test(t, quickGroup+" group.protocol=consumer")
	})
}

// slowAt is a map that notes its runs, and holds one value back until the gate opens.
func slowAt(slow int, open gate, runs *journal) mapFunc {
	return func(ctx context.Context, e *launcher.Event) error {
		runs.add(value(e))
		if value(e) == fmt.Sprint(slow) {
			if err := open.pass(ctx); err != nil {
				return err
			}
		}
		return copyEvent(ctx, e)
	}
}

func (r *rig) awaitPartitionsAt(count int, offset int64) {
	r.t.Helper()
	kafkatest.Eventually(r.t, fmt.Sprint(count, " partitions at offset ", offset), func() bool {
		there := 0
		for _, committed := range r.Committed(r.t, r.group, r.in) {
			if committed == offset {
				there++
			}
		}
		return there >= count
	})
}

func TestASlowEventHoldsUpNoPartitionThatStays(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		t.Parallel()
		// The cooperative assignor keeps the first partitions and moves the last.
		for slow, output := range map[int]string{0: "-TID $GROUP", 1: "", 2: "", 3: "-TID $GROUP"} {
			t.Run(fmt.Sprint("in partition ", slow), func(t *testing.T) {
				r, open, runs := newRig(t, 4), make(gate), new(journal)
				first := start(t, r.watch(input, output, slowAt(slow, open, runs)))
				r.fill(0, 4, 4, 4)
				runs.await(t, 4)
				second := start(t, r.watch(input, output, slowAt(slow, open, runs)))
				first.await("a partition to leave", func(s launcher.WatchStatus) bool { return len(s.Partitions) < 4 })
				r.fill(4, 4, 4, 4)
				r.awaitPartitionsAt(2, 2)
				if input == cooperativeGroup { // where partitions leave one by one
					r.awaitPartitionsAt(3, 2)
				}

				close(open)
				first.awaitPartitions(2)
				second.awaitPartitions(2)
				r.awaitDrained()
				equal(t, "runs", len(runs.all()), 8)
				r.checkExactlyOnce(8)
			})
		}
	})
}

func TestACommitThatARebalanceOutrunsKeepsItsEvent(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		eachDelivery(t, func(t *testing.T, output string) {
			r, proxy := newProxiedRig(t, 1)
			runs := new(journal)
			first := start(t, r.watch(input, output, slowAt(-1, nil, runs)))
			first.awaitPartitions(1)
			commits := faultproxy.On(kmsg.OffsetCommit, kmsg.TxnOffsetCommit)
			held := proxy.Inject(faultproxy.Rule{Keys: commits, Request: faultproxy.Hold})
			all := proxy.Inject(faultproxy.Rule{Keys: commits, Times: faultproxy.Always})
			r.fill(0, 1, 1, 1)
			kafkatest.Await(t, "the commit", held.Hit())
			start(t, r.watch(input, output, slowAt(-1, nil, runs))).awaitPartitions(0)
			held.Remove()
			r.awaitDrained()
			if input == cooperativeGroup && all.Hits() < 2 { // the other protocol may accept an old epoch (KIP-1251)
				t.Error("the coordinator did not refuse the old generation")
			}
			equal(t, "runs", runs.all(), words("0"))
			equal(t, "changes to the first's partitions", first.awaitMessages(1).Counters.Rebalances, 0)
			r.checkExactlyOnce(1)
		})
	})
}

func TestKeysStayInOrderWhilePartitionsComeAndGo(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		eachDelivery(t, func(t *testing.T, output string) {
			const partitions, keys, batch = 6, 18, 180
			r, written := newRig(t, partitions), 0
			member := func() *running {
				w := r.watch(input, output, func(ctx context.Context, e *launcher.Event) error {
					time.Sleep(time.Duration(number(e.Messages[0].Value)%7) * 3 * time.Millisecond)
					return copyEvent(ctx, e)
				})
				w.Order = launcher.ByKey
				return start(t, w)
			}
			step := func(members ...*running) {
				r.fill(written, batch, partitions, keys)
				written += batch
				for _, l := range members {
					l.awaitPartitions(partitions / len(members))
				}
			}
			a := member()
			step(a)
			b := member()
			step(a, b)
			c := member()
			step(a, b, c)
			a.stop()
			step(b, c)
			c.stop()
			step(b)
			r.awaitDrained()
			r.checkExactlyOnce(written)
		})
	})
}

func TestAPartitionThatCannotStartYetHoldsUpNoOther(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		r, proxy := newProxiedRig(t, 2)
		first, second := start(t, r.watch(input, "", copyEvent)), start(t, r.watch(input, "", copyEvent))
		second.awaitPartitions(1)
		staying := first.awaitPartitions(1).Partitions[0].Partition
		// This is how long the coordinator takes while a dead member's transaction holds the offset.
		loading := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetFetch), Request: faultproxy.Hold, When: func(request kmsg.Request) bool {
			return request.(*kmsg.OffsetFetchRequest).RequireStable
		}})
		second.stop()
		kafkatest.Await(t, "the offset to be asked for", loading.Hit())
		r.fill(0, 2, 2, 2)
		r.awaitCommitted(staying, 1)
		loading.Remove()
		r.awaitDrained()
		r.checkExactlyOnce(2)
	})
}

func TestPartitionsAreAddedBesideASlowEvent(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		r, open, runs := newRig(t, 1), make(gate), new(journal)
		l := start(t, r.watch("-AOR latest "+input, "-TID $GROUP", slowAt(0, open, runs)))
		l.awaitPartitions(1)
		r.fill(0, 1, 1, 1)
		runs.await(t, 1)
		r.GrowTopic(t, r.in, 3)
		r.fill(1, 2, 3, 3)
		r.awaitPartitionsAt(2, 1)
		close(open)
		r.awaitDrained()
		equal(t, "runs", len(runs.all()), 3)
		r.checkExactlyOnce(3)
	})
}

func TestAFullAndBlockedPartitionIsReadAfreshWhenItComesBack(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		const count = 60 // of 900 kB, which is more than the engine holds
		r := newRig(t, 2)
		var mended atomic.Bool
		watch := func() launcher.Watch {
			return r.watch(input, "", func(context.Context, *launcher.Event) error {
				if !mended.Load() {
					return errors.New("not yet")
				}
				return nil
			})
		}
		for partition := range int32(2) {
			r.put(partition, slices.Repeat([]string{strings.Repeat("x", 900_000)}, count/2)...)
		}
		first := start(t, watch())
		first.awaitState(launcher.StateBlocked)
		second := start(t, watch())
		second.await("a blocked partition", func(s launcher.WatchStatus) bool { return len(s.Partitions) == 1 && s.State == launcher.StateBlocked })
		second.stop()
		mended.Store(true)
		r.awaitDrained()
		equal(t, "messages", first.awaitMessages(count).Counters.Messages, count)
	})
}

func TestAnEventThatNeverEndsDoesNotKeepItsPartition(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		r := newRig(t, 2)
		r.fill(0, 2, 2, 2)
		var hung atomic.Int32
		watch := func() launcher.Watch {
			return r.watch(input+" max.poll.interval.ms=2000", "-TID $GROUP", func(ctx context.Context, e *launcher.Event) error {
				err := copyEvent(ctx, e)
				if hung.Add(1) <= 2 {
					<-ctx.Done()
				}
				return err
			})
		}
		start(t, watch())
		kafkatest.Eventually(t, "both events to hang", func() bool { return hung.Load() == 2 })
		start(t, watch()).awaitPartitions(1)
		r.awaitDrained()
		r.checkExactlyOnce(2)
	})
}

// fileWatch writes each message as a line of a file in dir.
func (r *rig) fileWatch(dir, input, roll string) launcher.Watch {
	path := filepath.Join(dir, ".map.yaml")
	text := `{inputs: [{name: order, format: text, kafka: "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest ` + input + `"}],
 outputs: [{format: text, file: "` + filepath.Join(dir, "out.txt") + `", ` + roll + `, rule: 'order.value + "\n"'}]}`
	must(r.t, os.WriteFile(path, []byte(r.expand(text)), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(r.t, err)
	return launcher.Watch{Name: "test", Map: m}
}

func checkLinesOnce(t *testing.T, dir string, count int) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "out*"))
	must(t, err)
	var got, want []int
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		for _, line := range words(string(data)) {
			got = append(got, number([]byte(line)))
		}
	}
	for n := range count {
		want = append(want, n)
	}
	equal(t, "the lines", slices.Sorted(slices.Values(got)), want)
}

func TestRolledFilesHoldEachMessageOnceWhilePartitionsComeAndGo(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		r, dir := newRig(t, 4), t.TempDir()
		first := start(t, r.fileWatch(dir, input, "roll: {records: 7}"))
		r.fill(0, 20, 4, 4)
		first.awaitMessages(20)
		second := start(t, r.fileWatch(dir, input, "roll: {records: 7}"))
		r.fill(20, 20, 4, 4)
		second.awaitPartitions(2)
		r.fill(40, 20, 4, 4)
		second.stop()
		first.awaitPartitions(4)
		r.fill(60, 20, 4, 4)
		r.awaitDrained()
		first.stop()
		if log := first.log.String(); strings.Contains(log, "level=WARN") {
			t.Errorf("the first launcher's log:\n%s", log)
		}
		checkLinesOnce(t, dir, 80)
	})
}

// A commit that -OCRC lets fail leaves rows of both partitions in doubt, and the next owner of either takes back all of them.
func TestRowsInDoubtAreNotLostWhenOneOfTheirPartitionsMoves(t *testing.T) {
	test := func(t *testing.T, input string) {
		r, proxy := newProxiedRig(t, 2)
		dir := t.TempDir()
		first := start(t, r.fileWatch(dir, "-OCRC 100 "+input, "roll: {records: 100}"))
		first.awaitPartitions(2)
		must(t, first.Pause(""))
		r.fill(0, 10, 2, 2)
		first.await("the messages to be read", func(s launcher.WatchStatus) bool {
			return s.Partitions[0].LagSeconds > 0 && s.Partitions[1].LagSeconds > 0
		})
		refusing := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.OffsetMetadataTooLarge)})
		must(t, first.Resume(""))
		first.awaitMessages(10)
		refusing.Remove()

		second := start(t, r.fileWatch(dir, input, "roll: {records: 100}"))
		second.awaitPartitions(1)
		first.awaitPartitions(1)
		r.fill(10, 10, 2, 2)
		r.awaitDrained()
		first.stop()
		second.stop()
		checkLinesOnce(t, dir, 20)
	}
	eachIncremental(t, test)
	t.Run("eager", func(t *testing.T) { test(t, quickGroup) })
}

func TestCatchUpPassesToTheNextLeaderWithoutANewClaim(t *testing.T) {
	eachIncremental(t, func(t *testing.T, input string) {
		r := newCatchUpRig(t, 2, 6000)
		r.topics += " " + input
		leader := start(t, r.watch(24*time.Hour, slowUntil(make(gate), new(journal))))
		leader.awaitPartitions(4)
		follower := start(t, r.watch(time.Minute, slowUntil(make(gate), new(journal))))
		follower.awaitPartitions(2)
		leader.stop()
		follower.await("the switch", func(s launcher.WatchStatus) bool { return s.CatchUp.Active == r.fresh })
	})
}

func TestAStaticCooperativeMemberRestartsAndReloads(t *testing.T) {
	r := newRig(t, 4)
	watch := func(name, topics string) launcher.Watch {
		return r.watch("-TP "+topics+" "+cooperativeGroup+" session.timeout.ms=600000 group.instance.id="+name, "-TID $GROUP", copyEvent)
	}
	a := start(t, watch("a", "$IN"))
	a.awaitPartitions(4)
	b := start(t, watch("b", "$IN"))
	had := b.awaitPartitions(2).Partitions[0].Partition
	b.stop()
	r.fill(0, 8, 4, 4)
	b = start(t, watch("b", "$IN"))
	equal(t, "its first partition after a restart", b.awaitPartitions(2).Partitions[0].Partition, had)
	r.awaitDrained()

	must(t, b.Reload(watch("b", r.Topic(t, 1))))
	a.awaitPartitions(4)
	b.awaitPartitions(1)
	r.fill(8, 8, 4, 4)
	r.awaitDrained()
	r.checkExactlyOnce(16)
}

// The first round gives a newcomer nothing that a cooperative member still has.
func TestAGetThatDoesNotListenWaitsForItsShareOfACooperativeGroup(t *testing.T) {
	r := newRig(t, 2)
	l := start(t, r.watch(cooperativeGroup, "", copyEvent))
	l.awaitPartitions(2)
	must(t, l.Pause(""))
	r.fill(0, 10, 2, 2)
	session := adapter.New()
	messages, err := session.GetMessages(kafkatest.Context(t), r.expand("-SRV $SRV -TP $IN -GID $GROUP -QTY S -LSN 0 "+cooperativeGroup))
	must(t, errors.Join(err, session.Commit(kafkatest.Context(t)), session.Close()))
	equal(t, "the GET's messages", len(messages), 5)
	l.awaitPartitions(2)
	equal(t, "what the paused watch has run", l.Status().Watches[0].RunTimes.Count, 0)
	must(t, l.Resume(""))
	r.awaitDrained()
	equal(t, "the launcher's messages", len(r.values(r.out)), 5)
}
