package produce

import (
	"math"
	"slices"
	"time"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
)

const (
	// dedupWindow is how many of a producer's batches a broker remembers for each partition.
	dedupWindow = 5
	// trustTime is how long after an acknowledgement the broker surely still knows us.
	trustTime = time.Second
)

// pending is a batch that has no outcome yet.
type pending struct {
	batch.Builder
	part    *partition
	tags    []int64
	room    int // the size up to which Send may add without asking
	charged int // bytes counted against the memory bound
	created time.Time

	producer batch.Producer
	numbered bool // producer is set, and must stay as it is for every retry
	flying   bool
	failures int64
	doubtful bool // an attempt may have stored it
}

// partition is the queue of one partition's unsettled batches, oldest first.
type partition struct {
	id       cluster.Partition
	topic    *topic
	leader   int32 // cluster.NoLeader while it must be looked up
	offline  bool
	queue    []*pending
	open     *pending // the last of queue, while it takes messages
	lastSize int

	flying       int
	carrier      *sender // of the flying batches
	notBefore    time.Time
	trouble      error
	delays       int       // in a row
	provenAt     time.Time // when the oldest batch was last acknowledged
	storedIn     uint64    // the last use in which something was stored
	excusedUntil time.Time // delivery.timeout.ms counts from here at the earliest; see throttle
	lossIn       uint64    // the last use in which the broker seemed to have lost messages

	sequence int32
	bump     int16 // added to the producer's epoch; see renumber
	enlisted bool  // in the current transaction
}

func (p *Producer) newPending(part *partition, builder batch.Builder, created time.Time) *pending {
	b := &pending{}
	if n := len(p.spare); n > 0 {
		b, p.spare = p.spare[n-1], p.spare[:n-1]
	}
	*b = pending{Builder: builder, part: part, tags: b.tags[:0], charged: builder.Capacity(), created: created}
	p.memory += b.charged
	p.unsettled++
	return b
}

// discard takes a batch out of its queue, and frees it.
func (p *Producer) discard(b *pending) {
	part := b.part
	part.queue = slices.DeleteFunc(part.queue, func(other *pending) bool { return other == b })
	if part.open == b {
		part.open = nil
	}
	b.Release()
	p.memory -= b.charged
	p.unsettled--
	if p.unsettled == 0 {
		p.lastTopic = nil // so that a Send after a silence looks at its topic again
	}
	if len(p.spare) < 64 {
		p.spare = append(p.spare, b)
	}
	p.settled.Raise()
}

// window is how many of the partition's batches may be on their way at once.
//
// A broker that has no state for a producer takes any sequence number. If it
// refused our first batch, it would store the second ahead of it. So batches
// go singly until one is acknowledged, and again after any failure or silence.
func (p *Producer) window(part *partition, now time.Time) int {
	switch {
	case p.config.Acks == 0:
		return p.config.MaxInFlight
	case !p.config.Idempotent || now.Sub(part.provenAt) > trustTime:
		return 1
	}
	return min(p.config.MaxInFlight, dedupWindow)
}

// nextBatch returns the batch that s may send now, or else when to ask again (zero: when woken).
func (p *Producer) nextBatch(part *partition, s *sender, now time.Time) (*pending, time.Time) {
	switch {
	case part.leader != s.broker, part.flying == len(part.queue), part.flying >= p.window(part, now),
		part.flying > 0 && part.carrier != s, p.transactional() && !part.enlisted:
		return nil, time.Time{}
	case now.Before(part.notBefore):
		return nil, part.notBefore
	}
	b := part.queue[slices.IndexFunc(part.queue, func(b *pending) bool { return !b.flying })]
	if b == part.open && !p.urgent {
		// While a request is out, a part-filled batch loses little by filling further.
		if s.flying > 0 {
			return nil, time.Time{}
		}
		if due := b.created.Add(p.config.Linger); now.Before(due) {
			return nil, due
		}
	}
	return b, time.Time{}
}

// launch marks a batch as on its way, and numbers it if this is its first attempt.
func (p *Producer) launch(b *pending, s *sender) {
	part := b.part
	if b == part.open {
		part.lastSize, part.open = b.Size(), nil
	}
	b.flying, part.carrier = true, s
	part.flying++
	switch {
	case b.numbered:
	case p.config.Idempotent:
		b.producer = batch.Producer{ID: p.identity.id, Epoch: p.identity.epoch + part.bump, Sequence: part.sequence, Transactional: p.transactional()}
		part.sequence = addSequence(part.sequence, b.Count())
	default:
		b.producer = batch.Producer{ID: -1, Epoch: -1, Sequence: -1}
	}
	b.numbered = true
}

func addSequence(sequence int32, count int) int32 {
	return int32((int64(sequence) + int64(count)) & math.MaxInt32)
}

// split replaces a refused batch by its halves. They keep its sequence
// numbers, so the batches behind it keep theirs.
func (p *Producer) split(b *pending) {
	part := b.part
	frontBuilder, backBuilder := b.Halves()
	front, back := p.newPending(part, frontBuilder, b.created), p.newPending(part, backBuilder, b.created)
	front.tags, back.tags = append(front.tags, b.tags[:front.Count()]...), append(back.tags, b.tags[front.Count():]...)
	for _, half := range []*pending{front, back} {
		half.producer, half.numbered, half.doubtful = b.producer, true, b.doubtful
	}
	if p.config.Idempotent {
		back.producer.Sequence = addSequence(b.producer.Sequence, front.Count())
	}
	part.queue = slices.Insert(part.queue, slices.Index(part.queue, b), front, back)
	p.discard(b)
}

// renumber starts the partition's sequence again under a higher epoch, for a
// broker that has forgotten us. That is safe only if no batch in the queue can
// already be stored under its old number.
func (p *Producer) renumber(part *partition) bool {
	if p.transactional() || part.flying > 0 || int(p.identity.epoch)+int(part.bump) >= math.MaxInt16-1 ||
		slices.ContainsFunc(part.queue, func(b *pending) bool { return b.doubtful }) {
		return false
	}
	part.bump++
	part.sequence = 0
	for _, b := range part.queue {
		b.numbered = false
	}
	return true
}
