package wire

import (
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// throttleMemory is how long after its end a pause still explains slowness. It
// is the span over which a broker measures a rate by default, so that the
// short gaps between pauses do not look like the end of throttling.
const throttleMemory = 11 * time.Second

// Throttle is a pause that a broker imposes on a client that is over its quota.
// The broker answers at once, and then reads nothing from that connection (KIP-219).
type Throttle struct {
	Addr, ClientID string
	API            kmsg.Key
	Pause          time.Duration
	Until          time.Time
}

// Recent reports whether there is a pause, and it is on or has only just ended.
func (t *Throttle) Recent() bool { return t != nil && time.Since(t.Until) < throttleMemory }

func (t *Throttle) String() string {
	quota := "request_percentage"
	switch t.API {
	case kmsg.Produce:
		quota = "producer_byte_rate or " + quota
	case kmsg.Fetch:
		quota = "consumer_byte_rate or " + quota
	}
	return fmt.Sprintf("throttled by %s for %v: client id %s or its user is over a quota (%s)", t.Addr, t.Pause, t.ClientID, quota)
}

// Throttles remembers the latest pause for each kind of request. A nil one remembers nothing.
type Throttles struct {
	// Notify hears of every pause, from any goroutine.
	Notify func(*Throttle)
	latest sync.Map // kmsg.Key to *Throttle
}

// Recent returns the latest pause that followed such a request, or nil if none is recent.
func (t *Throttles) Recent(api kmsg.Key) *Throttle {
	if t == nil {
		return nil
	}
	if latest, ok := t.latest.Load(api); ok && latest.(*Throttle).Recent() {
		return latest.(*Throttle)
	}
	return nil
}

// mute keeps a pause from counting against the request timeout.
func (c *Conn) mute(api kmsg.Key, pause time.Duration) {
	throttle := &Throttle{Addr: c.addr, ClientID: c.config.ClientID, API: api, Pause: pause, Until: time.Now().Add(pause)}
	c.mutedUntil.Store(throttle.Until.UnixNano())
	// A pipelined request may be half written. If this fails, so does that write.
	_ = c.stream.SetWriteDeadline(c.deadline(0))
	c.config.Trace.Info("throttled", "broker", c.addr, "pause", pause)
	if t := c.config.Throttles; t != nil {
		t.latest.Store(api, throttle)
		t.Notify(throttle)
	}
}
