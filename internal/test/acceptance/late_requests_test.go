package acceptance

import (
	"context"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// denyTopic answers as Kafka does when a transaction may not add one of a request's topics.
func denyTopic(name string) faultproxy.Rule {
	isDenied := func(topic kmsg.AddPartitionsToTxnRequestTopic) bool { return topic.Topic == name }
	return faultproxy.Rule{
		Keys: faultproxy.On(kmsg.AddPartitionsToTxn), Times: faultproxy.Always,
		When: func(request kmsg.Request) bool {
			return slices.ContainsFunc(request.(*kmsg.AddPartitionsToTxnRequest).Topics, isDenied)
		},
		Answer: func(request kmsg.Request) kmsg.Response {
			reply := request.ResponseKind().(*kmsg.AddPartitionsToTxnResponse)
			for _, topic := range request.(*kmsg.AddPartitionsToTxnRequest).Topics {
				code := kerr.OperationNotAttempted.Code
				if isDenied(topic) {
					code = kerr.TopicAuthorizationFailed.Code
				}
				reply.Topics = append(reply.Topics, kmsg.AddPartitionsToTxnResponseTopic{
					Topic: topic.Topic, Partitions: []kmsg.AddPartitionsToTxnResponseTopicPartition{{ErrorCode: code}},
				})
			}
			return reply
		},
	}
}

// On an older broker only a second abort marker, which has the new epoch, makes a partition refuse a late batch.
func TestLateBatchesAreShutOutAlthoughAnotherTopicIs(t *testing.T) {
	t.Parallel()
	for _, mishap := range []string{"deleted", "denied"} {
		t.Run(mishap, func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			proxy.LimitVersions(map[kmsg.Key]int16{kmsg.Produce: 9})
			kept, other := b.Topic(t, 1), b.Topic(t, 1)
			s, ctx := newSession(t), kafkatest.Context(t)
			to := "-SRV " + b.Addr() + " -TID " + b.Name(t) + " -AP transaction.timeout.ms=60000 -TP "
			must(t, s.Put(to+kept, []byte("aborted")))
			must(t, s.Put(to+other, []byte("aborted")))

			// The broker takes each batch for one that it may or may not have stored.
			sent := map[string]chan struct{}{kept: make(chan struct{}, 1), other: make(chan struct{}, 1)}
			unsure := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, Answer: func(request kmsg.Request) kmsg.Response {
				for _, topic := range request.(*kmsg.ProduceRequest).Topics {
					select {
					case sent[topic.Topic] <- struct{}{}:
					default:
					}
				}
				return faultproxy.Failing(kerr.RequestTimedOut)(request)
			}})
			committing, giveUp := context.WithCancel(ctx)
			defer giveUp()
			failed := make(chan error, 1)
			go func() { failed <- s.Commit(committing) }()
			kafkatest.Await(t, "a batch for one topic", sent[kept])
			kafkatest.Await(t, "a batch for the other", sent[other])
			var denial *faultproxy.Fault
			if mishap == "denied" {
				denial = proxy.Inject(denyTopic(other))
			} else {
				_, err := b.Admin(t).DeleteTopic(ctx, other)
				must(t, err)
			}
			giveUp()
			if kafkatest.Await(t, "the commit", failed) == nil {
				t.Fatal("the commit succeeded")
			}
			kafkatest.Eventually(t, "two abort markers", func() bool { return b.Ends(t, kept)[0] == 2 })
			if denial == nil {
				return
			}

			unsure.Remove()
			denial.Remove()
			s.Rollback()
			must(t, s.Put(to+other, []byte("committed")))
			must(t, s.Commit(ctx))
			equal(t, "the markers before the first message, once the right is back", b.ReadAll(t, other)[0].Offset, 2)
		})
	}
}
