package produce

import (
	"math"
	"slices"
	"time"

	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/cluster"
)

const (
	// dedupWindow is how many of a producer's batches a broker remembers for each partition (KIP-98).
	dedupWindow = 5
	// trustTime is how long after an acknowledgement the broker surely still knows us.
	trustTime = time.Second
)

// producerBatch is a batch that has no outcome yet.
type producerBatch struct {
	batch.Builder
	part    *partition
	codec   batch.Codec
	tags    []int64
	room    int // the size up to which Send may add without asking
	charged int // bytes counted against the memory bound
	created time.Time

	producer    batch.Producer
	hasSequence bool // producer is set, and must stay as it is for every retry
	inFlight    bool
	failures    int64
	maybeStored bool // an attempt may have stored it
}

// partition is the queue of one partition's unsettled batches, oldest first.
type partition struct {
	id       cluster.Partition
	topic    *topic
	leader   int32 // cluster.NoLeader while it must be looked up
	offline  bool
	queue    []*producerBatch
	open     *producerBatch // the last of queue, while it takes messages
	lastSize int
	// countLimit, unless it is 0, is the most messages in a batch. It follows the distance between
	// refused messages, so that few are sent in vain when refusals come close together.
	countLimit   int
	sinceRefusal int // messages stored

	inFlight       int
	sentBy         *sender // of the batches in flight
	notBefore      time.Time
	lastErr        error
	delays         int       // in a row
	acknowledgedAt time.Time // when the oldest batch was last acknowledged
	storedInRound  uint64    // the last round in which something was stored
	throttledUntil time.Time // delivery.timeout.ms counts from here at the earliest; see throttle
	lossInRound    uint64    // the last round in which the broker seemed to have lost messages

	sequence      int32
	epochBump     int16 // added to the producer's epoch; see bumpEpoch
	inTransaction bool  // in the current transaction
}

func (p *Producer) newBatch(part *partition, builder batch.Builder, created time.Time) *producerBatch {
	b := &producerBatch{}
	if n := len(p.spare); n > 0 {
		b, p.spare = p.spare[n-1], p.spare[:n-1]
	}
	*b = producerBatch{Builder: builder, part: part, codec: p.config.Codec, tags: b.tags[:0], charged: builder.Capacity(), created: created}
	p.memory += b.charged
	p.unsettled++
	return b
}

// discard takes a batch out of its queue, and frees it.
func (p *Producer) discard(b *producerBatch) {
	part := b.part
	part.queue = slices.DeleteFunc(part.queue, func(other *producerBatch) bool { return other == b })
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

// window is how many of the partition's batches may be in flight at once.
//
// A broker that has no state for a producer takes any sequence number. If it
// refused our first batch, it would store the second ahead of it. So batches
// go singly until one is acknowledged, and again after any failure or silence.
func (p *Producer) window(part *partition, now time.Time) int {
	switch {
	case p.config.Acks == 0:
		return p.config.MaxInFlight
	case !p.config.Idempotent || p.wary(part) || now.Sub(part.acknowledgedAt) > trustTime:
		return 1
	}
	return min(p.config.MaxInFlight, dedupWindow)
}

// nextBatch returns the batch that s may send now, or else when to ask again (zero: when woken).
func (p *Producer) nextBatch(part *partition, s *sender, now time.Time) (*producerBatch, time.Time) {
	switch {
	case part.leader != s.broker, part.inFlight == len(part.queue), part.inFlight >= p.window(part, now),
		part.inFlight > 0 && part.sentBy != s, p.transactional() && !part.inTransaction:
		return nil, time.Time{}
	case now.Before(part.notBefore):
		return nil, part.notBefore
	}
	b := part.queue[slices.IndexFunc(part.queue, func(b *producerBatch) bool { return !b.inFlight })]
	if b == part.open && !p.urgent {
		// While a request is out, a part-filled batch loses little by filling further.
		if s.inFlight > 0 {
			return nil, time.Time{}
		}
		if due := b.created.Add(p.config.Linger); now.Before(due) {
			return nil, due
		}
	}
	return b, time.Time{}
}

// markInFlight marks a batch as in flight, and gives it its sequence number if this is its first attempt.
func (p *Producer) markInFlight(b *producerBatch, s *sender) {
	part := b.part
	if b == part.open {
		part.lastSize, part.open = b.Size(), nil
	}
	b.inFlight, part.sentBy = true, s
	part.inFlight++
	switch {
	case b.hasSequence:
	case p.config.Idempotent:
		b.producer = batch.Producer{ID: p.identity.id, Epoch: p.identity.epoch + part.epochBump, Sequence: part.sequence, Transactional: p.transactional()}
		part.sequence = addSequence(part.sequence, b.Count())
	default:
		b.producer = batch.Producer{ID: -1, Epoch: -1, Sequence: -1}
	}
	b.hasSequence = true
}

func addSequence(sequence int32, count int) int32 {
	return int32((int64(sequence) + int64(count)) & math.MaxInt32)
}

// split replaces a refused batch by its halves (KIP-126). They keep its sequence
// numbers, so the batches behind it keep theirs.
func (p *Producer) split(b *producerBatch) {
	part := b.part
	frontBuilder, backBuilder := b.Halves()
	front, back := p.newBatch(part, frontBuilder, b.created), p.newBatch(part, backBuilder, b.created)
	front.tags, back.tags = append(front.tags, b.tags[:front.Count()]...), append(back.tags, b.tags[front.Count():]...)
	for _, half := range []*producerBatch{front, back} {
		half.producer, half.hasSequence, half.maybeStored = b.producer, b.hasSequence, b.maybeStored
	}
	if p.config.Idempotent {
		back.producer.Sequence = addSequence(b.producer.Sequence, front.Count())
	}
	part.queue = slices.Insert(part.queue, slices.Index(part.queue, b), front, back)
	p.discard(b)
}

// inDoubt reports whether some attempt may have stored a batch that is still queued.
func (part *partition) inDoubt() bool {
	return slices.ContainsFunc(part.queue, func(b *producerBatch) bool { return b.maybeStored })
}

// bumpEpoch starts the partition's sequence again under a higher epoch, for a
// broker that has forgotten us (KIP-360). That is safe only if no batch in the queue can
// already be stored under its old number.
func (p *Producer) bumpEpoch(part *partition) bool {
	if p.transactional() || part.inFlight > 0 || int(p.identity.epoch)+int(part.epochBump) >= math.MaxInt16-1 || part.inDoubt() {
		return false
	}
	part.epochBump++
	p.identity.highestBump = max(p.identity.highestBump, part.epochBump)
	part.sequence = 0
	for _, b := range part.queue {
		b.hasSequence = false
	}
	return true
}
