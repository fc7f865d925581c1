// Package cluster knows where things are in a Kafka cluster: brokers, leaders
// and coordinators. It lends connections to them and retries what may be retried.
package cluster

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/client/wire"
)

// Config says how to reach a cluster.
type Config struct {
	wire.Config
	Seeds           []string      // bootstrap.servers
	APITimeout      time.Duration // default.api.timeout.ms: how long Retry keeps trying
	RetryBackoff    time.Duration // retry.backoff.ms
	RetryBackoffMax time.Duration // retry.backoff.max.ms
	MetadataMaxAge  time.Duration // metadata.max.age.ms
}

// Cluster is safe for concurrent use. It runs no goroutine of its own.
type Cluster struct {
	config Config

	mu           sync.Mutex
	id           string
	brokers      map[int32]string // nil until the first metadata reply
	topics       map[string]cachedTopic
	coordinators map[Coordinator]string
	responsive   string // the address that last answered a request for any broker
	idle         map[string][]idleConn
	reached      map[string]bool
	failingSince time.Time // the first failed dial of an advertised address
	closed       bool
}

// New returns a Cluster that connects when it is first asked something.
func New(config Config) *Cluster {
	if config.Trace == nil {
		config.Trace = slog.New(slog.DiscardHandler)
	}
	return &Cluster{
		config:       config,
		topics:       map[string]cachedTopic{},
		coordinators: map[Coordinator]string{},
		idle:         map[string][]idleConn{},
		reached:      map[string]bool{},
	}
}

// Config returns the settings that the cluster was made with.
func (c *Cluster) Config() *Config { return &c.config }

// Trace returns the logger for -T traces.
func (c *Cluster) Trace() *slog.Logger { return c.config.Trace }

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// String returns the partition as -TP writes it.
func (p Partition) String() string { return fmt.Sprintf("%s:%d", p.Topic, p.Index) }

// Compare orders partitions by topic, then by index.
func (p Partition) Compare(other Partition) int {
	return cmp.Or(cmp.Compare(p.Topic, other.Topic), cmp.Compare(p.Index, other.Index))
}

// NoEpoch is a leader epoch that is not known.
const NoEpoch = -1

// Position is a place in a partition.
type Position struct {
	// Offset is the next offset to read.
	Offset int64
	// Epoch is the leader epoch of the record before it, or NoEpoch. It lets a
	// later leader tell whether that record is still in the log.
	Epoch int32
}

// Offsets holds a position for each of some partitions.
type Offsets = map[Partition]Position

// Sorted returns the partitions of a map in order.
func Sorted[V any](byPartition map[Partition]V) []Partition {
	return slices.SortedFunc(maps.Keys(byPartition), Partition.Compare)
}

// ByTopic groups partition indexes as requests carry them.
func ByTopic(partitions []Partition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Topic] = append(topics[p.Topic], p.Index)
	}
	return topics
}

// TopicNames returns the distinct topics of partitions, in order.
func TopicNames(partitions []Partition) []string {
	return slices.Sorted(maps.Keys(ByTopic(partitions)))
}
