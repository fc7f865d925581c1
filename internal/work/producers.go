package work

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// lane holds the producers for one set of settings. A commit has its producer
// to itself, so that one commit's failure never touches another's messages.
type lane struct {
	lease
	pool    *Pool
	key     laneKey
	cluster *cluster.Cluster
	config  produce.Config
	// turn lets one commit at a time use a transactional id.
	turn   chan struct{}
	warned sync.Once
	fitter timeoutFitter

	mu   sync.Mutex
	idle []*produce.Producer
}

type laneKey struct {
	connection commands.Connection
	delivery   commands.Delivery
}

// ownerKey names a transactional id. A second producer for one would fence the first.
type ownerKey struct{ clusterID, transactionalID string }

// lane finds or makes a lane. The lock is held.
func (p *Pool) lane(key laneKey) (*lane, error) {
	if l := p.lanes[key]; l != nil {
		return l, nil
	}
	d := key.delivery
	codec, err := batch.ParseCodec(cmp.Or(d.Compression, "none"))
	if err != nil {
		return nil, fault.Default(fault.Usage, err)
	}
	config := produce.Config{
		Acks: d.Acks, Idempotent: d.Idempotent, Retries: d.Retries, Timeout: d.Timeout, MaxBlock: d.MaxBlock,
		TransactionalID: d.TransactionalID, TransactionTimeout: cmp.Or(d.TransactionTimeout, defaultTransactionTimeout),
		Codec: codec, Memory: int(d.BufferMemory), BatchSize: d.BatchSize, MaxRequestSize: d.MaxRequestSize,
		MaxInFlight: max(d.MaxInFlight, 1), Linger: d.Linger, RoundRobin: d.RoundRobin, CreateTopics: d.CreateTopics,
	}
	c, err := p.cluster(key.connection)
	if err != nil {
		return nil, err
	}
	l := &lane{pool: p, key: key, cluster: c.Cluster, config: config, fitter: timeoutFitter{usual: config.TransactionTimeout}, turn: make(chan struct{}, 1)}
	l.need(&c.lease)
	l.close = func() error {
		delete(p.lanes, key)
		maps.DeleteFunc(p.owners, func(_ ownerKey, owner *lane) bool { return owner == l })
		l.closeIdle()
		return nil
	}
	p.lanes[key] = l
	return l, nil
}

func (l *lane) transactional() bool { return l.config.TransactionalID != "" }

// owner returns the lane that writes for l: itself, or the first with its -TID.
func (l *lane) owner(ctx context.Context) (*lane, error) {
	if !l.transactional() {
		return l, nil
	}
	id, err := l.cluster.ID(ctx)
	if err != nil {
		return nil, fault.UnlessOutage(err)
	}
	key := ownerKey{id, l.config.TransactionalID}
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if l.pool.owners[key] == nil {
		l.pool.owners[key] = l
	}
	owner := l.pool.owners[key]
	if owner != l && !slices.Contains(l.needs, &owner.lease) {
		l.need(&owner.lease)
	}
	l.join(owner)
	return owner, nil
}

// join warns, once, if l loses settings of its own by writing through owner.
func (l *lane) join(owner *lane) {
	if l.key.connection.Security != owner.key.connection.Security || l.config.Codec != batch.None && l.config.Codec != owner.config.Codec {
		l.warned.Do(func() {
			l.pool.log.Warn("outputs in one transaction share one producer, so the -CT and the login of the first with this -TID apply to all",
				"transactional_id", owner.config.TransactionalID)
		})
	}
}

func (l *lane) connect(ctx context.Context) error {
	if _, err := l.cluster.ID(ctx); err != nil || !l.transactional() {
		return fault.UnlessOutage(err)
	}
	producer, err := l.acquire(ctx)
	if err != nil {
		return err
	}
	defer l.release(producer)
	return producer.Init(ctx)
}

func (l *lane) acquire(ctx context.Context) (*produce.Producer, error) {
	if l.transactional() {
		select {
		case l.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for transactional id %s: %w", l.config.TransactionalID, ctx.Err())
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.idle); n > 0 {
		producer := l.idle[n-1]
		l.idle = l.idle[:n-1]
		return producer, nil
	}
	return produce.New(l.cluster, l.config), nil
}

func (l *lane) release(producer *produce.Producer) {
	l.mu.Lock()
	l.idle = append(l.idle, producer)
	l.mu.Unlock()
	if l.transactional() {
		<-l.turn
	}
}

// closeIdle ends the producers that no commit is using.
func (l *lane) closeIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, producer := range l.idle {
		producer.Close()
	}
	l.idle = nil
}
