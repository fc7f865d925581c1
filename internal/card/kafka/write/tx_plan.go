package write

import (
	"cmp"
	"context"
	"slices"

	"kafka-adapter/internal/client/cluster"
)

// waveSize is how many producers of a commit send at once. A commit with more,
// as under a computed -CID, sends in waves, and each wave after the first
// closes its connections behind it. Transactions are all in the first, since
// they must stay open until the commit's end.
const waveSize = 32

// sendPlan names the producer that carries one route's messages in this commit.
type sendPlan struct {
	route    *route
	messages int
	delivery *delivery // nil if there is nothing to send
	tagBits  int64
}

func (k *tx) plan(r *route) *sendPlan {
	for i := range k.plans {
		if k.plans[i].route == r {
			return &k.plans[i]
		}
	}
	k.plans = append(k.plans, sendPlan{route: r})
	return &k.plans[len(k.plans)-1]
}

// count makes a plan for each route.
func (k *tx) count() {
	k.storedBefore = k.batch.StoredBefore()
	for load := range k.batch.Loads(k.pool) {
		k.plan(load.Route.(*route)).messages += load.Records - load.Done
		k.messages += int64(load.Records)
		k.storedBefore += int64(load.Done)
	}
}

// planDeliveries gives each route a delivery, those with a -TID first, so that the others can join them.
func (k *tx) planDeliveries(ctx context.Context) error {
	if err := k.refuseLoops(ctx); err != nil {
		return err
	}
	for _, transactional := range []bool{true, false} {
		for i := range k.plans {
			p := &k.plans[i]
			if p.route.producers.transactional() != transactional || p.messages == 0 && !transactional {
				continue
			}
			if err := k.planDelivery(ctx, p); err != nil {
				return err
			}
			SpareDescriptors(i, p.route.producers.cluster)
		}
	}
	slices.SortStableFunc(k.deliveries, func(a, b *delivery) int {
		return cmp.Compare(a.producers.config.TransactionalID, b.producers.config.TransactionalID)
	})
	return nil
}

func (k *tx) planDelivery(ctx context.Context, p *sendPlan) error {
	if err := p.route.follow(ctx); err != nil {
		return err
	}
	producers, err := k.producersFor(ctx, p.route.producers)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(k.deliveries, func(d *delivery) bool { return d.producers == producers })
	if index < 0 {
		index = len(k.deliveries)
		k.deliveries = append(k.deliveries, &delivery{producers: producers, acknowledged: k.acknowledge})
		if !producers.transactional() {
			k.lastWave = index / waveSize
			k.deliveries[index].wave = k.lastWave
		}
	}
	d := k.deliveries[index]
	p.delivery, d.oneByOne = d, d.oneByOne || p.route.producers.key.delivery.Sync
	_, err = d.acks.open(p.route.ackFile)
	if d.wave > 0 {
		_ = d.acks.close() // it is known to open, and has nothing to lose yet
	}
	return err
}

// producersFor returns the pool whose producer sends own's messages in this commit. A route without -TID joins a
// transaction on its cluster, if the commit has one.
func (k *tx) producersFor(ctx context.Context, own *producerPool) (*producerPool, error) {
	if own.transactional() {
		return own.owner(ctx)
	}
	d, err := k.transactionOn(ctx, own.cluster)
	if d == nil {
		return own, err
	}
	if err := own.join(d.producers); err != nil {
		return nil, err
	}
	return d.producers, nil
}

// transactionOn returns the commit's first transaction on a cluster, or nil.
func (k *tx) transactionOn(ctx context.Context, target *cluster.Cluster) (*delivery, error) {
	for _, d := range k.deliveries {
		if !d.producers.transactional() {
			continue
		}
		theirs, err := d.producers.cluster.ID(ctx)
		if err != nil {
			return nil, err
		}
		ours, err := target.ID(ctx)
		if err != nil {
			return nil, err
		}
		if ours == theirs {
			return d, nil
		}
	}
	return nil, nil
}

// SpareDescriptors closes the idle connections of the i-th cluster that a commit has contacted, once i reaches
// waveSize. A commit to many clusters would otherwise run out of file descriptors.
func SpareDescriptors(i int, asked *cluster.Cluster) {
	if i >= waveSize {
		asked.CloseIdle()
	}
}
