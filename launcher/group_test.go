package launcher_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/launcher"
)

const quickGroup = "-AP heartbeat.interval.ms=100 metadata.max.age.ms=200"

func TestMembersComeAndGoDuringSlowAndHalfFullEvents(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 4)
		member := func() *running {
			return start(t, r.watch("-LMC 5 -LSN 3600 "+quickGroup, output, func(ctx context.Context, e *launcher.Event) error {
				time.Sleep(60 * time.Millisecond)
				return copyEvent(ctx, e)
			}))
		}
		highest, written := map[int32]int64{}, 0
		step := func(members int) {
			r.fill(written, 4*13, 4, 4) // leaves a logical message half full in every partition
			written += 4 * 13
			kafkatest.Eventually(t, fmt.Sprint(members, " members"), func() bool {
				for partition, offset := range r.Committed(t, r.group, r.in) {
					if offset < highest[partition] {
						t.Fatalf("partition %d went back from %d to %d", partition, highest[partition], offset)
					}
					highest[partition] = offset
				}
				return r.Members(t, r.group) == members
			})
		}
		first := member()
		step(1)
		second := member()
		step(2)
		third := member()
		step(3)
		first.stop()
		step(2)
		third.stop()
		step(1) // five steps of 13 fill the last logical messages
		r.awaitDrained()
		r.checkExactlyOnce(written)
		if second.Status().Watches[0].Counters.Rebalances == 0 {
			t.Error("no rebalance was counted")
		}
	})
}

func TestAnEventThatOutlastsTheRebalanceIsCancelledAndDropped(t *testing.T) {
	r := newRig(t, 2)
	r.fill(0, 2, 2, 2)
	var hung atomic.Int32
	run := func(ctx context.Context, e *launcher.Event) error {
		err := copyEvent(ctx, e)
		if hung.Add(1) <= 2 {
			<-ctx.Done()
		}
		return err
	}
	const input = quickGroup + " max.poll.interval.ms=2000"
	start(t, r.watch(input, "", run))
	kafkatest.Eventually(t, "both events to hang", func() bool { return hung.Load() == 2 })
	start(t, r.watch(input, "", run))
	r.awaitDrained()
	r.checkExactlyOnce(2)
}

func TestASlowMapKeepsItsMembership(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "slow")
	l := start(t, r.watch(quickGroup+" max.poll.interval.ms=1000 session.timeout.ms=6000", "", func(ctx context.Context, e *launcher.Event) error {
		time.Sleep(7 * time.Second)
		return copyEvent(ctx, e)
	}))
	status := l.awaitMessages(1)
	equal(t, "rebalances", status.Counters.Rebalances, 0)
	equal(t, "runs", status.RunTimes.Count, 1)
}

func TestAMemberWithoutPartitionsIsReady(t *testing.T) {
	r := newRig(t, 1)
	a, b := start(t, r.watch(quickGroup, "", copyEvent)), start(t, r.watch(quickGroup, "", copyEvent))
	kafkatest.Eventually(t, "two ready members with one partition", func() bool {
		x, y := a.Status(), b.Status()
		return r.Members(t, r.group) == 2 && x.Ready && y.Ready && len(x.Watches[0].Partitions)+len(y.Watches[0].Partitions) == 1
	})
}

func TestTopicsAndPartitionsThatAppearLaterAreReadFromTheirStart(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{"in a group": "", "every partition": "-TP $IN:*", "no group": "-OCS never"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.in = r.Name(t)
			l := start(t, r.watch(input+" -AOR latest "+quickGroup, "", copyEvent))
			contains(t, l.awaitPartitions(0).Reason, "topic "+r.in+" does not exist")
			r.CreateTopic(t, r.in, 2)
			r.fill(0, 2, 2, 2)
			equal(t, "reason", l.awaitMessages(2).Reason, "")

			r.GrowTopic(t, r.in, 4)
			r.fill(2, 4, 4, 4)
			l.awaitMessages(6)
			r.checkExactlyOnce(6)
		})
	}
}

