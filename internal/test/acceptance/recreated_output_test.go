package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func replaceOutput(t *testing.T, b *kafkatest.Broker, topic string, partitions int) {
	t.Helper()
	_, err := b.Admin(t).DeleteTopic(kafkatest.Context(t), topic)
	must(t, err)
	// The controller answers before the broker has heard. The broker applies its
	// metadata in order, so the old topic is gone once it knows a later one.
	b.Topic(t, 1)
	b.CreateTopic(t, topic, partitions)
}

func TestARecreatedOutputGetsItsKeysByTheNewCount(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{3, 6, 8} {
		for _, transactional := range []bool{false, true} {
			t.Run(fmt.Sprint(partitions, transactional), func(t *testing.T) {
				if transactional && partitions >= 6 { // only fewer partitions give a new topic away without its id
					kafkatest.NotOnEventHubs(t, "topic ids")
				}
				t.Parallel()
				b := kafkatest.Shared(t)
				topic, s := b.Topic(t, 6), newSession(t)
				commands := "-SRV " + b.Addr() + " -TP " + topic
				if transactional {
					commands += " -TID " + b.Name(t)
				}
				write := func(keys []string) {
					for _, key := range keys {
						queue(t, s, commands+" -KEY "+key, key)
					}
					must(t, s.Commit(kafkatest.Context(t)))
				}
				write(numbered(0, 50))
				replaceOutput(t, b, topic, partitions)
				// The producer looks at a topic once a second at most, and a GET of an empty one takes that long.
				get(t, b, "-TP "+topic+":0-0 -LSN 1")
				write(numbered(50, 50))

				records := b.ReadAll(t, topic)
				equal(t, "the new topic", sorted(kafkatest.Values(records)), sorted(numbered(50, 50)))
				theirs := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
				for _, record := range records {
					equal(t, "the partition of "+string(record.Key), int(record.Partition), theirs.Partition(record, partitions))
				}
			})
		}
	}
}

func TestACommitOutlivesItsOutputsPartitions(t *testing.T) {
	t.Parallel()
	for name, held := range map[string]kmsg.Key{"plain": kmsg.Produce, "enlisting": kmsg.AddPartitionsToTxn, "transaction": kmsg.Produce} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			topic, s := b.Topic(t, 6), newSession(t)
			commands := "-SRV " + b.Addr() + " -TP " + topic
			if name != "plain" {
				commands += " -TID " + b.Name(t)
			}
			hold := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(held), Request: faultproxy.Hold})
			queue(t, s, commands, numbered(0, 60)...)
			committed := make(chan error, 1)
			go func() { committed <- s.Commit(t.Context()) }()
			kafkatest.Await(t, "the request", hold.Hit())
			replaceOutput(t, b, topic, 2)
			hold.Remove()
			must(t, kafkatest.Await(t, "the commit", committed))
			equal(t, "the new topic", sorted(values(stored(t, b, topic))), sorted(numbered(0, 60)))
		})
	}
}

func TestOnlyTheSameTopicCanHaveLostMessages(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	t.Parallel()
	for _, recreated := range []bool{false, true} {
		b, proxy := kafkatest.Proxied(t)
		topic := b.Topic(t, 1)
		commands := "-TP " + topic + smallBatches + " -AP max.in.flight.requests.per.connection=1"
		proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Times: 2, Answer: faultproxy.Failing(kerr.OutOfOrderSequenceNumber)})
		if recreated {
			proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Metadata), Times: faultproxy.Always, Edit: func(_ kmsg.Request, reply kmsg.Response) {
				for i := range reply.(*kmsg.MetadataResponse).Topics {
					reply.(*kmsg.MetadataResponse).Topics[i].TopicID[0] += byte(b.Ends(t, topic)[0])
				}
			}})
		}
		writer := start(t, b, "put", "lines", commands).send(lines(numbered(0, 100)))
		writer.stdin.Close()
		equal(t, "PUT succeeded", writer.wait() == 0, recreated)
		equal(t, "it speaks of a loss", strings.Contains(writer.stderr.String(), "has lost messages"), !recreated)
	}
}
