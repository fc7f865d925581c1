// Package work is the one commit path. A Unit gathers outputs, and Commit makes
// them visible and only then stores the offsets of the inputs, so that a crash
// repeats work and never loses it. Under -TID both happen in one transaction.
//
// Start with Commit. It writes to each Sink: Kafka, for the messages of all
// Targets, and one for each Output, such as a File. An Input is a Reader, which
// follows GET's rules, or what a Source gives an engine; in Kafka both read from a Feed.
package work

import (
	"container/list"
	"errors"
	"log/slog"
	"strings"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/security"
)

// Names for the client's types, as inputs use them.
type (
	// Partition names one partition of a topic.
	Partition = cluster.Partition
	// Position is the next offset to read, with the leader epoch before it.
	Position = cluster.Position
	// Offsets holds a position for each of some partitions.
	Offsets = cluster.Offsets
)

// Pool shares connections and producers. It closes those that have long been
// unused, and none that a Target, a Unit or a Feed holds. It is safe for concurrent use.
type Pool struct {
	log       *slog.Logger
	throttles throttleLog
	silences  wire.Silences
	offline   bool
	schemas   schema.Catalog

	mu            sync.Mutex
	clusters      map[commands.Connection]*pooledCluster
	routes        map[routeKey]*route
	producerPools map[producerKey]*producerPool
	owners        map[ownerKey]*producerPool
	sets          map[setKey]*pooledSet
	warned        map[string]bool
	own           ownTopics
	// Routes with a -TID queue apart, so that other outputs never push one out:
	// its next use would take the id over again, even from a rightful successor.
	unused, unusedTransactional list.List
}

type pooledCluster struct {
	*cluster.Cluster
	lease
}

// NewOfflinePool returns a pool whose targets only queue messages. It opens no
// trace file and no key store, and must never be asked to connect.
func NewOfflinePool() *Pool {
	p := NewPool(nil)
	p.offline = true
	return p
}

// NewPool returns a pool that gives its warnings to log.
func NewPool(log *slog.Logger) *Pool {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Pool{
		sets:          map[setKey]*pooledSet{},
		log:           log,
		schemas:       schema.Catalog{Log: log},
		warned:        map[string]bool{},
		clusters:      map[commands.Connection]*pooledCluster{},
		routes:        map[routeKey]*route{},
		producerPools: map[producerKey]*producerPool{},
		owners:        map[ownerKey]*producerPool{},
	}
}

// Cluster returns the cluster that settings describe, which stays open until
// Close. It reads their security files, but does not connect.
func (p *Pool) Cluster(settings commands.Connection) (*cluster.Cluster, error) {
	c, _, err := p.borrowCluster(settings)
	return c, err
}

// borrowCluster is Cluster for a caller that says when it is done.
func (p *Pool) borrowCluster(settings commands.Connection) (_ *cluster.Cluster, release func(), _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, err := p.cluster(settings)
	if err != nil {
		return nil, nil, err
	}
	c.hold()
	return c.Cluster, sync.OnceFunc(func() { p.release(&c.lease) }), nil
}

// cluster finds or makes a cluster. The lock is held.
func (p *Pool) cluster(settings commands.Connection) (*pooledCluster, error) {
	if c := p.clusters[settings]; c != nil {
		return c, nil
	}
	var files commands.Connection
	if !p.offline {
		files = settings
	}
	trace, closeTrace, err := openTrace(files.Trace)
	if err != nil {
		return nil, err
	}
	credentials, err := security.Load(files.Security)
	if err != nil {
		return nil, errors.Join(traced(trace, err), closeTrace())
	}
	c := cluster.New(cluster.Config{
		Config: wire.Config{
			ClientID: settings.ClientID, Credentials: credentials, Trace: trace,
			Throttles: &wire.Throttles{Notify: p.noteThrottle}, Silences: &p.silences,
			ConnectTimeout: settings.ConnectTimeout, RequestTimeout: settings.RequestTimeout,
			SendBuffer: settings.SendBuffer, ReceiveBuffer: settings.ReceiveBuffer,
		},
		Seeds:      strings.Split(settings.Servers, ","),
		APITimeout: settings.APITimeout, MetadataMaxAge: settings.MetadataMaxAge,
		RetryBackoff: settings.RetryBackoff, RetryBackoffMax: settings.RetryBackoffMax,
	})
	pooled := &pooledCluster{Cluster: c}
	pooled.queue = &p.unused
	pooled.close = func() error {
		delete(p.clusters, settings)
		c.Close()
		credentials.Close()
		return closeTrace()
	}
	p.clusters[settings] = pooled
	return pooled, nil
}

// Silent names a broker that is late with an answer to the pool just now, or returns "".
func (p *Pool) Silent() string { return p.silences.Longest() }

// checkCredentials warns once of each changed security file that cannot be used.
func (p *Pool) checkCredentials() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.clusters {
		if err := c.Config().Credentials.Outdated(); err != nil && !p.warned[err.Error()] {
			p.warned[err.Error()] = true
			p.log.Warn("a security file has changed and cannot be used, so its earlier content still is", "error", fault.Describe(err))
		}
	}
}

// Close ends the producers and connections. Close Readers and Feeds first.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.schemas.Close()
	var err error
	for _, r := range p.routes {
		err = errors.Join(err, r.end())
	}
	for _, set := range p.sets {
		err = errors.Join(err, set.end())
	}
	for _, c := range p.clusters {
		err = errors.Join(err, c.end())
	}
	return err
}
