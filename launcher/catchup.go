package launcher

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/work"
)

// CatchUp says when a watch with -CU switches its producers to a drained topic.
type CatchUp struct {
	// Lag is how old the active topic's oldest unprocessed message must be. The default is 5 min.
	Lag time.Duration
	// Checks is how many times in a row the backlog must have shrunk. The default is 3.
	Checks int
	// Interval is the time between two checks. The default is 10 s.
	Interval time.Duration
}

func (c CatchUp) withDefaults() CatchUp {
	return CatchUp{Lag: cmp.Or(c.Lag, 5*time.Minute), Checks: cmp.Or(c.Checks, 3), Interval: cmp.Or(c.Interval, 10*time.Second)}
}

// CatchUpStatus is the progress of a watch with -CU, in this launcher's partitions.
type CatchUpStatus struct {
	Set    string `json:"set"`
	Active string `json:"active"`
	// Switches counts all that the set has ever had, and Since is the time of the last.
	Switches int       `json:"switches"`
	Since    time.Time `json:"since,omitzero"`
	// FreshLagSeconds is the lag of the active topic.
	FreshLagSeconds float64 `json:"fresh_lag_seconds"`
	// Backlog counts the messages that wait in the other topics, and BacklogPeak the most since the switch.
	Backlog     int64 `json:"backlog"`
	BacklogPeak int64 `json:"backlog_peak"`
	// GainingChecks counts towards NeededChecks. Only the group's leader checks.
	GainingChecks int `json:"gaining_checks"`
	NeededChecks  int `json:"needed_checks"`
}

// catchUpState is what a runner knows of its set. The runner's lock guards it.
type catchUpState struct {
	record  catchup.Record
	gaining int
	peak    int64
}

// catchUp has an engine serve the active topic first and, on the leader,
// switches that when it is time. It returns a function that ends both.
func (r *runner) catchUp(p *parts, claim *feed.Claim, en *engine.Engine) (stop func()) {
	if p.set == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(r.wanted)
	var running sync.WaitGroup
	r.prefer(p.set, en)
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-p.set.Changed():
				r.prefer(p.set, en)
			}
		}
	})
	running.Go(func() { r.judge(ctx, p, claim, en) })
	return func() {
		cancel()
		running.Wait()
		r.update(func() { r.catching.gaining = 0 })
	}
}

func (r *runner) prefer(set *catchup.Set, en *engine.Engine) {
	record := set.Current()
	en.Prefer(record.Active)
	r.update(func() {
		if record.Active != r.catching.record.Active {
			r.log.Info("catch-up: serving the active topic first", "topic", record.Active)
			r.catching.peak = 0
		}
		r.catching.record = record
		r.catchUpStatus(partitionStatuses(en)) // notes the backlog's peak
	})
}

func (r *runner) judge(ctx context.Context, p *parts, claim *feed.Claim, en *engine.Engine) {
	settings := r.watch.CatchUp.withDefaults()
	fresh := catchup.Judge{
		Set: p.set, Lag: settings.Lag, Checks: settings.Checks, Committed: !p.input.ReadUncommitted,
		Stored: func(ctx context.Context, partitions []work.Partition) (work.Offsets, error) {
			return p.groupOffsets(ctx, en, partitions)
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
			r.log.Warn("catch-up cannot switch", "reason", engine.Reason(err))
		}
		r.update(func() { r.catching.gaining = judge.Gaining })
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
func (p *parts) groupOffsets(ctx context.Context, en *engine.Engine, partitions []work.Partition) (work.Offsets, error) {
	offsets := work.Offsets{}
	if p.feed.Grouped() {
		brokers, err := p.pool.Cluster(p.input.Connection)
		if err != nil {
			return nil, err
		}
		stored, err := group.Stored(ctx, brokers, p.input.Group, partitions)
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

// catchUpStatus returns nil for a watch without -CU. It needs r.mu.
func (r *runner) catchUpStatus(partitions []PartitionStatus) *CatchUpStatus {
	state, name := &r.catching, r.watch.Map.input.CatchUp
	if name == "" {
		return nil
	}
	status := &CatchUpStatus{
		Set: name, Active: state.record.Active, Switches: state.record.Switches, Since: state.record.Since,
		GainingChecks: state.gaining, NeededChecks: r.watch.CatchUp.withDefaults().Checks,
	}
	status.GainingChecks = min(status.GainingChecks, status.NeededChecks)
	for _, p := range partitions {
		if p.Topic == status.Active {
			status.FreshLagSeconds = max(status.FreshLagSeconds, p.LagSeconds)
		} else {
			status.Backlog += p.Lag
		}
	}
	state.peak = max(state.peak, status.Backlog)
	status.BacklogPeak = state.peak
	return status
}
