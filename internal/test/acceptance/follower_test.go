package acceptance

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
)

// followerFault is what a follower does with a fetch once it has failed.
type followerFault func(*kfake.Cluster, *kmsg.FetchRequest) kmsg.Response

func stuckFollower(fake *kfake.Cluster, request *kmsg.FetchRequest) kmsg.Response {
	fake.SleepControl(func() { time.Sleep(time.Duration(request.MaxWaitMillis) * time.Millisecond) })
	return emptyFetch(request, func(p *kmsg.FetchResponseTopicPartition) { p.HighWatermark = 1 })
}

func refusingFollower(_ *kfake.Cluster, request *kmsg.FetchRequest) kmsg.Response {
	return emptyFetch(request, func(p *kmsg.FetchResponseTopicPartition) { p.ErrorCode = kerr.OffsetNotAvailable.Code })
}

func silentFollower(*kfake.Cluster, *kmsg.FetchRequest) kmsg.Response { return nil }

func emptyFetch(request *kmsg.FetchRequest, edit func(*kmsg.FetchResponseTopicPartition)) kmsg.Response {
	partition := kmsg.NewFetchResponseTopicPartition()
	edit(&partition)
	reply := request.ResponseKind().(*kmsg.FetchResponse)
	reply.Topics = []kmsg.FetchResponseTopic{{Topic: request.Topics[0].Topic, TopicID: request.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
	return reply
}

func TestAFailedFollowerKeepsNoMessageFromAGet(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "fetching from a follower")
	t.Parallel()
	const streaming, quickLease = " -QTY 6 -LSN S", " metadata.max.age.ms=200"
	for name, test := range map[string]struct {
		fault    followerFault
		commands string
	}{
		"stuck":                             {stuckFollower, quickLease + streaming},
		"stuck, and the GET ends before it": {stuckFollower, " metadata.max.age.ms=600000 -QTY S -LSN 2"},
		"refusing":                          {refusingFollower, streaming},
		"silent":                            {silentFollower, quickLease + " request.timeout.ms=600000" + streaming},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const leader, follower = 0, 1
			b, fake := kafkatest.Fake(t, kfake.NumBrokers(2))
			topic, want := b.Topic(t, 1), numbered(0, 6)
			must(t, fake.MoveTopicPartition(topic, 0, leader))
			fake.SetFollowers(topic, 0, []int32{follower})
			b.Produce(t, kafkatest.Records(topic, want[0])...)

			// The follower serves the first message and then fails. The leader never stops offering it.
			var end, served atomic.Int64
			end.Store(1)
			fake.ControlKey(int16(kmsg.Fetch), func(r kmsg.Request) (kmsg.Response, error, bool) {
				fake.KeepControl()
				request := r.(*kmsg.FetchRequest)
				switch node := fake.CurrentNode(); {
				case node == leader && request.Rack != "":
					return emptyFetch(request, func(p *kmsg.FetchResponseTopicPartition) {
						p.HighWatermark, p.PreferredReadReplica = end.Load(), follower
					}), nil, true
				case node == follower && served.Add(1) > 1:
					return test.fault(fake, request), nil, true
				}
				return nil, nil, false
			})
			reader := start(t, b, "get", "lines", "-TP "+topic+" -AOR earliest -AP client.rack=near"+test.commands)
			reader.await("the follower to fail", func() bool { return served.Load() > 1 })
			b.Produce(t, kafkatest.Records(topic, want[1:]...)...)
			end.Store(6)
			equal(t, "GET", reader.succeeds(), lines(want))
		})
	}
}
