package launcher

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// setAsideLogInterval spaces out the lines about the error topic, so that a flood
// of bad messages does not become a flood of lines.
const setAsideLogInterval = 10 * time.Second

// steadyAfter is how long a watch keeps one state before it counts as steady.
const steadyAfter = 5 * time.Second

// logState is what the log has been told.
type logState struct {
	state      State
	since      time.Time
	setAside   uint64
	setAsideAt time.Time
}

// state works out the watch's state and the reason for it. It needs r.mu.
func (r *runner) state() (State, string) {
	outage, troubles, throttled := r.outage, []engine.Trouble(nil), ""
	if r.engine != nil {
		outage, troubles, throttled = r.engine.Outage(), r.engine.Troubles(), r.pool.Throttled()
	}
	var silent string
	if r.pool != nil { // between claims too
		silent = r.pool.Silent()
	}
	waiting := slices.IndexFunc(troubles, func(t engine.Trouble) bool { return t.Outage })
	standby := !r.files.standby.IsZero()
	switch {
	case r.over && r.err != nil:
		return StateStopped, engine.Reason(r.err)
	case r.over:
		return StateStopped, ""
	case r.wanted.Err() != nil:
		return StateStopping, ""
	case outage != nil:
		return StateOutage, engine.Reason(r.explain(outage))
	case waiting >= 0 && !r.paused: // while paused, nothing would notice its end
		return StateOutage, r.describeTrouble(troubles[waiting])
	case !r.claimed && !standby:
		return StateStarting, ""
	case r.paused:
		return StatePaused, ""
	case len(troubles) > 1:
		return StateBlocked, fmt.Sprintf("%d partitions, such as %s", len(troubles), r.describeTrouble(troubles[0]))
	case len(troubles) == 1:
		return StateBlocked, r.describeTrouble(troubles[0])
	case standby:
		return StateRunning, "standing by: " + folder.ErrBusy.Error()
	case r.missing != nil:
		return StateRunning, "waiting for its input: " + engine.Reason(r.missing)
	}
	return StateRunning, cmp.Or(throttled, silent, r.tableTrouble())
}

// logChanges logs what is new since it was last called, and returns the state. It needs r.mu.
func (r *runner) logChanges() (State, string) {
	r.logSetAside()
	state, reason := r.state()
	if state == r.logged.state {
		return state, reason
	}
	r.logged.state, r.logged.since = state, time.Now()
	switch {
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
	// A folder logs each file that it rejects.
	if r.watch.Map.folder != nil || setAside == r.logged.setAside || (!r.over && time.Since(r.logged.setAsideAt) < setAsideLogInterval) {
		return
	}
	attrs := []slog.Attr{slog.String("topic", r.watch.Map.input.ErrorTopic), slog.Uint64("count", setAside-r.logged.setAside)}
	_, failures := r.tally.Details()
	if i := slices.IndexFunc(failures, func(f engine.Failure) bool { return f.Outcome == engine.SetAside }); i >= 0 {
		f := failures[i]
		attrs = append(attrs, slog.String("latest", describeAt(f.Topic, f.Partition, f.Offset, f.Reason)))
	}
	r.log.LogAttrs(context.Background(), slog.LevelWarn, "sent messages to the error topic", attrs...)
	r.logged.setAside, r.logged.setAsideAt = setAside, time.Now()
}

func (r *runner) logDropped(err error) {
	next := "reading on from the stored offsets"
	if r.watch.Map.folder != nil {
		next = "starting again on the files that are not committed"
	}
	r.log.Warn(next, "reason", engine.Reason(r.explain(err)))
}

func (r *runner) explain(err error) error {
	if r.watch.Map.folder != nil {
		return folder.Explain(err)
	}
	return err
}

func (r *runner) describeTrouble(t engine.Trouble) string {
	if r.watch.Map.folder != nil {
		return t.Reason // it names the file
	}
	return describeAt(t.Partition.Topic, t.Partition.Index, t.Offset, t.Reason)
}

// describeAt names a message as -TP does.
func describeAt(topic string, partition int32, offset int64, reason string) string {
	return fault.ShortPlace(topic, partition, offset) + ": " + reason
}

// describePartitions words a claim as "orders:0..3,7 refunds:0".
func describePartitions(starts work.Offsets) string {
	byTopic := logpos.ByTopic(logpos.Sorted(starts))
	if len(byTopic) == 0 {
		return "none"
	}
	var words []string
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		words = append(words, topic+":"+describeRanges(byTopic[topic]))
	}
	return strings.Join(words, " ")
}

func describeRanges(numbers []int32) string {
	var ranges []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[n-1]+1 {
			n++
		}
		if n == 1 {
			ranges = append(ranges, fmt.Sprint(numbers[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d..%d", numbers[0], numbers[n-1]))
		}
		numbers = numbers[n:]
	}
	return strings.Join(ranges, ",")
}
