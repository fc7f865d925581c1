package write

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// Target is a Kafka output. It is safe for concurrent use.
type Target struct {
	settings *commands.Producer
	route    *route
	encoder  *schema.Encoder // nil for bytes
	need     *Need           // nil unless it is monitored
}

// route is what happens to a message once its topic and key are settled.
// Targets that differ only in those share one.
type route struct {
	lease     conn.Lease
	producers *producerPool
	ackFile   string
	set       *catchup.Set // under -CU
	forwards  bool         // see Pool.Forwarder
	completer Completer    // may be nil
}

type routeKey struct {
	producerKey
	ackFile   string
	set       setKey
	forwards  bool
	completer Completer
	// alone keeps an offline pool's targets apart, so that a test can tell which target each message was sent to.
	alone *commands.Producer
}

// Target returns the output that settings describe, which stays open until
// Release or the pool's Close. It does not connect.
func (p *Pool) Target(settings *commands.Producer) (*Target, error) {
	return p.target(settings, routeKey{})
}

// Forwarder is like Target, for messages that were read from Kafka and are passed on unchanged.
// Their first producer may have compressed them, so those that do not fit otherwise are compressed again.
func (p *Pool) Forwarder(settings *commands.Producer) (*Target, error) {
	return p.target(settings, routeKey{forwards: true})
}

// target fills in the rest of the key from the settings.
func (p *Pool) target(settings *commands.Producer, key routeKey) (*Target, error) {
	encoder, err := p.Schemas.Encoder(settings.Schemas)
	if err != nil {
		return nil, err
	}
	key.producerKey = producerKey{settings.Connection, settings.Delivery}
	key.ackFile = settings.AckFile
	if p.Offline() {
		key.alone = settings
	}
	if settings.CatchUp != "" {
		key.set = newSetKey(settings.Connection, settings.CatchUp, settings.Topics)
	}
	p.leases.Lock()
	defer p.leases.Unlock()
	r, err := p.route(key)
	if err != nil {
		return nil, err
	}
	r.lease.Hold()
	return &Target{settings: settings, route: r, encoder: encoder}, nil
}

// route finds or makes a route. The lock is held.
func (p *Pool) route(key routeKey) (*route, error) {
	if r := p.routes[key]; r != nil {
		return r, nil
	}
	pp, err := p.producerPool(key.producerKey)
	if err != nil {
		return nil, err
	}
	r := &route{producers: pp, ackFile: key.ackFile, forwards: key.forwards, completer: key.completer}
	r.lease.Need(&pp.lease)
	if key.set.name != "" {
		set, err := p.set(key.set)
		if err != nil {
			return nil, err
		}
		r.lease.Need(&set.lease)
		r.set = set.Set
	}
	r.lease.Queue = &p.unused
	if pp.transactional() {
		r.lease.Queue = &p.unusedTransactional
	}
	r.lease.Close = func() error {
		delete(p.routes, key)
		return nil
	}
	p.routes[key] = r
	return r, nil
}

// Release ends the use of t. What a unit has queued for it still commits.
func (t *Target) Release() { t.route.Release() }

func (r *route) Output() work.Output { return r.producers.pool }
func (r *route) Hold()               { r.lease.Share() }
func (r *route) Release()            { r.producers.pool.leases.Release(&r.lease) }

// Route returns what a unit files the target's messages under. In an offline pool each target has its own.
func (t *Target) Route() work.Route { return t.route }

// Put queues a copy of m in u.
func (t *Target) Put(u *work.Unit, m *header.Message) error {
	var addressed header.Message
	if err := t.address(m, &addressed); err != nil {
		return err
	}
	t.need.noteWritten(addressed.Topic, addressed.Partition)
	return u.Put(t.route, &addressed)
}

// Send commits some messages in a unit of their own.
func (t *Target) Send(ctx context.Context, messages []header.Message) error {
	var unit work.Unit
	defer unit.Rollback()
	for i := range messages {
		if err := t.Put(&unit, &messages[i]); err != nil {
			return err
		}
	}
	return unit.Commit(ctx)
}

// Declare lets the target's -TID carry the offsets of u and its other outputs on that cluster, even if it gets no message.
func (t *Target) Declare(u *work.Unit) { u.Declare(t.route) }

// Connect reaches the cluster and takes over the target's -TID. That ends what
// a predecessor left open, which would otherwise hold up reading its offsets.
// It includes CheckPartition.
func (t *Target) Connect(ctx context.Context) error {
	pp, err := t.route.producers.owner(ctx)
	if err == nil {
		err = pp.connect(ctx)
	}
	if err != nil {
		return t.traced(fault.Default(fault.TargetDown, err))
	}
	return t.CheckPartition(ctx)
}

// CheckPartition reports an outage if -TP names a partition that does not exist. Otherwise a commit would blame each
// message for it, and set them all aside.
func (t *Target) CheckPartition(ctx context.Context) error {
	if len(t.settings.Topics) == 0 || t.settings.Topics[0].Partition <= 0 {
		return nil
	}
	named, pp := t.settings.Topics[0], t.route.producers
	err := produce.CheckPartition(ctx, pp.cluster, &pp.config, work.Partition{Topic: named.Name, Index: named.Partition})
	return t.traced(fault.Default(fault.TargetDown, err))
}

// traced writes err, if there is one, to the trace of the target's cluster and returns it.
func (t *Target) traced(err error) error { return conn.Traced(t.route.producers.cluster.Trace(), err) }

// address fills in out as m goes to this target.
func (t *Target) address(m, out *header.Message) error {
	*out = *m
	if len(t.settings.Topics) > 0 {
		named := &t.settings.Topics[0]
		// A partition number means nothing in another topic than its own.
		if named.Partition >= 0 {
			out.Partition = named.Partition
		} else if m.Topic != "" && (m.Topic != named.Name || t.route.set != nil) {
			out.Partition = header.AnyPartition
		}
		out.Topic = named.Name
	} else if m.Topic == "" {
		return fault.Hint(fault.New(fault.BadInput, "the message names no topic"), "give it one, or add -TP")
	}
	if out.Key == nil {
		out.Key = t.settings.Key
	}
	if len(out.Headers) == 0 {
		out.Headers = t.settings.Headers
	}
	return nil
}
