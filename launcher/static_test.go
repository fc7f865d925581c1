package launcher_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// static is a watch whose membership outlasts the test, so that no timeout can stand in for a rebalance.
func (r *rig) static(topics string) launcher.Watch {
	return r.watch("-TP "+topics+" -AP session.timeout.ms=600000 heartbeat.interval.ms=100 group.instance.id=member", "-TID $GROUP", copyEvent)
}

// eachRole runs a test with a static member that reads $IN, as the group's leader and as a follower.
// The group's other member reads a topic of its own, and looks too rarely to notice that $IN has grown.
func eachRole(t *testing.T, test func(t *testing.T, r *rig, member, other *running)) {
	// kfake rebalances whenever a subscription's bytes change, which hides the fault.
	kafkatest.NeedReal(t)
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			r := newRig(t, 1)
			watches := []launcher.Watch{
				r.static("$IN"),
				r.watch("-TP $FAILED -AP metadata.max.age.ms=600000 heartbeat.interval.ms=100 group.instance.id=other", "", copyEvent),
			}
			launchers, order := make([]*running, 2), []int{0, 1}
			if role == "follower" {
				slices.Reverse(order)
			}
			for _, i := range order {
				launchers[i] = start(t, watches[i])
				launchers[i].awaitPartitions(1)
			}
			launchers[order[0]].await("the second's rebalance", func(s launcher.WatchStatus) bool { return s.Counters.Rebalances > 0 })
			test(t, r, launchers[0], launchers[1])
		})
	}
}

func TestAStaticMemberReadsOnlyTheTopicThatAReloadNames(t *testing.T) {
	eachRole(t, func(t *testing.T, r *rig, member, _ *running) {
		next := r.Topic(t, 2)
		must(t, member.Reload(r.static(next)))
		r.put(0, "old")
		r.Produce(t, kafkatest.Records(next, "new")...)
		member.awaitMessages(1)
		member.stop()
		equal(t, "the output", r.values(r.out), words("new"))
	})
}

func TestAStaticMemberReadsATopicThatAReloadAdds(t *testing.T) {
	eachRole(t, func(t *testing.T, r *rig, member, _ *running) {
		must(t, member.Reload(r.static("$IN "+r.Topic(t, 1))))
		member.awaitPartitions(2)
	})
}

func TestAStaticMemberReadsPartitionsAddedWhileItWasAway(t *testing.T) {
	eachRole(t, func(t *testing.T, r *rig, member, _ *running) {
		member.stop()
		r.GrowTopic(t, r.in, 2)
		r.put(1, "added")
		start(t, r.static("$IN")).awaitMessages(1)
		equal(t, "the output", r.values(r.out), words("added"))
	})
}

func TestAnUnchangedStaticMemberRestartsWithoutARebalance(t *testing.T) {
	eachRole(t, func(t *testing.T, r *rig, member, other *running) {
		before := other.awaitPartitions(1).Counters.Rebalances
		member.stop()
		r.put(0, "a")
		start(t, r.static("$IN")).awaitMessages(1)
		equal(t, "the other's rebalances", other.awaitPartitions(1).Counters.Rebalances, before)
	})
}

func TestTheFirstOfTwoLaunchersWithOneInstanceIDStops(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r, proxy := newProxiedRig(t, 2)
		// No heartbeat falls due, so the first learns of the second only when it has work to commit.
		watch := func() launcher.Watch {
			return r.watch("-AP session.timeout.ms=600000 heartbeat.interval.ms=190000 group.instance.id=node1", output, copyEvent)
		}
		first := start(t, watch())
		r.fill(0, 10, 2, 2)
		r.awaitDrained()
		second := start(t, watch())
		second.awaitPartitions(2)
		joins := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Times: faultproxy.Always,
			When: func(request kmsg.Request) bool { return request.(*kmsg.JoinGroupRequest).MemberID == "" }})
		r.fill(10, 10, 2, 2)

		err := first.wait()
		contains(t, fmt.Sprint(fault.ExitCode(err), " ", fault.HintOf(err)), "12 another process has joined with the same group.instance.id")
		r.awaitDrained()
		second.stop()
		equal(t, "attempts to take the id back", joins.Hits(), 0)
		r.checkExactlyOnce(20)
	})
}

func TestAStaticMemberOutlivesItsOwnLateJoin(t *testing.T) {
	t.Parallel()
	const impatient = "-AP group.instance.id=node1 request.timeout.ms=500 max.poll.interval.ms=500 session.timeout.ms=600000 "
	for learns, heartbeat := range map[string]string{"from a heartbeat": "100", "from a commit": "190000"} {
		t.Run(learns, func(t *testing.T) {
			eachDelivery(t, func(t *testing.T, output string) {
				r, proxy := newProxiedRig(t, 1)
				held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Request: faultproxy.Hold})
				l := start(t, r.watch(impatient+"heartbeat.interval.ms="+heartbeat, output, copyEvent))
				l.awaitPartitions(1)
				member := func() string {
					groups, err := r.Admin(t).DescribeGroups(t.Context(), r.group)
					must(t, err)
					return groups[r.group].Members[0].MemberID
				}
				before := member()
				held.Remove()
				kafkatest.Eventually(t, "the late join", func() bool { return member() != before })
				r.fill(0, 10, 1, 1)
				r.awaitDrained()
				l.stop()
				r.checkExactlyOnce(10)
			})
		})
	}
}

func TestAStaticMemberOutlivesACoordinatorThatForgotItsNewID(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.SyncGroup), Answer: faultproxy.Failing(kerr.NotCoordinator)})
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Skip: 1, Answer: faultproxy.Failing(kerr.FencedInstanceID)})
	r.put(0, "a")
	start(t, r.static("$IN")).awaitMessages(1)
}

func TestAStaticMemberTakesItsPlaceBackOnceForEachLostJoin(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Request: faultproxy.Drop})
	first := start(t, r.static("$IN"))
	first.awaitPartitions(1)
	equal(t, "the first rival's exit code", fault.ExitCode(start(t, r.static("$IN")).wait()), 12)
	first.awaitPartitions(1)
	start(t, r.static("$IN"))
	equal(t, "the exit code", fault.ExitCode(first.wait()), 12)
}
