package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// Setting is one setting of a topic.
type Setting struct {
	Topic string `json:"topic"`
	Name  string `json:"name"`
	Value string `json:"value"`
	// Origin is topic, broker or default.
	Origin string `json:"origin"`
}

// Settings returns the settings of the topics of -TP, each topic's own first.
func Settings(ctx context.Context, c *cluster.Cluster, topics []commands.Topic) (rows []Setting, err error) {
	defer func() { err = fault.Default(fault.SourceDown, err) }()
	if _, err := selectPartitions(ctx, c, topics); err != nil { // it suggests a name for a missing topic
		return nil, err
	}
	request := &describeconfigs.Request{}
	for _, name := range topicNames(topics) {
		request.Resources = append(request.Resources, describeconfigs.RequestResource{ResourceType: int8(kafka.ResourceTypeTopic), ResourceName: name})
	}
	err = c.Retry(ctx, func(ctx context.Context) error {
		return c.OnAnyBroker(ctx, func(ctx context.Context, conn *wire.Conn) error {
			reply, err := wire.Ask[*describeconfigs.Response](ctx, conn, request)
			if err == nil {
				rows, err = settingsOf(reply)
			}
			return err
		})
	})
	if wire.Is(err, kafka.TopicAuthorizationFailed) {
		err = fault.Hint(err, "ask the cluster's owners for DescribeConfigs on the topic")
	}
	slices.SortFunc(rows, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name))
	})
	return rows, err
}

func settingsOf(reply *describeconfigs.Response) (rows []Setting, err error) {
	for _, topic := range reply.Resources {
		if err := wire.Code(topic.ErrorCode); err != nil {
			return nil, cluster.Explain("topic "+topic.ResourceName, err)
		}
		for _, entry := range topic.ConfigEntries {
			row := Setting{Topic: topic.ResourceName, Name: entry.ConfigName, Value: entry.ConfigValue, Origin: "broker"}
			switch kmsg.ConfigSource(entry.ConfigSource) {
			case kmsg.ConfigSourceDynamicTopicConfig:
				row.Origin = "topic"
			case kmsg.ConfigSourceDefaultConfig:
				row.Origin = "default"
			}
			if entry.IsSensitive {
				row.Value = "[hidden]"
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (s Setting) rank() int { return slices.Index([]string{"topic", "broker", "default"}, s.Origin) }

func (Setting) headings() []string { return []string{"TOPIC", "SETTING", "VALUE", "FROM"} }

func (s Setting) cells() []string { return []string{s.Topic, s.Name, cmp.Or(s.Value, "-"), s.Origin} }
