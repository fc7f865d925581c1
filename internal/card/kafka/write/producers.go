package write

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// producerPool holds the producers for one set of settings. A commit has its producer
// to itself, so that one commit's failure never touches another's messages.
type producerPool struct {
	lease   conn.Lease
	pool    *Pool
	key     producerKey
	cluster *cluster.Cluster
	config  produce.Config
	// turn is held by the commit that uses the transactional id, since only one may at a time.
	turn   chan struct{}
	warned sync.Once
	fitter *TimeoutFitter

	mu   sync.Mutex
	idle []*produce.Producer
}

type producerKey struct {
	connection commands.Connection
	delivery   commands.Delivery
}

// ownerKey names a transactional id. A second producer for one would fence the first.
type ownerKey struct{ clusterID, transactionalID string }

// producerPool finds or makes one. The lock is held.
func (p *Pool) producerPool(key producerKey) (*producerPool, error) {
	if pp := p.producerPools[key]; pp != nil {
		return pp, nil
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
	config.TakeOnce = p.takenOnce != "" && p.takenOnce == d.TransactionalID
	loan, err := p.Borrow(key.connection)
	if err != nil {
		return nil, err
	}
	pp := &producerPool{pool: p, key: key, cluster: loan.Cluster, config: config, fitter: &TimeoutFitter{usual: config.TransactionTimeout}, turn: make(chan struct{}, 1)}
	pp.lease.Close = func() error {
		delete(p.producerPools, key)
		maps.DeleteFunc(p.owners, func(_ ownerKey, owner *producerPool) bool { return owner == pp })
		pp.closeIdle()
		return loan.Drop()
	}
	p.producerPools[key] = pp
	return pp, nil
}

func (pp *producerPool) transactional() bool { return pp.config.TransactionalID != "" }

// fitsTimeout reports whether the transaction timeout is ours to choose.
func (pp *producerPool) fitsTimeout() bool {
	return pp.transactional() && pp.key.delivery.TransactionTimeout == 0
}

// owner returns the pool whose producer sends pp's messages. That is the first pool with the same -TID on the same
// cluster, which may be pp itself.
func (pp *producerPool) owner(ctx context.Context) (*producerPool, error) {
	if !pp.transactional() {
		return pp, nil
	}
	id, err := pp.cluster.ID(ctx)
	if err != nil {
		return nil, fault.UnlessOutage(err)
	}
	key := ownerKey{id, pp.config.TransactionalID}
	pp.pool.leases.Lock()
	defer pp.pool.leases.Unlock()
	if pp.pool.owners[key] == nil {
		pp.pool.owners[key] = pp
	}
	owner := pp.pool.owners[key]
	pp.lease.Need(&owner.lease)
	if err := pp.join(owner); err != nil {
		return nil, err
	}
	return owner, nil
}

// join checks that pp may write through owner, and warns once if it loses settings of its own by that.
func (pp *producerPool) join(owner *producerPool) error {
	if pp.key.connection.Security.Protocol.UsesTLS() && !owner.key.connection.Security.Protocol.UsesTLS() {
		return fault.Refuse("messages that are to go over TLS would be sent unencrypted, since they join the transaction "+
			owner.config.TransactionalID+", whose connection has none", "give the first output with that -TID the TLS listener and its settings too")
	}
	if pp.key.connection.Security != owner.key.connection.Security || pp.config.Codec != batch.None && pp.config.Codec != owner.config.Codec {
		pp.warned.Do(func() {
			pp.pool.Log.Warn("outputs in one transaction share one producer, so the -CT and the login of the first with this -TID apply to all",
				"transactional_id", owner.config.TransactionalID)
		})
	}
	return nil
}

func (pp *producerPool) connect(ctx context.Context) error {
	if _, err := pp.cluster.ID(ctx); err != nil || !pp.transactional() {
		return fault.UnlessOutage(err)
	}
	producer, err := pp.acquire(ctx)
	if err != nil {
		return err
	}
	defer pp.release(producer)
	return producer.Init(ctx)
}

func (pp *producerPool) acquire(ctx context.Context) (*produce.Producer, error) {
	if pp.transactional() {
		select {
		case pp.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for transactional id %s: %w", pp.config.TransactionalID, ctx.Err())
		}
	}
	pp.mu.Lock()
	defer pp.mu.Unlock()
	var producer *produce.Producer
	if n := len(pp.idle); n > 0 {
		producer = pp.idle[n-1]
		pp.idle = pp.idle[:n-1]
	} else {
		producer = produce.New(pp.cluster, pp.config)
	}
	pp.pool.busy.Store(producer, struct{}{})
	return producer, nil
}

func (pp *producerPool) release(producer *produce.Producer) {
	pp.pool.busy.Delete(producer)
	pp.mu.Lock()
	pp.idle = append(pp.idle, producer)
	pp.mu.Unlock()
	if pp.transactional() {
		<-pp.turn
	}
}

// closeIdle ends the producers that no commit is using.
func (pp *producerPool) closeIdle() {
	pp.mu.Lock()
	defer pp.mu.Unlock()
	for _, producer := range pp.idle {
		producer.Close()
	}
	pp.idle = nil
}
