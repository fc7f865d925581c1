package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

const consumerGroup = quickGroup + " group.protocol=consumer"

var consumerHeartbeats = faultproxy.On(kmsg.ConsumerGroupHeartbeat)

func TestUnderTheConsumerProtocolAPartitionMovesOnlyAfterItsCommit(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	eachDelivery(t, func(t *testing.T, output string) {
		r, proxy := newProxiedRig(t, 2)
		// The range assignor is not sticky, so either partition may be the one to move.
		gates, runs := [2]gate{make(gate), make(gate)}, new(journal)
		watch := func() launcher.Watch {
			w := r.watch(consumerGroup+" group.remote.assignor=range", output, func(ctx context.Context, e *launcher.Event) error {
				runs.add(value(e))
				return errors.Join(gates[e.Messages[0].Partition].pass(ctx), copyEvent(ctx, e))
			})
			w.Workers = 2
			return w
		}
		first := start(t, watch())
		r.fill(0, 2, 2, 2)
		runs.await(t, 2)
		var stays atomic.Int32
		revoked := make(gate)
		proxy.Inject(faultproxy.Rule{Keys: consumerHeartbeats, Times: faultproxy.Always, Edit: func(_ kmsg.Request, response kmsg.Response) {
			given := response.(*kmsg.ConsumerGroupHeartbeatResponse).Assignment
			if given != nil && len(given.Topics) == 1 && len(given.Topics[0].Partitions) == 1 && stays.CompareAndSwap(0, given.Topics[0].Partitions[0]+1) {
				close(revoked)
			}
		}})
		second := start(t, watch())
		kafkatest.Await(t, "a partition to be revoked", revoked)
		staying := stays.Load() - 1

		close(gates[staying])
		r.awaitCommitted(staying, 1)
		r.fill(2, 2, 2, 2)
		r.awaitCommitted(staying, 2)
		equal(t, "the newcomer's partitions while the event runs", len(second.Status().Watches[0].Partitions), 0)
		equal(t, "the assignor", r.describeConsumers().AssignorName, "range")

		close(gates[1-staying])
		first.awaitPartitions(1)
		second.awaitPartitions(1)
		r.awaitDrained()
		equal(t, "runs", len(runs.all()), 4)
		r.checkExactlyOnce(4)
	})
}

func TestUnderTheConsumerProtocolAMemberThatLosesItsPlaceJoinsAgain(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	t.Parallel()
	for name, rule := range map[string]faultproxy.Rule{
		"fenced":  {Keys: consumerHeartbeats, Answer: faultproxy.Failing(kerr.FencedMemberEpoch)},
		"unknown": {Keys: consumerHeartbeats, Answer: faultproxy.Failing(kerr.UnknownMemberID)},
		"silence": {Keys: consumerHeartbeats, Request: faultproxy.Swallow, Times: 4},
	} {
		for kind, instance := range map[string]string{"dynamic": "", "static": " group.instance.id=a"} {
			t.Run(name+", "+kind, func(t *testing.T) {
				r, proxy := newProxiedRig(t, 2)
				l := start(t, r.watch(consumerGroup+" session.timeout.ms=1500"+instance, "-TID $GROUP", copyEvent))
				r.fill(0, 10, 2, 2)
				l.awaitMessages(10)
				before := r.consumerMember()
				proxy.Inject(rule)
				kafkatest.Eventually(t, "a new member id", func() bool { return !slices.Contains([]string{"", before}, r.consumerMember()) })
				r.fill(10, 10, 2, 2)
				r.awaitDrained()
				r.checkExactlyOnce(20)
			})
		}
	}
}

func (r *rig) describeConsumers() kadm.DescribedConsumerGroup {
	described, err := r.Admin(r.t).DescribeConsumerGroups(kafkatest.Context(r.t), r.group)
	must(r.t, err)
	return described[r.group]
}

// consumerMember returns the id of the group's only member, or "".
func (r *rig) consumerMember() string {
	if members := r.describeConsumers().Members; len(members) == 1 {
		return members[0].MemberID
	}
	return ""
}

func TestUnderTheConsumerProtocolALostReplyOrAStaleEpochCostsNothing(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	eachDelivery(t, func(t *testing.T, output string) {
		r, proxy := newProxiedRig(t, 2)
		proxy.Inject(faultproxy.Rule{Keys: consumerHeartbeats, Reply: faultproxy.Drop}) // to the join
		l := start(t, r.watch(consumerGroup+" group.instance.id=a", output, copyEvent))
		l.awaitPartitions(2)
		member := r.consumerMember()
		proxy.Inject(faultproxy.Rule{Keys: consumerHeartbeats, Reply: faultproxy.Drop})
		stale := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit, kmsg.TxnOffsetCommit), Answer: faultproxy.Failing(kerr.StaleMemberEpoch)})
		r.fill(0, 10, 2, 2)
		r.awaitDrained()
		equal(t, "refused commits", stale.Hits(), 1)
		equal(t, "runs", l.awaitMessages(10).RunTimes.Count, 10)
		equal(t, "the member", r.consumerMember(), member)
		r.checkExactlyOnce(10)
	})
}

