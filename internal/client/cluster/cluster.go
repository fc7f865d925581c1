// Package cluster knows where things are in a Kafka cluster: brokers, leaders
// and coordinators. It lends connections to them and retries what may be retried.
package cluster

import (
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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
	spread int // random, so that clients do not all ask the same brokers

	requestLimit atomic.Int32

	mu           sync.Mutex
	id           string
	brokers      map[int32]string // nil until the first metadata reply
	topics       map[string]cachedTopic
	coordinators map[Coordinator]string
	responsive   string // the address that last answered a request for any broker
	idle         map[string][]idleConn
	reached      map[string]bool
	failedAt     map[string]time.Time // when an address last failed to answer, or was slower than another
	failingSince time.Time            // the first failed dial of an advertised address
	closed       bool
}

// New returns a Cluster that connects when it is first asked something.
func New(config Config) *Cluster {
	if config.Trace == nil {
		config.Trace = slog.New(slog.DiscardHandler)
	}
	return &Cluster{
		spread:       rand.IntN(1 << 16),
		config:       config,
		topics:       map[string]cachedTopic{},
		coordinators: map[Coordinator]string{},
		idle:         map[string][]idleConn{},
		failedAt:     map[string]time.Time{},
		reached:      map[string]bool{},
	}
}

// Config returns the settings that the cluster was made with.
func (c *Cluster) Config() *Config { return &c.config }

// Trace returns the logger for -T traces.
func (c *Cluster) Trace() *slog.Logger { return c.config.Trace }
