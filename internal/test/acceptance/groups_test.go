package acceptance

import (
	"encoding/json"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

func TestGroupsShowsAnotherClientsMembersInEitherProtocol(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	for protocol, options := range map[string][]kgo.Opt{
		"classic":  nil,
		"consumer": {kgo.ServerSideBalancer()},
	} {
		t.Run(protocol, func(t *testing.T) {
			if protocol == "consumer" {
				kafkatest.NeedReal(t) // kfake leaves the topic's name out of the assignment
				kafkatest.NeedConsumerProtocol(t)
			}
			topic, group := b.Topic(t, 2), b.Name(t)
			b.Produce(t, kafkatest.Records(topic, "one")...)
			judge := b.Client(t, append(options, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.ClientID("judge"), kgo.DisableAutoCommit())...)
			must(t, judge.CommitRecords(t.Context(), judge.PollFetches(kafkatest.Context(t)).Records()...))
			b.Produce(t, kafkatest.Records(topic, "two", "three")...)

			type member struct {
				Client     string
				Partitions map[string][]int32
			}
			type row struct {
				Group, State, Protocol string
				Lag                    int64
				Members                []member
			}
			groups := func(into any, args ...string) {
				args = append([]string{"groups", "--json", "-SRV", b.Addr()}, args...)
				must(t, json.Unmarshal(kafkatest.Output(t, kafkatest.Command(t, kafkatest.Binary(t), args...)), into))
			}
			var one row
			groups(&one, "-GID", group)
			equal(t, "the group", one, row{group, "Stable", protocol, 2, []member{{"judge", map[string][]int32{topic: {0, 1}}}}})
			var list []row
			groups(&list, "-TP", topic)
			equal(t, "the list", list, []row{{group, "Stable", protocol, 2, nil}})
		})
	}
}
