package write

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// abortTime bounds the tidying up after a failed transaction. What is left
// undone is ended by the next use of the -TID, or by the transaction's timeout.
const abortTime = 5 * time.Second

// delivery is one commit's use of one producer.
type delivery struct {
	producers *producerPool
	producer  *produce.Producer
	trace     *slog.Logger // nil unless payloads are traced
	acks      ackLog
	oneByOne  bool // -SYNC
	wave      int  // see waveSize
	// acknowledged hears of stored messages outside a transaction, if it is set.
	acknowledged func(tags []int64)

	began                   time.Time
	size                    int64 // of the whole commit
	accepted, acceptedBytes int64 // what was given to the producer
	outgrown                bool  // the transaction timed out under a quota, and the next gets more time

	// The producer's goroutines write these until Flush returns.
	stored, unknown int64
	committed       bool
	inDoubt         bool
}

// begin takes a producer, for about size bytes. Unless it fails, call finish.
func (d *delivery) begin(ctx context.Context, size int64) (err error) {
	d.producer, err = d.producers.acquire(ctx)
	if err != nil {
		return err
	}
	d.size = size
	if d.oneByOne {
		size *= 100
	}
	if d.producers.fitsTimeout() {
		d.producer.AllowTime(d.producers.fitter.fit(size))
	}
	d.trace = conn.MessageTrace(d.producers.cluster.Trace())
	if err := d.producer.Begin(ctx, d.report); err != nil {
		d.producers.release(d.producer)
		d.producer = nil
		return err
	}
	d.began = time.Now()
	return nil
}

func (d *delivery) send(ctx context.Context, m *header.Message, tag int64) error {
	if d.trace != nil {
		conn.TraceMessage(d.trace, "put", m)
	}
	d.accepted++
	d.acceptedBytes += int64(m.Size())
	err := d.producer.Send(ctx, m, tag)
	if err == nil && d.oneByOne {
		return d.producer.Flush(ctx)
	}
	return err
}

func (d *delivery) report(result produce.Result) {
	switch result.Outcome {
	case produce.Stored:
		d.stored += int64(len(result.Tags))
		d.producers.cluster.Trace().Info("stored", "partition", result.Partition, "offset", result.Offset, "messages", len(result.Tags))
		d.acks.add(result)
		if d.producers.transactional() {
			return
		}
		d.acks.write()
		if d.acknowledged != nil {
			d.acknowledged(result.Tags)
		}
	case produce.Unknown:
		d.unknown += int64(len(result.Tags))
	case produce.NotStored:
	}
}

// commit ends the transaction.
func (d *delivery) commit(ctx context.Context) error {
	// Stopping between the request and its answer would leave the outcome in doubt for no reason.
	ctx, cancel := wait.WithGrace(ctx, abortTime)
	defer cancel()
	err := d.producer.Commit(ctx)
	d.committed, d.inDoubt = err == nil, errors.Is(err, fault.ErrInDoubt)
	if d.committed {
		d.acks.write()
	}
	return err
}

// finish aborts a transaction that did not commit, and gives the producer
// back. It returns fault.ErrFenced if that is what lay behind the failure.
func (d *delivery) finish(ctx context.Context) (fenced error) {
	if d.producer == nil {
		return nil
	}
	defer d.producers.release(d.producer)
	if d.committed {
		d.producers.fitter.observe(time.Since(d.began))
	}
	if !d.producers.transactional() || d.committed {
		return nil
	}
	if timedOut := d.producer.TimedOut(); timedOut != nil && d.producers.fitsTimeout() {
		d.observeTimeout(timedOut)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTime)
	defer cancel()
	if err := d.producer.Abort(ctx); errors.Is(err, fault.ErrFenced) {
		return err
	}
	return nil
}

// observeTimeout prepares the next attempt of a transaction that timed out.
func (d *delivery) observeTimeout(timedOut *produce.TimeoutError) {
	needed := timedOut.Timeout
	// If a quota slowed the transaction, the share that was stored in time tells how long the whole would take. After
	// any other delay it tells nothing.
	if timedOut.Throttled && d.stored > 0 {
		share := float64(d.stored) / float64(d.accepted) * float64(d.acceptedBytes) / float64(max(d.size, d.acceptedBytes, 1))
		needed = time.Duration(min(float64(needed)/max(share, 0.001), float64(longestTransaction)))
	}
	d.producers.fitter.observe(needed)
	d.outgrown = timedOut.Throttled && timedOut.Timeout < d.producer.LongestTimeout(longestTransaction)
}

// outcomes returns how many of the messages readers can certainly see, and how many have an unknown outcome.
func (d *delivery) outcomes() (stored, unknown int64) {
	switch {
	case !d.producers.transactional() || d.committed:
		return d.stored, d.unknown
	case d.inDoubt:
		return 0, d.stored
	}
	return 0, 0
}