func TestTailPassesOverNothingInAPartitionThatIsAddedLater(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{"in a group": "", "every partition": "-TP $IN:*"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.put(0, "old", "last")
			watch := r.watch(input+" -TAIL 1 "+quickGroup, "", copyEvent)
			l := start(t, watch)
			r.awaitCommitted(0, 2)
			l.stop()
			r.GrowTopic(t, r.in, 2)
			r.put(1, "a", "b", "c")
			start(t, watch)
			r.awaitCommitted(1, 3)
			equal(t, "the outputs", r.values(r.out), words("last a b c"))
		})
	}
}

func TestWithDirectPartitionsBeingFencedIsFatal(t *testing.T) {
	r := newRig(t, 1)
	first := start(t, r.watch("-TP $IN:0", "-TID $GROUP", copyEvent))
	r.fill(0, 1, 1, 1)
	first.awaitMessages(1)
	contains(t, first.log.String(), "not shared")

	second := start(t, r.watch("-TP $IN:0", "-TID $GROUP", copyEvent))
	second.awaitPartitions(1)
	r.fill(1, 1, 1, 1)
	equal(t, "exit code", fault.ExitCode(first.wait()), 9)
	second.awaitMessages(1)
	r.checkExactlyOnce(2)
}

func TestInAGroupTheTransactionalIDIsAPrefix(t *testing.T) {
	kafkatest.NeedKafka(t, "3.0", "the judge's DescribeTransactions")
	r := newRig(t, 1)
	r.put(0, "a")
	start(t, r.watch("-AP group.instance.id=node1", "-TID $GROUP", copyEvent)).awaitMessages(1)
	id := r.group + "-test-node1"
	described, err := r.Admin(t).DescribeTransactions(kafkatest.Context(t), id)
	must(t, err)
	must(t, described[id].Err)
	equal(t, "timeout", described[id].TimeoutMillis, 10_000)
}

// javaMember is Kafka's VerifiableConsumer, which reports in JSON Lines.
type javaMember struct{ out testkit.Buffer }

func startJava(r *rig) *javaMember {
	m := new(javaMember)
	cmd := kafkatest.Java(r.t, "org.apache.kafka.tools.VerifiableConsumer",
		"--bootstrap-server", r.Direct().Addr(), "--topic", r.in, "--group-id", r.group, "--reset-policy", "earliest", "--verbose")
	cmd.Stdout = &m.out
	must(r.t, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return m
}

func (m *javaMember) read() (values []string, partitions int) {
	for line := range strings.Lines(m.out.String()) {
		var event struct {
			Name, Value string
			Partitions  []json.RawMessage
		}
		_ = json.Unmarshal([]byte(line), &event) // other lines are its log
		switch event.Name {
		case "record_data":
			values = append(values, event.Value)
		case "partitions_assigned":
			partitions = len(event.Partitions)
		}
	}
	return values, partitions
}

func TestSharingAGroupWithJava(t *testing.T) {
	kafkatest.NeedReal(t)
	t.Parallel()
	// A group's first member leads it.
	for _, leader := range []string{"java", "launcher"} {
		t.Run(leader+" leads", func(t *testing.T) {
			r := newRig(t, 4)
			var java *javaMember
			awaitJava := func(want int) {
				kafkatest.Eventually(t, "Java's partitions", func() bool { _, partitions := java.read(); return partitions == want })
			}
			if leader == "java" {
				java = startJava(r)
				awaitJava(4)
			}
			l := start(t, r.watch("", "-TID $GROUP", copyEvent))
			if leader != "java" {
				l.awaitPartitions(4)
				java = startJava(r)
			}
			l.awaitPartitions(2)
			awaitJava(2)
			r.fill(0, 100, 4, 4)
			r.awaitDrained()
			equal(t, "the launcher's share", len(r.values(r.out)), 50)

			l.stop()
			r.fill(100, 100, 4, 4)
			r.awaitDrained()
			var all []string
			kafkatest.Eventually(t, "Java's output", func() bool { all, _ = java.read(); return len(all) >= 150 })
			all = slices.Sorted(slices.Values(append(all, r.values(r.out)...)))
			equal(t, "messages", len(all), 200)
			equal(t, "distinct messages", len(slices.Compact(all)), 200)
		})
	}
}
