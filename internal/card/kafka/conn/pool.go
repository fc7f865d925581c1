// Package conn shares connections to Kafka among all who have the same settings.
package conn

import (
	"container/list"
	"context"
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

// Pool shares connections. It closes those that have long been unused, and
// none that is on loan. It is safe for concurrent use.
type Pool struct {
	Log     *slog.Logger
	Schemas schema.Catalog

	throttles throttleLog
	silences  wire.Silences
	offline   bool

	leases   Leases // its lock guards all below
	clusters map[commands.Connection]*pooledCluster
	warned   map[string]bool
	unused   list.List
}

type pooledCluster struct {
	*cluster.Cluster
	lease Lease
}

// NewOfflinePool returns a pool that only checks settings. It opens no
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
		Log:      log,
		Schemas:  schema.Catalog{Log: log},
		leases:   Leases{Log: log},
		warned:   map[string]bool{},
		clusters: map[commands.Connection]*pooledCluster{},
	}
}

// Cluster returns the cluster that settings describe, which stays open until
// Close. It reads their security files, but does not connect.
func (p *Pool) Cluster(settings commands.Connection) (*cluster.Cluster, error) {
	loan, err := p.Borrow(settings)
	if err != nil {
		return nil, err
	}
	return loan.Cluster, nil
}

// Loan is one use of a cluster. End it with Return or Drop.
type Loan struct {
	Cluster *cluster.Cluster
	pool    *Pool
	lease   *Lease
	ended   sync.Once
}

// Borrow is like Cluster, but the caller ends the loan when it is done, so that the cluster can be closed early.
func (p *Pool) Borrow(settings commands.Connection) (*Loan, error) {
	p.leases.Lock()
	defer p.leases.Unlock()
	c, err := p.cluster(settings)
	if err != nil {
		return nil, err
	}
	c.lease.Hold()
	return &Loan{Cluster: c.Cluster, pool: p, lease: &c.lease}, nil
}

// Return leaves the cluster open for a while, in case it is wanted again.
func (l *Loan) Return() { l.ended.Do(func() { l.pool.leases.Release(l.lease) }) }

// Drop closes the cluster, unless someone else is using it.
func (l *Loan) Drop() (err error) {
	l.ended.Do(func() {
		l.pool.leases.Lock()
		defer l.pool.leases.Unlock()
		err = l.lease.drop()
	})
	return err
}

// Offline reports whether the pool must never connect.
func (p *Pool) Offline() bool { return p.offline }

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
		return nil, errors.Join(Traced(trace, err), closeTrace())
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
	pooled.lease.Queue = &p.unused
	pooled.lease.Close = func() error {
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

// CheckCredentials warns once of each changed security file that cannot be used.
func (p *Pool) CheckCredentials() {
	p.leases.Lock()
	defer p.leases.Unlock()
	for _, c := range p.clusters {
		if err := c.Config().Credentials.Outdated(); err != nil && !p.warned[err.Error()] {
			p.warned[err.Error()] = true
			p.Log.Warn("a security file has changed and cannot be used, so its earlier content still is", "error", fault.Describe(err))
		}
	}
}

// Close ends the connections.
func (p *Pool) Close() error {
	p.leases.Lock()
	defer p.leases.Unlock()
	p.Schemas.Close()
	var err error
	for _, c := range p.clusters {
		err = errors.Join(err, c.lease.End())
	}
	return err
}

// SameCluster reports whether two settings lead to one cluster.
func (p *Pool) SameCluster(ctx context.Context, a, b commands.Connection) (bool, error) {
	if a.Servers == b.Servers {
		return true, nil
	}
	var ids [2]string
	for i, connection := range []commands.Connection{a, b} {
		loan, err := p.Borrow(connection)
		if err != nil {
			return false, err
		}
		ids[i], err = loan.Cluster.ID(ctx)
		loan.Return()
		if err != nil {
			return false, err
		}
	}
	return ids[0] == ids[1], nil
}
