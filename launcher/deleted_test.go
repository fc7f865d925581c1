package launcher_test

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// patient makes a request that is tried until its timeout outlast the test.
const patient = " -AP default.api.timeout.ms=600000 metadata.max.age.ms=600000"

func (r *rig) awaitOffset(topic string, offset int64) {
	r.t.Helper()
	kafkatest.Eventually(r.t, "the commit in "+topic, func() bool { return r.Committed(r.t, r.group, topic)[0] == offset })
}

// eachWayToRead runs a test with each -TP that reads $IN.stays and $IN.goes, without and with -TID.
func eachWayToRead(t *testing.T, test func(t *testing.T, input, output string)) {
	t.Parallel()
	for name, input := range map[string]string{
		"named":       "-TP $IN.stays $IN.goes" + patient,
		"matched":     "-TP $IN.*" + patient,
		"no group":    "-TP $IN.stays:0 $IN.goes:0" + patient,
		"cooperative": "-TP $IN.stays $IN.goes" + patient + patternProtocols["cooperative"],
		"consumer":    "-TP $IN.stays $IN.goes" + patient + patternProtocols["consumer"],
	} {
		t.Run(name, func(t *testing.T) {
			if name == "consumer" {
				kafkatest.NeedConsumerProtocol(t)
			}
			eachDelivery(t, func(t *testing.T, output string) {
				if output != "" {
					output += " -AP max.block.ms=600000"
				}
				test(t, input, output)
			})
		})
	}
}

func TestATopicThatIsDeletedUnderItsCommitHoldsUpNoOther(t *testing.T) {
	eachWayToRead(t, func(t *testing.T, input, output string) {
		r, proxy := newProxiedRig(t, 1)
		stays, goes := r.create("stays"), r.create("goes")
		l := start(t, r.watch(input, output, copyEvent))
		l.awaitPartitions(2)
		held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit, kmsg.TxnOffsetCommit), Request: faultproxy.Hold})
		r.Produce(t, kafkatest.Records(goes, "a")...)
		kafkatest.Await(t, "the commit", held.Hit())
		r.DeleteTopic(t, goes)
		held.Remove()

		r.Produce(t, kafkatest.Records(stays, "b")...)
		r.awaitOffset(stays, 1)
		l.stop()
		r.awaitOutput(r.out, "a b")
	})
}

func TestATopicThatIsDeletedAsReadingBeginsHoldsUpNoOther(t *testing.T) {
	eachWayToRead(t, func(t *testing.T, input, output string) {
		r, proxy := newProxiedRig(t, 1)
		stays, goes := r.create("stays", "b"), r.create("goes", "a")
		held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.ListOffsets), Request: faultproxy.Hold})
		l := start(t, r.watch(input, output, copyEvent))
		kafkatest.Await(t, "the request for the ends", held.Hit())
		r.DeleteTopic(t, goes)
		held.Remove()

		r.awaitOffset(stays, 1)
		l.stop()
		r.awaitOutput(r.out, "b")
	})
}

// Another client may lead the group, and share out partitions from metadata that is minutes old.
func TestAFollowerThatIsGivenADeletedPartitionReadsItsOthers(t *testing.T) {
	r, proxy := newProxiedRig(t, 2)
	gone := r.in + ".gone"
	input := "-TP $IN " + gone + patient
	start(t, r.watch(input, "", copyEvent)).awaitPartitions(2)
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.SyncGroup), Times: faultproxy.Always,
		When: func(request kmsg.Request) bool { return len(request.(*kmsg.SyncGroupRequest).GroupAssignment) == 0 },
		Edit: func(_ kmsg.Request, response kmsg.Response) {
			reply := response.(*kmsg.SyncGroupResponse)
			var given kmsg.ConsumerMemberAssignment
			if given.ReadFrom(reply.MemberAssignment) == nil {
				given.Topics = append(given.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: gone, Partitions: []int32{0}})
				reply.MemberAssignment = given.AppendTo(nil)
			}
		},
	})
	follower := start(t, r.watch(input, "", copyEvent))
	follower.awaitPartitions(1)
	r.fill(0, 2, 2, 2)
	follower.awaitMessages(1)
}

func TestANamedTopicThatWasDeletedUnderAnEventIsReadWhenItReturns(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	r, open, runs := newRig(t, 1), make(gate), new(journal)
	r.create("stays")
	goes := r.create("goes", "1")
	l := start(t, r.watch("-TP $IN.stays $IN.goes"+patient, "-TID $GROUP -AP max.block.ms=600000", slowAt(1, open, runs)))
	runs.await(t, 1)
	r.DeleteTopic(t, goes)
	close(open)
	contains(t, l.awaitPartitions(1).Reason, "topic "+goes+" does not exist")
	r.create("goes", "2", "3")
	r.awaitOutput(r.out, "1 2 3")
}

// Kafka checks the generation only along with an offset, and a commit in a deleted topic has none.
func TestAFormerOwnerCommitsNothingOfADeletedTopic(t *testing.T) {
	r, open, runs := newRig(t, 1), make(gate), new(journal)
	goes := r.create("goes", "1")
	const deaf = " session.timeout.ms=600000 heartbeat.interval.ms=190000 group.instance.id=former"
	former := start(t, r.watch("-TP $IN.*"+patient+deaf, "-TID $GROUP", slowAt(1, open, runs)))
	runs.await(t, 1)
	removed, err := r.Admin(t).LeaveGroup(kafkatest.Context(t), kadm.LeaveGroup(r.group).InstanceIDs("former"))
	must(t, errors.Join(err, removed.Error()))
	successor := start(t, r.watch("-TP $IN.*", "-TID $GROUP", copyEvent))
	successor.awaitMessages(1)
	successor.stop()

	r.DeleteTopic(t, goes)
	close(open)
	former.await("the next claim", func(s launcher.WatchStatus) bool { return s.Counters.Rebalances > 0 })
	former.stop()
	equal(t, "the output", r.values(r.out), words("1"))
}

func TestASessionCommitsWhatItReadBeforeATopicWasDeleted(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		stays, goes := r.create("stays", "a"), r.create("goes", "b")
		session, ctx := adapter.New(), kafkatest.Context(t)
		defer session.Close()
		get := func() error {
			messages, err := session.GetMessages(ctx, r.expand("-SRV $SRV -TP $IN.stays $IN.goes -GID $GROUP -QTY S -LSN 0"+patient))
			for _, m := range messages {
				must(t, session.Put(r.expand("-SRV $SRV -TP $OUT -AP max.block.ms=600000 "+output), m.Value))
			}
			return err
		}
		must(t, get())
		r.DeleteTopic(t, goes)
		must(t, session.Commit(ctx))
		equal(t, "the other topic's offset", r.Committed(t, r.group, stays)[0], 1)
		r.awaitOutput(r.out, "a b")
		contains(t, get().Error(), "topic "+goes+" does not exist")
	})
}

func TestASessionsNextGetNamesATopicThatWasDeleted(t *testing.T) {
	r := newRig(t, 1)
	session, ctx := adapter.New(), kafkatest.Context(t)
	defer session.Close()
	source := r.expand("-SRV $SRV -TP $IN -GID $GROUP -QTY S -LSN 0" + patient)
	_, err := session.GetMessages(ctx, source)
	must(t, err)
	r.DeleteTopic(t, r.in)
	_, err = session.GetMessages(ctx, source)
	contains(t, err.Error(), "topic "+r.in+" does not exist")
}
