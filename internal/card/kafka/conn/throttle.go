package conn

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// throttleWarningInterval spaces out the warnings of a pool that is throttled all the time.
const throttleWarningInterval = 5 * time.Minute

// throttleLog is what a pool knows of its clusters' quotas.
type throttleLog struct {
	latest, warned atomic.Pointer[wire.Throttle]
}

func (p *Pool) noteThrottle(throttle *wire.Throttle) {
	p.throttles.latest.Store(throttle)
	warned := p.throttles.warned.Load()
	if (warned == nil || time.Since(warned.Until) > throttleWarningInterval) && p.throttles.warned.CompareAndSwap(warned, throttle) {
		p.Log.Warn(throttle.String())
	}
}

// Throttled says which quota slows the reading or writing of the pool just now, or returns "".
func (p *Pool) Throttled() string {
	if throttle := p.throttles.latest.Load(); throttle.Recent() {
		return throttle.String()
	}
	return ""
}

// Starved explains why a reader has received nothing for so long. The trouble is the one that its fetcher reports.
func Starved(c *cluster.Cluster, patience time.Duration, trouble error) error {
	hint := "check the broker; default.api.timeout.ms sets how long to keep trying"
	if throttle := c.Config().Throttles.Recent(kmsg.Fetch); trouble == nil && throttle != nil {
		trouble = errors.New(throttle.String())
		hint = "a broker withholds a batch that is larger than ten seconds of the quota: raise the quota, or write with a smaller -BS"
	} else if trouble == nil {
		trouble = errors.New("the broker does not answer")
	}
	return fault.Hint(fmt.Errorf("nothing could be read for %v: %w", patience, trouble), "%s", hint)
}
