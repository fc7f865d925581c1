package write

import (
	"context"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/work"
)

// Rider is a work.Committer whose progress can be part of a Kafka transaction, as offsets or as a record.
type Rider interface {
	// Cluster returns where the transaction must be, or nil if this progress needs none.
	Cluster(p *work.Progress) *cluster.Cluster
	// Admit is given the transactional id that the commit uses on that cluster, and may refuse it.
	Admit(transactionalID string) error
	// Ride adds p to the transaction, after its messages are sent.
	Ride(ctx context.Context, producer *produce.Producer, p *work.Progress) error
}

// Carry implements work.Carrier. Only the first transaction that is asked for can carry, since it must commit last.
func (k *tx) Carry(ctx context.Context, p *work.Progress) (bool, error) {
	rider, ok := p.Committer.(Rider)
	if !ok {
		return false, nil
	}
	on := rider.Cluster(p)
	if on == nil {
		return false, nil
	}
	d, err := k.transactionOn(ctx, on)
	SpareDescriptors(p.Index, on)
	if d == nil {
		return false, err
	}
	if err := rider.Admit(d.producers.config.TransactionalID); err != nil {
		return false, err
	}
	if k.carrier != nil && k.carrier != d {
		return false, nil
	}
	k.carrier = d
	k.riders = append(k.riders, p)
	return true, nil
}

func (k *tx) addRiders(ctx context.Context) error {
	for _, p := range k.riders {
		stored := k.carrier.stored
		err := p.Committer.(Rider).Ride(ctx, k.carrier.producer, p)
		k.carrier.stored = stored // a record of progress is none of the user's messages
		if err != nil {
			return err
		}
	}
	return nil
}

// Transaction is a use of a -TID for something other than messages.
type Transaction struct{ d *delivery }

// Transact begins a transaction under a -TID that is in use on a cluster, or returns nil if there is none. Call End.
func (p *Pool) Transact(ctx context.Context, clusterID string) (*Transaction, error) {
	owner := p.transactionalProducers(clusterID)
	if owner == nil {
		return nil, nil
	}
	d := &delivery{producers: owner}
	if err := d.begin(ctx, 0); err != nil {
		return nil, err
	}
	return &Transaction{d}, nil
}

// Producer returns the producer whose transaction it is.
func (t *Transaction) Producer() *produce.Producer { return t.d.producer }

// Commit commits it.
func (t *Transaction) Commit(ctx context.Context) error { return t.d.commit(ctx) }

// End aborts it unless it has committed. If the producer is fenced, the next commit is too, and reports that.
func (t *Transaction) End(ctx context.Context) { _ = t.d.finish(ctx) }

func (p *Pool) transactionalProducers(clusterID string) *producerPool {
	p.leases.Lock()
	defer p.leases.Unlock()
	for key, owner := range p.owners {
		if key.clusterID == clusterID {
			return owner
		}
	}
	return nil
}
