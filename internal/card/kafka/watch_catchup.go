package kafka

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/work"
)

// catchUpState is what a watch knows of its set. The feed's lock guards it.
type catchUpState struct {
	engine  *engine.Engine // nil between claims
	record  catchup.Record
	gaining int
	peak    int64
}

func (f *watchFeed) catchUpSettings() card.CatchUp {
	c := f.CatchUp
	return card.CatchUp{Lag: cmp.Or(c.Lag, 5*time.Minute), Checks: cmp.Or(c.Checks, 3), Interval: cmp.Or(c.Interval, 10*time.Second)}
}

func (f *watchFeed) updateCatchUp(change func(*catchUpState)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.catching)
}

// catchUp has an engine serve the active topic first and, on the leader,
// switches that when it is time. It returns a function that ends both.
func (f *watchFeed) catchUp(ctx context.Context, claim *feed.Claim, en *engine.Engine) (stop func()) {
	if f.set == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	f.prefer(en)
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-f.set.Changed():
				f.prefer(en)
			}
		}
	})
	running.Go(func() { f.judge(ctx, claim, en) })
	return func() {
		cancel()
		running.Wait()
		f.updateCatchUp(func(state *catchUpState) { state.engine, state.gaining = nil, 0 })
	}
}

func (f *watchFeed) prefer(en *engine.Engine) {
	record := f.set.Current()
	en.Prefer(record.Active)
	f.updateCatchUp(func(state *catchUpState) {
		if record.Active != state.record.Active {
			f.env.Log.Info("catch-up: serving the active topic first", "topic", record.Active)
			state.peak = 0
		}
		state.engine, state.record = en, record
		f.catchUpStatus() // notes the backlog's peak
	})
}

func (f *watchFeed) judge(ctx context.Context, claim *feed.Claim, en *engine.Engine) {
	settings := f.catchUpSettings()
	fresh := catchup.Judge{
		Set: f.set, Lag: settings.Lag, Checks: settings.Checks, Committed: !f.settings.ReadUncommitted,
		Stored: func(ctx context.Context, partitions []work.Partition) (work.Offsets, error) {
			return f.groupOffsets(ctx, en, partitions)
		},
	}
	judge := fresh
	ticker := time.NewTicker(settings.Interval)
	defer ticker.Stop()
	for complaint := ""; ctx.Err() == nil; {
		var err error
		if claim.Leader() { // which can change while the claim lasts
			err = checkAndSwitch(ctx, &judge)
		} else {
			judge = fresh
		}
		if err == nil {
			complaint = ""
		} else if ctx.Err() == nil && complaint != err.Error() {
			complaint = err.Error()
			f.env.Log.Warn("catch-up cannot switch", "reason", engine.Reason(err))
		}
		f.updateCatchUp(func(state *catchUpState) { state.gaining = judge.Gaining })
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

func checkAndSwitch(ctx context.Context, judge *catchup.Judge) error {
	if err := judge.Set.Create(ctx); err != nil {
		return err
	}
	topic, err := judge.Check(ctx)
	if topic == "" {
		return err
	}
	judge.Gaining = 0
	return judge.Set.Switch(ctx, topic)
}

// groupOffsets returns how far the whole group has come. Without one, this launcher has every partition.
func (f *watchFeed) groupOffsets(ctx context.Context, en *engine.Engine, partitions []work.Partition) (work.Offsets, error) {
	offsets := work.Offsets{}
	if f.feed.Grouped() {
		stored, err := group.Stored(ctx, f.feed.Cluster(), f.settings.Group, partitions)
		if err != nil {
			return nil, err
		}
		maps.Copy(offsets, stored)
	}
	for _, progress := range en.Progress() {
		offsets[progress.Partition] = work.Position{Offset: progress.Committed}
	}
	return offsets, nil
}

// catchUpStatus returns nil for a watch without -CU. The lock is held.
func (f *watchFeed) catchUpStatus() *card.CatchUpStatus {
	if f.settings.CatchUp == "" {
		return nil
	}
	state, needed := &f.catching, f.catchUpSettings().Checks
	status := &card.CatchUpStatus{
		Set: f.settings.CatchUp, Active: state.record.Active, Switches: state.record.Switches, Since: state.record.Since,
		GainingChecks: min(state.gaining, needed), NeededChecks: needed,
	}
	var partitions []engine.Progress
	if state.engine != nil {
		partitions = state.engine.Progress()
	}
	for _, p := range partitions {
		if p.Partition.Topic == status.Active {
			status.FreshLagSeconds = max(status.FreshLagSeconds, p.Age().Seconds())
		} else {
			status.Backlog += p.End - p.Committed
		}
	}
	state.peak = max(state.peak, status.Backlog)
	status.BacklogPeak = state.peak
	return status
}
