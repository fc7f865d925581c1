package produce

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

const (
	managerTick = 50 * time.Millisecond
	// responseGrace is how long requests in flight may take once the round has failed.
	responseGrace = 2 * time.Second
)

// runManager does for the senders what needs another broker than theirs:
// finding leaders, and adding partitions to the transaction.
func (p *Producer) runManager() {
	for wait := time.Hour; p.manage.Wait(p.life, wait); {
		p.mu.Lock()
		busy := p.unsettled > 0
		p.mu.Unlock()
		wait = time.Hour
		if busy {
			p.addWaitingPartitions()
			wait = p.findLeaders()
		}
	}
}

// findLeaders refreshes the topics that need it, and returns when to look again.
func (p *Producer) findLeaders() time.Duration {
	wait := managerTick
	var names []string
	p.mu.Lock()
	for _, t := range p.topics {
		due := time.Since(t.refreshedAt) > p.cluster.Config().MetadataMaxAge && !t.idle()
		for _, part := range t.partitions {
			if part.leader == cluster.NoLeader && len(part.queue) > 0 {
				left := time.Until(part.notBefore)
				due, wait = due || left <= 0, min(wait, max(left, time.Millisecond))
			}
		}
		if due {
			names = append(names, t.name)
		}
	}
	p.mu.Unlock()
	if len(names) == 0 {
		return wait
	}

	p.cluster.Forget(names...)
	ctx, cancel := context.WithTimeout(p.life, p.cluster.Config().ConnectTimeout)
	described, err := p.cluster.Lookup(ctx, names, false)
	cancel()

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		t := p.topics[name]
		t.refreshedAt = time.Now()
		if err == nil && described[name].Err == nil {
			p.updateTopic(described[name])
		}
		for _, part := range t.partitions {
			if part.leader != cluster.NoLeader || len(part.queue) == 0 {
				continue
			}
			cause := err
			if cause == nil {
				_, cause = described[name].Leader(part.id.Index)
			}
			p.unreachable(part, cause)
		}
	}
	return wait
}

// checkDeadlines runs on a timer of its own while batches are unsettled, since
// the manager and the senders may all be waiting for silent brokers.
func (p *Producer) checkDeadlines() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watching = p.unsettled > 0
	if !p.watching {
		return
	}
	p.watchdog.Reset(managerTick)
	expired := p.failure != nil && time.Since(p.failedAt) > responseGrace
	for part := range p.busyPartitions {
		if p.overdue(part) {
			p.fail(p.timeoutError(part))
			expired = true
		}
	}
	if expired {
		for _, s := range p.senders {
			s.hangUp()
		}
	}
}

func (p *Producer) timeoutError(part *partition) error {
	cause := part.lastErr
	if cause == nil {
		cause = &wire.LinkError{Addr: "partition " + part.id.String(), Err: errors.New("the broker did not answer")}
	}
	return fault.Hint(fmt.Errorf("no acknowledgement within %v: %w", p.config.Timeout, p.blameQuota(cause)),
		"check the broker; delivery.timeout.ms sets how long to keep trying")
}
