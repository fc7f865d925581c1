package launcher_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// These tests have a classic member in a group that the broker has converted to the consumer protocol, which kfake does not do.

const (
	oldMember = "-CID old " + cooperativeGroup
	newMember = quickGroup + " group.protocol=consumer"
)

func newConvertedRig(t *testing.T, partitions int) (*rig, *kafkatest.Proxy) {
	kafkatest.NeedReal(t)
	kafkatest.NeedConsumerProtocol(t)
	return newProxiedRig(t, partitions)
}

// awaitConverted returns the old member once the broker has shared out the partitions among so many members.
func (r *rig) awaitConverted(members int) (old kadm.ConsumerGroupMember) {
	kafkatest.Eventually(r.t, "the converted group", func() bool {
		groups, err := r.Admin(r.t).DescribeConsumerGroups(kafkatest.Context(r.t), r.group)
		g := groups[r.group]
		i := slices.IndexFunc(g.Members, func(m kadm.ConsumerGroupMember) bool { return m.ClientID == "old" })
		if err != nil || i < 0 || len(g.Members) != members || g.Epoch != g.AssignmentEpoch {
			return false
		}
		old = g.Members[i]
		return true
	})
	return old
}

func countRequests(proxy *kafkatest.Proxy, key kmsg.Key) *faultproxy.Fault {
	return proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(key), Times: faultproxy.Always})
}

// gated holds the message of each partition back until that partition's gate opens.
func gated(partitions int, runs *journal) ([]gate, mapFunc) {
	gates := make([]gate, partitions)
	for i := range gates {
		gates[i] = make(gate)
	}
	return gates, func(ctx context.Context, e *launcher.Event) error {
		runs.add(value(e))
		if err := gates[e.Messages[0].Partition].pass(ctx); err != nil {
			return err
		}
		return copyEvent(ctx, e)
	}
}

func TestACooperativeMemberKeepsItsWorkWhileItsGroupIsConverted(t *testing.T) {
	r, proxy := newConvertedRig(t, 6)
	runs := new(journal)
	gates, run := gated(6, runs)
	old := start(t, r.watch(oldMember, "-TID $GROUP", run))
	r.fill(0, 6, 6, 6)
	runs.await(t, 6)
	joins := countRequests(proxy, kmsg.JoinGroup)
	start(t, r.watch(newMember, "-TID $GROUP", run))
	start(t, r.watch(newMember, "-TID $GROUP", run))
	staying := r.awaitConverted(3).TargetAssignment[r.in]
	beats := countRequests(proxy, kmsg.Heartbeat)
	kafkatest.Eventually(t, "twenty heartbeats", func() bool { return beats.Hits() >= 20 })
	if joins.Hits() > 5 {
		t.Errorf("%d joins while its partitions were still at work", joins.Hits())
	}

	for partition, open := range gates {
		if _, stays := staying[int32(partition)]; !stays {
			close(open)
		}
	}
	old.awaitPartitions(2)
	kafkatest.Eventually(t, "the group to settle", func() bool { return r.Members(t, r.group) == 3 })
	for partition := range staying {
		close(gates[partition])
	}
	r.awaitDrained()
	equal(t, "runs", len(runs.all()), 6)
	r.checkExactlyOnce(6)
}

func TestACooperativeMemberKeepsItsWorkWhileItsGroupIsConvertedBack(t *testing.T) {
	r, proxy := newConvertedRig(t, 2)
	runs := new(journal)
	gates, run := gated(2, runs)
	start(t, r.watch(oldMember, "-TID $GROUP", run))
	r.fill(0, 2, 2, 2)
	runs.await(t, 2)
	revoking := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.SyncGroup), Edit: func(kmsg.Request, kmsg.Response) {}})
	newcomer := start(t, r.watch(newMember, "-TID $GROUP", run))
	r.awaitConverted(2)
	kafkatest.Await(t, "a partition to be revoked", revoking.Hit())
	syncs := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.SyncGroup), When: func(request kmsg.Request) bool {
		return len(request.(*kmsg.SyncGroupRequest).GroupAssignment) > 0
	}})
	newcomer.stop()
	kafkatest.Await(t, "the classic round", syncs.Hit())
	close(gates[0])
	close(gates[1])
	r.awaitDrained()
	equal(t, "runs", len(runs.all()), 2)
	r.checkExactlyOnce(2)
}

// A converted group takes a member back under its old id, with an epoch that looks like any other jump.
func TestAMemberThatAConvertedGroupHasPutOutDropsItsWork(t *testing.T) {
	r, proxy := newConvertedRig(t, 2)
	runs := new(journal)
	gates, run := gated(2, runs)
	old := start(t, r.watch(oldMember, "-TID $GROUP", run))
	r.fill(0, 2, 2, 2)
	runs.await(t, 2)
	join := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Request: faultproxy.Hold})
	start(t, r.watch(newMember, "-TID $GROUP", copyEvent))
	kafkatest.Await(t, "the join", join.Hit())
	deaf := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Heartbeat), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.RebalanceInProgress)})
	kafkatest.Await(t, "a heartbeat", deaf.Hit())
	leave := kmsg.LeaveGroupRequest{Group: r.group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: r.awaitConverted(2).MemberID}}}
	_, err := leave.RequestWith(kafkatest.Context(t), r.Client(t))
	must(t, err)
	r.awaitDrained()

	syncs := countRequests(proxy, kmsg.SyncGroup)
	join.Remove()
	kafkatest.Await(t, "the answer to the join", syncs.Hit())
	deaf.Remove()
	close(gates[0])
	close(gates[1])
	old.awaitPartitions(1)
	old.stop()
	r.checkExactlyOnce(2)
}

func TestAClassicGetWaitsForItsShareOfAConvertedGroup(t *testing.T) {
	t.Parallel()
	for name, protocol := range map[string]string{"eager": quickGroup, "cooperative": cooperativeGroup} {
		t.Run(name, func(t *testing.T) {
			r, _ := newConvertedRig(t, 2)
			l := start(t, r.watch(newMember, "", copyEvent))
			l.awaitPartitions(2)
			must(t, l.Pause(""))
			r.fill(0, 10, 2, 2)
			session := adapter.New()
			messages, err := session.GetMessages(kafkatest.Context(t), r.expand("-SRV $SRV -TP $IN -GID $GROUP -QTY S -LSN 0 "+protocol))
			must(t, errors.Join(err, session.Commit(kafkatest.Context(t)), session.Close()))
			equal(t, "the GET's messages", len(messages), 5)
		})
	}
}

func TestInAConvertedGroupALateCommitMovesNothingBack(t *testing.T) {
	r, proxy := newConvertedRig(t, 1)
	start(t, r.watch("-TP $FAILED "+newMember, "", copyEvent)).awaitPartitions(1)
	old := start(t, r.watch(quickGroup+" request.timeout.ms=2000", "", copyEvent))
	old.awaitPartitions(1)
	commits := faultproxy.On(kmsg.OffsetCommit)
	late := proxy.Inject(faultproxy.Rule{Keys: commits, Request: faultproxy.Hold})
	answered := proxy.Inject(faultproxy.Rule{Keys: commits, Reply: faultproxy.Drop})
	r.put(0, "0")
	old.await("the next claim", func(s launcher.WatchStatus) bool { return s.Counters.Messages == 1 && s.Counters.Rebalances > 0 })
	r.put(0, "1")
	r.awaitCommitted(0, 2)
	late.Remove()
	kafkatest.Await(t, "the late commit's reply", answered.Hit())
	equal(t, "the offset", r.Committed(t, r.group, r.in)[0], 2)
}
