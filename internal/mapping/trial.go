package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
)

// Try returns the mistake that would make Open fail, if there is one, and
// keeps nothing open. It reads each look-up table to its end, however long
// that takes, but gives up on a card or call that is unavailable or makes no
// progress for patience, and lists those as unchecked. They are all tried at
// once, so that an outage of one neither hides another's mistake nor adds to its wait.
func (m *Map) Try(ctx context.Context, pool *write.Pool, o OpenOptions, patience time.Duration) (unchecked []error, err error) {
	r, err := m.newRunner(pool, o, false)
	if err != nil {
		return nil, err
	}
	results := make([]error, len(m.outputs)+len(m.calls)+len(m.lookups()))
	var trying sync.WaitGroup
	free := results
	try := func(part fmt.Stringer, open func(ctx context.Context, progress func()) error) {
		result := &free[0]
		free = free[1:]
		trying.Go(func() { *result = about(part, whileProgressing(ctx, patience, open)) })
	}
	for _, out := range m.outputs {
		try(out, func(ctx context.Context, _ func()) error { return r.openOutput(ctx, out, &destination{}) })
	}
	for _, c := range m.calls {
		try(c, func(ctx context.Context, _ func()) error {
			_, err := r.openCall(ctx, c)
			return err
		})
	}
	for _, in := range m.lookups() {
		try(in, func(ctx context.Context, progress func()) error {
			_, err := r.readTable(ctx, in.forTrial(), progress)
			return err
		})
	}
	trying.Wait()
	for _, result := range results {
		if fault.Classify(result) == fault.Wait {
			unchecked = append(unchecked, result)
		} else {
			err = cmp.Or(err, result)
		}
	}
	return unchecked, err
}

// whileProgressing cancels step once it has not called progress for patience.
// That counts as an outage, as does the end of ctx.
func whileProgressing(ctx context.Context, patience time.Duration, step func(ctx context.Context, progress func()) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(patience, cancel)
	defer stalled.Stop()
	err := step(ctx, func() { stalled.Reset(patience) })
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return fault.Mark(fault.Wait, fmt.Errorf("no answer for %s", patience))
	}
	return err
}

// forTrial returns in as a trial reads it. It has -LSN 0: waiting for new messages would look like a stall.
func (in *input) forTrial() *input {
	in = new(*in)
	in.onTrial = true
	if in.consumer != nil {
		in.consumer = new(*in.consumer)
		in.consumer.Listen = 0
	}
	return in
}
