package match

import (
	"context"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
)

// StateSuffix ends the name of the topic that holds a map's state.
const StateSuffix = ".state"

// RowsSuffix ends the name of an outbox's register.
const RowsSuffix = ".rows"

// TimesSuffix ends the name of a schedule's register.
const TimesSuffix = ".times"

// RegisterSuffix ends the name of the topic in which a folder under -TID records its sent files.
const RegisterSuffix = ".files"

// ReplayMarksSuffix ends the name of the topic that notes which messages of an error topic were replayed.
const ReplayMarksSuffix = "-replay-marks"

var (
	// No pattern takes a topic with one of the reservedSuffixes.
	reservedSuffixes = []string{RegisterSuffix, ReplayMarksSuffix, catchup.ControlTopic("")}
	// Users' topics have the commonSuffixes too: see holdsState.
	commonSuffixes = []string{StateSuffix, RowsSuffix, TimesSuffix}
)

func endsIn(topic string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(topic, suffix) })
}

// HasOwnName reports whether a topic is named like those in which Kafka or the adapter keep their own records.
func HasOwnName(topic string) bool {
	return strings.HasPrefix(topic, "__") || endsIn(topic, reservedSuffixes) || endsIn(topic, commonSuffixes)
}

// holdsState reports whether a topic that a pattern would take looks like one that holds a map's state or a register.
// The name alone would not do, since users have topics such as devices.state, which their patterns must go on reading.
func holdsState(ctx context.Context, c *cluster.Cluster, s *commands.Consumer, topic cluster.Topic) (bool, error) {
	if !endsIn(topic.Name, commonSuffixes) || len(topic.Partitions) != 1 || !TakenByPattern(s, topic.Name) {
		return false, nil
	}
	policy, err := c.CleanupPolicy(ctx, topic.Name)
	if wire.Is(err, kafka.TopicAuthorizationFailed, kafka.UnknownTopicOrPartition) {
		return false, nil
	}
	return policy == "compact", err
}
