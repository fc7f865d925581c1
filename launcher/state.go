package launcher

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// countLogInterval spaces out the lines about the error topic and duplicates, so that a flood
// of bad messages does not become a flood of lines.
const countLogInterval = 10 * time.Second

// steadyAfter is how long a watch keeps one state before it counts as steady.
const steadyAfter = 5 * time.Second

// longTryAfter is how long a try runs before the watch's reason names it.
const longTryAfter = 30 * time.Second

// logState is what the log has been told.
type logState struct {
	state        State
	standby      bool
	since        time.Time
	setAside     uint64
	setAsideAt   time.Time
	duplicates   uint64
	duplicatesAt time.Time
}

// state works out the watch's state and the reason for it. It needs r.mu.
func (r *runner) state() (State, string) {
	outage, troubles := r.outage, []engine.Trouble(nil)
	if r.engine != nil {
		outage, troubles = cmp.Or(r.engine.Outage(), r.bursts.Outage()), r.engine.Troubles()
	}
	waiting := slices.IndexFunc(troubles, func(t engine.Trouble) bool { return t.Outage })
	standby := r.standby.active()
	switch {
	case r.over && r.err != nil:
		return StateStopped, engine.Reason(r.err)
	case r.over:
		return StateStopped, ""
	case r.wanted.Err() != nil:
		return StateStopping, ""
	case outage != nil:
		return StateOutage, engine.Reason(r.feed.Explain(outage))
	case waiting >= 0 && !r.paused: // while paused, nothing would notice its end
		return StateOutage, r.describeTrouble(troubles[waiting])
	case !r.claimed && !standby:
		return StateStarting, ""
	case r.paused && len(blocks(troubles)) > 0 && !r.feed.Status().Partitioned: // no partition shows the block
		return StatePaused, r.describeTrouble(blocks(troubles)[0])
	case r.paused:
		return StatePaused, ""
	case len(troubles) > 1:
		return StateBlocked, fmt.Sprintf("%d partitions, such as %s", len(troubles), r.describeTrouble(troubles[0]))
	case len(troubles) == 1:
		return StateBlocked, r.describeTrouble(troubles[0])
	case standby:
		return StateRunning, r.standby.reason
	}
	return StateRunning, cmp.Or(r.feed.Status().Note, r.env.Note(), r.tableTrouble(), r.longTry())
}

// blocks returns the troubles that are the fault of their message.
func blocks(troubles []engine.Trouble) []engine.Trouble {
	return slices.DeleteFunc(slices.Clone(troubles), func(t engine.Trouble) bool { return t.Outage })
}

// longTry names a message whose try may hang. A file may well take that long. It needs r.mu.
func (r *runner) longTry() string {
	if r.engine == nil || !r.feed.Status().Partitioned {
		return ""
	}
	slow := r.engine.Slow()
	for _, p := range logpos.Sorted(slow) {
		if took := time.Since(slow[p].Since); took >= longTryAfter {
			return r.feed.Describe(p, slow[p].Offset, "its try has been running for "+took.Round(time.Second).String())
		}
	}
	return ""
}

// logChanges logs what is new since it was last called, and returns the state. It needs r.mu.
func (r *runner) logChanges() (State, string) {
	r.logSetAside()
	r.logDuplicates()
	state, reason := r.state()
	standby := state == StateRunning && r.standby.active()
	if state == r.logged.state && standby == r.logged.standby {
		return state, reason
	}
	r.logged.state, r.logged.standby, r.logged.since = state, standby, time.Now()
	switch {
	case standby:
		r.log.Info(reason)
	case reason == "":
		r.log.Info(string(state))
	case state == StateStopped:
		r.log.Error(string(state), "reason", reason)
	default:
		r.log.Warn(string(state), "reason", reason)
	}
	return state, reason
}

// steady reports whether the state has lasted a while, and no outage may be about to begin.
func (r *runner) steady() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.logged.since) > steadyAfter && (r.engine == nil || !r.engine.ReadFailing())
}

func (r *runner) logSetAside() {
	setAside := r.tally.Counts().ErrorTopicWrites
	if setAside == r.logged.setAside || (!r.over && time.Since(r.logged.setAsideAt) < countLogInterval) {
		return
	}
	shown := r.feed.Status()
	if shown.Rejects {
		return
	}
	attrs := []slog.Attr{slog.String("topic", shown.ErrorTopic), slog.Uint64("count", setAside-r.logged.setAside)}
	_, failures := r.tally.Details()
	if i := slices.IndexFunc(failures, func(f engine.Failure) bool { return f.Outcome == engine.SetAside }); i >= 0 {
		f := failures[i]
		attrs = append(attrs, slog.String("latest", r.feed.Describe(work.Partition{Topic: f.Topic, Index: f.Partition}, f.Offset, f.Reason)))
	}
	r.log.LogAttrs(context.Background(), slog.LevelWarn, "sent messages to the error topic", attrs...)
	r.logged.setAside, r.logged.setAsideAt = setAside, time.Now()
}

func (r *runner) logDuplicates() {
	duplicates := r.tally.Counts().Duplicates
	if duplicates == r.logged.duplicates || (!r.over && time.Since(r.logged.duplicatesAt) < countLogInterval) {
		return
	}
	r.log.Info("passed over duplicates", "count", duplicates-r.logged.duplicates)
	r.logged.duplicates, r.logged.duplicatesAt = duplicates, time.Now()
}

func (r *runner) logDropped(err error) {
	r.log.Warn(r.feed.Status().Restart, "reason", engine.Reason(r.feed.Explain(err)))
}

func (r *runner) describeTrouble(t engine.Trouble) string {
	return r.feed.Describe(t.Partition, t.Offset, t.Reason)
}
