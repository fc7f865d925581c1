package write

import (
	"time"
)

const (
	defaultTransactionTimeout = time.Minute
	// longestTransaction is a broker's default transaction.max.timeout.ms.
	longestTransaction = 15 * time.Minute
	// slowMargin is generous because a quota lets its first ten seconds' worth through at once, so a transaction starts
	// faster than it goes on.
	slowMargin = 4
	// slowMemory is how long a slow transaction lengthens the timeout of the next.
	slowMemory = 5 * time.Minute
)

// TimeoutFitter picks the timeout of a -TID's transactions where
// transaction.timeout.ms is not set. Too short, and the work never commits;
// too long, and a crash holds up the topic's readers.
// The producerPool's turn guards it.
type TimeoutFitter struct {
	usual  time.Duration
	slow   time.Duration // what the latest slow transaction took, or would have
	slowAt time.Time
}

// PreferTimeout sets the timeout of the target's transactions while they need
// no longer one, unless transaction.timeout.ms is set. Call it before any use.
// The fitter may come from an earlier pool, so that a -TID which starts afresh
// after a timeout is given more time, and does not run out of it for ever.
func (t *Target) PreferTimeout(usual time.Duration, fitter *TimeoutFitter) {
	if pp := t.route.producers; pp.fitsTimeout() {
		pp.fitter, fitter.usual, pp.config.TransactionTimeout = fitter, usual, usual
	}
}

// fit allows a second for each MiB, or more after a slow transaction.
func (f *TimeoutFitter) fit(size int64) time.Duration {
	timeout := max(f.usual, (time.Duration(size>>20) * time.Second).Round(time.Minute))
	if time.Since(f.slowAt) < slowMemory {
		timeout = max(timeout, (slowMargin * f.slow).Round(f.usual))
	}
	return min(timeout, longestTransaction)
}

// observe notes how long a transaction took, or would have taken.
func (f *TimeoutFitter) observe(took time.Duration) {
	if took >= f.usual {
		f.slow, f.slowAt = min(took, longestTransaction), time.Now()
	}
}
