package work

import (
	"errors"
	"time"

	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

const (
	defaultTransactionTimeout = time.Minute
	// longestTransaction is a broker's default transaction.max.timeout.ms.
	longestTransaction = 15 * time.Minute
	// slowMargin is generous because a quota lets its first ten seconds' worth
	// through at once, so that the start of a transaction flatters its pace.
	slowMargin = 4
	// slowMemory is how long a slow transaction lengthens the timeout of the next.
	slowMemory = 5 * time.Minute
)

// timeoutFitter picks a lane's transaction timeout where transaction.timeout.ms
// is not set. Too short, and the work never commits; too long, and a crash
// holds up the topic's readers. The lane's turn guards it.
type timeoutFitter struct {
	usual  time.Duration
	slow   time.Duration // what the latest slow transaction took, or would have
	slowAt time.Time
}

// PreferTimeout sets the timeout of the target's transactions while they need
// no longer one, unless transaction.timeout.ms is set. Call it before any use.
func (t *Target) PreferTimeout(usual time.Duration) {
	if l := t.route.lane; l.fitsTimeout() {
		l.fitter.usual, l.config.TransactionTimeout = usual, usual
	}
}

// fit allows a second for each MiB, or more after a slow transaction.
func (f *timeoutFitter) fit(size int64) time.Duration {
	timeout := max(f.usual, (time.Duration(size>>20) * time.Second).Round(time.Minute))
	if time.Since(f.slowAt) < slowMemory {
		timeout = max(timeout, (slowMargin * f.slow).Round(f.usual))
	}
	return min(timeout, longestTransaction)
}

// observe notes how long a transaction took, or would have taken.
func (f *timeoutFitter) observe(took time.Duration) {
	if took >= f.usual {
		f.slow, f.slowAt = min(took, longestTransaction), time.Now()
	}
}

// fitsTimeout reports whether the lane's transaction timeout is ours to choose.
func (l *lane) fitsTimeout() bool { return l.transactional() && l.key.delivery.TransactionTimeout == 0 }

// observeTimeout prepares the next attempt of a transaction that timed out.
func (d *delivery) observeTimeout(timedOut *produce.TimeoutError) {
	needed := timedOut.Timeout
	// Only under a quota does the part that was stored tell the pace of the rest.
	if timedOut.Throttled && d.stored > 0 {
		share := float64(d.stored) / float64(d.accepted) * float64(d.acceptedBytes) / float64(max(d.size, d.acceptedBytes, 1))
		needed = time.Duration(min(float64(needed)/max(share, 0.001), float64(longestTransaction)))
	}
	d.lane.fitter.observe(needed)
	d.outgrown = timedOut.Throttled && timedOut.Timeout < d.producer.LongestTimeout(longestTransaction)
}

// mendsItself reports whether a commit that failed with err should be made
// again at once, because the failure has taught the producer what it lacked.
func (c *commit) mendsItself(err error) bool {
	failure, ok := errors.AsType[*WriteError](err)
	if !ok || failure.Unknown > 0 || fault.Classify(err) != fault.Wait {
		return false
	}
	for _, d := range c.deliveries {
		if d.outgrown {
			return true
		}
	}
	return errors.Is(err, produce.ErrRecreated)
}
