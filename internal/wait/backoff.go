package wait

import (
	"context"
	"time"
)

// AfterRefusal is the wait before a refused login is tried again. Frequent tries may lock the account.
const AfterRefusal = time.Minute

// AfterOutage is the wait after an outage has been met so many times in a row.
// Its limit is short, as it delays the return to work after every outage.
func AfterOutage(times int) time.Duration {
	return Doubling(100*time.Millisecond, times, 5*time.Second)
}

// Doubling returns base for the first time, and twice as much for each further one, up to limit.
func Doubling(base time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 1 && base < limit; times-- {
		base *= 2
	}
	return min(base, limit)
}

// Retry calls try until it succeeds, judge gives up or ctx ends, and returns its last error.
// After each failure, judge says how long to pause and whether to go on.
func Retry(ctx context.Context, try func() error, judge func(error) (pause time.Duration, again bool)) error {
	for {
		err := try()
		if err == nil {
			return nil
		}
		pause, again := judge(err)
		if !again || !Sleep(ctx, pause) {
			return err
		}
	}
}
