// Package write sends messages to Kafka. A Target queues them in a unit, and its
// Pool is the work.Output that a commit sends them through. Start with Pool.Begin.
package write

import (
	"container/list"
	"errors"
	"log/slog"
	"sync"

	"kafka-adapter/internal/card/kafka/conn"
)

// Pool shares producers, as well as connections. It closes those that have long been
// unused, and none that a Target or a Unit holds. It is safe for concurrent use.
type Pool struct {
	*conn.Pool
	monitors monitors
	busy     sync.Map // its keys are the producers that commits are using

	leases        conn.Leases // its lock guards all below
	routes        map[routeKey]*route
	producerPools map[producerKey]*producerPool
	owners        map[ownerKey]*producerPool
	sets          map[setKey]*pooledSet
	own           ownTopics
	takenOnce     string // a transactional id
	// Routes with a -TID queue apart, so that other outputs never push one out:
	// its next use would take the id over again, even from a rightful successor.
	unused, unusedTransactional list.List
}

// NewPool returns a pool that gives its warnings to log, which may be nil.
func NewPool(log *slog.Logger) *Pool { return newPool(conn.NewPool(log)) }

// NewOfflinePool returns a pool whose targets only queue messages. It opens no
// trace file and no key store, and must never be asked to connect.
func NewOfflinePool() *Pool { return newPool(conn.NewOfflinePool()) }

func newPool(connections *conn.Pool) *Pool {
	return &Pool{
		Pool:          connections,
		leases:        conn.Leases{Log: connections.Log},
		routes:        map[routeKey]*route{},
		producerPools: map[producerKey]*producerPool{},
		owners:        map[ownerKey]*producerPool{},
		sets:          map[setKey]*pooledSet{},
	}
}

// TakeOnce has commits fail with fault.ErrFenced where they would take this transactional id
// afresh, as after a transaction has timed out. Call it before any target has the id.
func (p *Pool) TakeOnce(transactionalID string) {
	p.leases.Lock()
	defer p.leases.Unlock()
	p.takenOnce = transactionalID
}

// Close ends the producers and connections. Close readers and feeds first.
func (p *Pool) Close() error {
	p.monitors.close()
	p.leases.Lock()
	defer p.leases.Unlock()
	var err error
	for _, r := range p.routes {
		err = errors.Join(err, r.lease.End())
	}
	for _, set := range p.sets {
		err = errors.Join(err, set.lease.End())
	}
	return errors.Join(err, p.Pool.Close())
}
