package engine

import (
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
)

const keptFailures = 20

// RunTimeBounds are the upper bounds of the run-time histogram.
var RunTimeBounds = [...]time.Duration{
	10 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 5 * time.Millisecond,
	10 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 5 * time.Second, 10 * time.Second, time.Minute,
}

// RunTimes counts runs of the map by duration. The last count has no bound.
type RunTimes struct {
	Counts [len(RunTimeBounds) + 1]uint64
	Sum    time.Duration
}

func (t *RunTimes) add(took time.Duration) {
	i := 0
	for i < len(RunTimeBounds) && took > RunTimeBounds[i] {
		i++
	}
	t.Counts[i]++
	t.Sum += took
}

// Counts are a watch's counters.
type Counts struct {
	Events, Messages, Failures, Retries, ErrorTopicWrites, Rebalances, Duplicates uint64
}

func (c *Counts) add(committed *event) {
	c.Messages++
	if committed.span > 0 {
		c.Events++
	}
	c.Duplicates += uint64(committed.changes.Duplicates())
	if committed.setAside {
		c.ErrorTopicWrites++
	}
}

// Outcome is what followed a failure.
type Outcome = string

// The outcomes.
const (
	Retried   Outcome = "retry"
	Split     Outcome = "split"
	SetAside  Outcome = "error-topic"
	Discarded Outcome = "discarded"
	Blocked   Outcome = "blocked"
	Waiting   Outcome = "outage"
)

// Failure is one failed run, or one refused output.
type Failure struct {
	Time      time.Time
	Topic     string
	Partition int32
	Offset    int64
	Attempts  int
	Code      int
	Reason    string
	Outcome   Outcome
}

// Tally adds up what a watch has done, across its engines.
type Tally struct {
	mu       sync.Mutex
	counts   Counts
	times    RunTimes
	failures []Failure
}

// Counts returns the counters.
func (t *Tally) Counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}

// Details returns the run times and the latest failures, newest first.
func (t *Tally) Details() (RunTimes, []Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.times, slices.Clone(t.failures)
}

// AddRebalance counts a change of partitions.
func (t *Tally) AddRebalance() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Rebalances++
}

func (t *Tally) addTurn(r *turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Retries += r.retries
	t.times.Sum += r.times.Sum
	for i, count := range r.times.Counts {
		t.times.Counts[i] += count
	}
}

func (t *Tally) addCommitted(c Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Events += c.Events
	t.counts.Messages += c.Messages
	t.counts.ErrorTopicWrites += c.ErrorTopicWrites
	t.counts.Duplicates += c.Duplicates
}

func (t *Tally) addFailure(e *event, err error, outcome Outcome) {
	m := &e.message[0]
	failure := Failure{
		Time: time.Now(), Topic: m.Topic, Partition: m.Partition, Offset: m.Offset,
		Attempts: e.attempts, Code: fault.ExitCode(err), Reason: e.reason(err), Outcome: outcome,
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Failures++
	t.failures = slices.Insert(t.failures, 0, failure)
	if len(t.failures) > keptFailures {
		drop := leastTelling(t.failures)
		t.failures = slices.Delete(t.failures, drop, drop+1)
	}
}

// leastTelling returns the index of the oldest failure whose message has failed again since, or else of the oldest.
// So a message that keeps failing does not push the others out.
func leastTelling(failures []Failure) int {
	for i, old := range slices.Backward(failures) {
		same := func(f Failure) bool {
			return f.Offset == old.Offset && f.Partition == old.Partition && f.Topic == old.Topic
		}
		if slices.ContainsFunc(failures[:i], same) {
			return i
		}
	}
	return len(failures) - 1
}