func TestUnderTheConsumerProtocolALateCommitMovesNothingBack(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r, proxy := newProxiedRig(t, 1)
	l := start(t, r.watch(consumerGroup+" request.timeout.ms=1000", "", copyEvent))
	l.awaitPartitions(1)
	var late atomic.Pointer[kmsg.OffsetCommitRequest]
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit), Request: faultproxy.Swallow, When: func(request kmsg.Request) bool {
		return late.CompareAndSwap(nil, request.(*kmsg.OffsetCommitRequest))
	}})
	r.put(0, "a")
	r.awaitCommitted(0, 1)
	r.put(0, "b")
	r.awaitCommitted(0, 2)
	reply, err := late.Load().RequestWith(kafkatest.Context(t), r.Client(t))
	must(t, err)
	equal(t, "the answer to the late commit", reply.Topics[0].Partitions[0].ErrorCode, kerr.UnknownMemberID.Code)
	equal(t, "the offset", r.Committed(t, r.group, r.in)[0], 2)
}

func TestUnderTheConsumerProtocolAStaticMemberKeepsItsPartitionsAndItsName(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r := newRig(t, 2)
	watch := func(name string) launcher.Watch {
		return r.watch(consumerGroup+" max.poll.interval.ms=2000 default.api.timeout.ms=3000 group.instance.id="+name, "", copyEvent)
	}
	a, b := start(t, watch("a")), start(t, watch("b"))
	kafkatest.Eventually(t, "two members", func() bool { return r.Members(t, r.group) == 2 })
	had := b.awaitPartitions(1).Partitions[0].Partition
	b.stop()
	equal(t, "members while one is away", len(r.describeConsumers().Members), 2)
	b = start(t, watch("b"))
	equal(t, "the partition after a restart", b.awaitPartitions(1).Partitions[0].Partition, had)
	a.awaitPartitions(1)

	twin := start(t, watch("b"))
	err := twin.wait()
	contains(t, fmt.Sprint(fault.ExitCode(err), " ", fault.HintOf(err)), "12 another process has joined with the same group.instance.id")
	contains(t, twin.log.String(), "waiting for the member with this group.instance.id")
	r.fill(0, 10, 2, 2)
	r.awaitDrained()
	r.checkExactlyOnce(10)
}

func TestUnderTheConsumerProtocolAnUnknownAssignorStopsTheWatch(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r := newRig(t, 1)
	contains(t, fault.HintOf(start(t, r.watch(consumerGroup+" group.remote.assignor=fair", "", copyEvent)).wait()), "group.consumer.assignors")
}

func TestUnderTheConsumerProtocolTopicsMayAppearGrowAndBeCreatedAgain(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	t.Parallel()
	for name, input := range map[string]string{"by name": "", "by pattern": "-TP $IN*"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.in = r.Name(t)
			l := start(t, r.watch(input+" -AOR latest "+consumerGroup, "-TID $GROUP", copyEvent))
			l.awaitPartitions(0)
			r.CreateTopic(t, r.in, 2)
			r.fill(0, 2, 2, 2)
			l.awaitMessages(2)

			r.GrowTopic(t, r.in, 4)
			r.fill(2, 4, 4, 4)
			l.awaitMessages(6)

			r.recreate()
			r.fill(6, 10, 1, 4)
			l.awaitMessages(16)
			r.checkExactlyOnce(16)
		})
	}
}

// The coordinator answers a join at once, with no partition that another member still has.
func TestUnderTheConsumerProtocolAGetThatDoesNotListenWaitsForItsShare(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r := newRig(t, 2)
	l := start(t, r.watch(consumerGroup, "", copyEvent))
	l.awaitPartitions(2)
	must(t, l.Pause(""))
	r.fill(0, 10, 2, 2)
	session := adapter.New()
	messages, err := session.GetMessages(kafkatest.Context(t), r.expand("-SRV $SRV -TP $IN -GID $GROUP -QTY S -LSN 0 "+consumerGroup))
	must(t, errors.Join(err, session.Commit(kafkatest.Context(t)), session.Close()))
	equal(t, "the GET's messages", len(messages), 5)
	must(t, l.Resume(""))
	r.awaitDrained()
	equal(t, "the launcher's messages", len(r.values(r.out)), 5)
}

func TestUnderTheConsumerProtocolOneMemberSwitchesForCatchUp(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r := newCatchUpRig(t, 2, 6000)
	r.topics += " " + consumerGroup
	members := make([]*running, 2)
	for i := range members {
		members[i] = start(t, r.watch(time.Minute, slowUntil(make(gate), new(journal))))
	}
	for _, l := range members {
		status := l.await("the switch", func(s launcher.WatchStatus) bool { return s.CatchUp.Active == r.fresh })
		equal(t, "switches", status.CatchUp.Switches, 1)
	}
}

func TestAGroupThatTheBrokerWillNotConvertIsJoinedWithTheClassicProtocol(t *testing.T) {
	kafkatest.NeedConsumerProtocol(t)
	r, proxy := newProxiedRig(t, 1)
	proxy.Inject(faultproxy.Rule{Keys: consumerHeartbeats, Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.GroupIDNotFound)})
	l := start(t, r.watch(consumerGroup, "", copyEvent))
	r.fill(0, 2, 1, 1)
	r.awaitDrained()
	equal(t, "warnings", strings.Count(l.log.String(), "so the classic protocol is used"), 1)
}
