package produce

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/wait"
)

// throttle honours the pause that came with a reply (KIP-219).
//
// A full buffer can take longer than delivery.timeout.ms to drain at a quota's
// pace, on a broker that is well. So that timeout starts again when the pause
// ends. It runs on for a partition that is failing, whose own retries could
// otherwise keep it throttled, and alive, for ever.
func (s *sender) throttle(pause time.Duration) {
	s.mutedUntil = time.Now().Add(pause)
	for _, t := range s.topics {
		for _, part := range t.partitions {
			if part.leader == s.broker && part.lastErr == nil {
				part.throttledUntil = s.mutedUntil
			}
		}
	}
}

// overdue reports whether the partition's oldest batch has used up delivery.timeout.ms.
func (p *Producer) overdue(part *partition) bool {
	return min(time.Since(part.queue[0].created), time.Since(part.throttledUntil)) > p.config.Timeout
}

// awaitUnmuted sits out the pauses that earlier rounds have earned, so that they
// do not count against the next transaction's timeout.
func (p *Producer) awaitUnmuted(ctx context.Context) error {
	var pause time.Duration
	p.mu.Lock()
	for _, s := range p.senders {
		pause = max(pause, time.Until(s.mutedUntil))
	}
	p.mu.Unlock()
	if pause > 0 && !wait.Sleep(ctx, pause) {
		return p.blameQuota(ctx.Err())
	}
	return nil
}

func (p *Producer) recentThrottle() *wire.Throttle {
	return p.cluster.Config().Throttles.Recent(kmsg.Produce)
}

// blameQuota adds to a lack of time that the producer was throttled, if it was.
func (p *Producer) blameQuota(err error) error {
	if throttle := p.recentThrottle(); throttle != nil {
		return fmt.Errorf("%w, while %v", err, throttle)
	}
	return err
}
