package faults

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// change is something that an operator does to a workload. It counts itself, since it may choose its victim or have no effect.
type change func(*Schedule, blow) error

// changeEvery is how many of a lane's other faults come to one change.
const changeEvery = 2

func (c *Clients) changes() []change {
	changes := []change{(*Schedule).throttle}
	if c.Static != nil {
		changes = append(changes, restartStatic("kill static member", kill), restartStatic("restart static member", stopAndStart))
	}
	if c.Reload != nil {
		changes = append(changes, (*Schedule).reload, (*Schedule).reloadInMidRequest)
	}
	return changes
}

// restartStatic brings the member back at once, so that it takes its old place in the group if its session has not ended.
func restartStatic(kind string, restart func(blow) error) change {
	return func(s *Schedule, b blow) error {
		b.victim = b.clients.Static
		s.note(Fault{Lane: b.clients.Lane, Kind: kind}, b.victim.Name)
		return restart(b)
	}
}

func reload(b blow) error { return b.clients.Reload(b.victim) }

func (s *Schedule) reload(b blow) error {
	s.note(Fault{Lane: b.clients.Lane, Kind: "reload"}, b.victim.Name)
	return reload(b)
}

// reloadInMidRequest has the old watch's commit arrive after the new watch has started.
func (s *Schedule) reloadInMidRequest(b blow) error {
	return s.aim(b, aimedFault{kind: "hold request and reload", request: faultproxy.Hold, then: reload}, kmsg.EndTxn)
}

// throttle sets a quota for the victim, and lifts it again. What a member sends depends on its codec and
// partitions, so the quota is halved until a broker throttles it.
func (s *Schedule) throttle(b blow) (err error) {
	const halvings, step = 4, 1500 * time.Millisecond
	var pauses throttles
	rule := b.victim.Proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce, kmsg.Fetch), Times: faultproxy.Always, Edit: pauses.note})
	defer func() {
		err = errors.Join(err, b.clients.LiftQuota(b.victim))
		rule.Remove()
		// A client that keeps a pause which it was given (KIP-219) is not stuck, so the fault lasts until then.
		sleep(context.WithoutCancel(b.ctx), time.Until(pauses.end()))
	}()
	for i := 0; pauses.end().IsZero(); i++ {
		if i <= halvings {
			if err := b.clients.SetQuota(b.victim, b.clients.ByteRate/float64(int(1)<<i)); err != nil {
				return err
			}
		}
		if time.Duration(i)*step >= aimTime || !sleep(b.ctx, step) {
			return nil
		}
	}
	s.note(Fault{Lane: b.clients.Lane, Kind: "quota"}, b.victim.Name)
	b.last()
	return nil
}

// throttles follows the pauses that brokers ask of a client.
type throttles struct {
	mu    sync.Mutex
	until time.Time
}

func (t *throttles) note(_ kmsg.Request, reply kmsg.Response) {
	millis, _ := reply.(kmsg.ThrottleResponse).Throttle()
	until := time.Now().Add(time.Duration(millis) * time.Millisecond)
	t.mu.Lock()
	defer t.mu.Unlock()
	if millis > 0 && until.After(t.until) {
		t.until = until
	}
}

// end returns when the last pause is over, or zero if there was none.
func (t *throttles) end() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.until
}
