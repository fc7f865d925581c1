package launcher

import (
	"context"
	"errors"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/work"
)

// standbyInterval is how often a launcher that stands by asks for its input again.
const standbyInterval = 500 * time.Millisecond

// opened is everything that a running watch holds open. Each watch has its own
// connections, so that one's outage or transaction never holds up another.
type opened struct {
	env    *card.Env
	feed   card.Feed
	bursts *burst.Runner // nil until the map is open
}

// open opens the input and then the map. Close the result even if it fails.
func (r *runner) open() (*opened, error) {
	m := r.watch.loaded()
	o := &opened{feed: r.feed}
	o.env = &card.Env{Log: r.log, Stdout: r.options.Stdout, Stderr: r.options.Stderr, Name: r.watch.Name, Watch: true, Kept: r.trigger.Kept, Common: r.trigger.Common}
	if err := burst.Prepare(m, o.env); err != nil {
		return o, err
	}
	r.update(func() { r.env = o.env })
	err := r.persist(func() error {
		if err := burst.Elect(r.wanted, o.env); err != nil {
			return err
		}
		return r.feed.Open(r.wanted, o.env)
	})
	if err != nil {
		return o, err
	}
	return o, r.persist(func() (err error) {
		o.bursts, err = burst.Open(r.wanted, m, o.env)
		return err
	})
}

func (o *opened) close() error {
	var err error
	if leaver, ok := o.feed.(card.Leaver); ok {
		err = leaver.Leave()
	}
	if o.bursts != nil {
		err = errors.Join(err, o.bursts.Close())
	}
	return errors.Join(err, o.feed.Close(), o.env.Close())
}

// engineConfig returns the settings of the engine for one turn.
func (r *runner) engineConfig(o *opened, turn *card.Turn) engine.Config {
	w, m := r.watch, r.watch.loaded()
	config := engine.Config{
		Map: engine.TimedMapper(o.bursts.Burst), Pipeline: o.bursts.Pipeline(), Computes: m.Computes(),
		Declare: o.bursts.Declare, Errors: turn.Errors, Dispenses: turn.Always,
		Sync: m.First().Traits().Sync, Workers: w.Workers, Order: engineOrders[w.Order],
		Attempts: w.Retry.Attempts, Backoff: w.Retry.Backoff, CommitInterval: w.CommitInterval,
		Pace: &r.pace, Tally: r.tally, Stateful: m.State != "", Sweep: o.bursts.Sweeper(),
		Audit: o.bursts.AuditAside,
	}
	if timer, ok := turn.Source.(card.Timer); ok {
		config.Pipeline, config.Computes = engine.Pipeline{}, false
		config.Map = engine.TimedMapper(func(ctx context.Context, u *work.Unit, messages []header.Message, _ time.Time) error {
			return o.bursts.AtTime(ctx, u, timer, &messages[0])
		})
		config.Declare = func(u *work.Unit) {
			o.bursts.Declare(u)
			timer.Declare(u)
		}
		// A time is never set aside, so only a skip comes here.
		config.Audit = func(u *work.Unit, mark work.Mark, messages []header.Message, cause error, skipped bool) error {
			if err := o.bursts.CheckSkip(timer, &messages[0]); err != nil {
				return err
			}
			return o.bursts.AuditAside(u, mark, messages, cause, skipped)
		}
	} else if files, ok := turn.Source.(card.Unpacker); ok {
		config.Pipeline = engine.Pipeline{}
		config.Map = engine.TimedMapper(func(ctx context.Context, u *work.Unit, messages []header.Message, _ time.Time) error {
			return o.bursts.Unpack(ctx, u, files, &messages[0])
		})
	} else if shape := m.First().Shape; shape != nil && shape.Layout.Logical {
		config.Batching = &shape.Batching
	}
	return config
}
