package produce

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/fault"
)

const (
	// defaultBatchSize fits a broker's default message.max.bytes, with room for a codec's framing.
	defaultBatchSize = 1<<20 - 1024
	// largestRequest is a broker's default socket.request.max.bytes. Past it a
	// broker hangs up without a word, which would look like an outage.
	largestRequest = 100<<20 - 4096
	// requestFraming is room for a request's header, and batchFraming for what stands before each
	// batch or is added by its codec, apart from the topic's name.
	requestFraming, batchFraming = 2048, 64
)

// RefusedError is a message that cannot be stored as it is.
type RefusedError struct {
	Tag int64 // as given to Send
	Err error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

func refused(tag int64, err error) *RefusedError {
	return &RefusedError{Tag: tag, Err: fault.Default(fault.BadOutput, err)}
}

// Send copies m into a batch for m.Topic, waiting for room if memory is at its
// bound. An error means that m was not accepted and gets no report.
func (p *Producer) Send(ctx context.Context, m *header.Message, tag int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure != nil {
		return p.failure
	}
	t := p.lastTopic
	if t == nil || t.name != m.Topic || int(m.Partition) >= t.count() {
		var err error
		if t, err = p.openTopic(ctx, m, tag); err != nil {
			return err
		}
	}
	part, size := t.place(m, p.config.RoundRobin), batch.MaxRecordSize(m)
	b := part.open
	if b == nil || b.Size()+size > b.room {
		codec, err := p.admit(m, size, tag)
		if err != nil {
			return err
		}
		if b, err = p.makeRoom(ctx, part, size); err != nil {
			return err
		}
		b.codec = codec
	}
	timestamp := m.Timestamp
	if timestamp <= 0 {
		timestamp = p.readClock()
	}
	b.Add(m, timestamp)
	b.tags = append(b.tags, tag)
	return nil
}

// readClock asks the system once a millisecond, which costs far less than once a message.
func (p *Producer) readClock() int64 {
	if p.now == 0 {
		p.now = time.Now().UnixMilli()
		p.clock.Reset(time.Millisecond)
	}
	return p.now
}

// makeRoom returns the partition's open batch, grown or new, with size bytes free.
func (p *Producer) makeRoom(ctx context.Context, part *partition, size int) (*producerBatch, error) {
	for p.failure == nil {
		if ctx.Err() != nil {
			p.fail(ctx.Err())
			break
		}
		b := part.open
		if b != nil && b.Size()+size > part.topic.batchSize {
			p.closeBatch(part)
			b = nil
		}
		held, need := 0, max(batch.HeaderSize+size, min(part.lastSize, part.topic.batchSize, p.config.Memory/2/part.topic.count()))
		if b != nil {
			held, need = b.Capacity(), b.Size()+size
		}
		// With nothing else held, a buffer's rounding up must not keep a message out.
		if p.unsettled > 0 && p.memory+buffer.Capacity(need)-held > p.config.Memory {
			p.awaitMemory(ctx)
			continue
		}
		if b == nil {
			b = p.newBatch(part, batch.NewBuilder(need), time.Now())
			part.open, part.queue = b, append(part.queue, b)
			p.announce(part)
		} else if need > held {
			b.Grow(need)
			p.memory += b.Capacity() - held
			b.charged = b.Capacity()
		}
		b.room = min(b.Capacity(), part.topic.batchSize)
		return b, nil
	}
	return nil, p.failure
}

// awaitMemory returns when a batch has settled. Full batches will free memory
// soon enough; only without any are the part-filled ones hurried.
func (p *Producer) awaitMemory(ctx context.Context) {
	before, open := p.memory, 0
	for part := range p.busyPartitions {
		if part.open != nil {
			open++
		}
	}
	p.await(ctx, open == p.unsettled, func() bool { return p.memory < before || p.failure != nil })
}

// maxRequestSize returns how many bytes of batches one request may hold. A service's own
// limit holds unless max.request.size is above Java's default, which says that it was raised.
func (p *Producer) maxRequestSize() int {
	const javaDefault = 1 << 20
	size := cmp.Or(p.config.MaxRequestSize, largestRequest)
	if limit := p.cluster.RequestLimit(); limit > 0 && p.config.MaxRequestSize <= javaDefault {
		return min(size, limit-requestFraming)
	}
	return size
}

func (p *Producer) checkSize(size int, tag int64) error {
	limit, name := p.maxRequestSize(), "max.request.size"
	if p.config.Memory < limit {
		limit, name = p.config.Memory, "-BM"
	}
	if size <= limit {
		return nil
	}
	err := fmt.Errorf("the message needs %d bytes, and %s allows %d", size, name, limit)
	return refused(tag, fault.Hint(err, "raise %s, and the topic's max.message.bytes if need be", name))
}

func (p *Producer) batchSize() int {
	size := min(cmp.Or(p.config.BatchSize, defaultBatchSize), p.maxRequestSize())
	return min(size, p.config.Memory/2)
}

// closeBatch closes the partition's open batch to further messages.
func (p *Producer) closeBatch(part *partition) {
	part.lastSize, part.open = part.open.Size(), nil
	if s := p.senders[part.leader]; s != nil {
		s.wake.Raise()
	}
}

// announce tells whoever must act next that a partition has a new batch.
func (p *Producer) announce(part *partition) {
	if !p.watching {
		p.watching = true
		p.watchdog.Reset(managerTick)
	}
	s := p.senders[part.leader]
	if s != nil {
		s.wake.Raise()
	}
	if s == nil || p.unsettled == 1 || p.transactional() && !part.inTransaction {
		p.manage.Raise()
	}
}
