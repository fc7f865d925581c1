package faults

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// The clients' timeouts, which the faults' lengths are fitted to. A fault
// outlasts the first two, and about half the time the third.
const (
	RequestTimeout     = 3 * time.Second
	SessionTimeout     = 4 * time.Second
	TransactionTimeout = 6 * time.Second

	shortest, longest = SessionTimeout + 500*time.Millisecond, 8 * time.Second
	// aimTime is how long a rule waits for its request.
	aimTime = 15 * time.Second
)

// Clients is one workload's processes, as victims.
type Clients struct {
	Lane    string
	Members []*member.Member
	// Spare joins and leaves the group. It is nil where there is none.
	Spare *member.Member
	// Steady are the requests that a member makes all the time, and Opening those that it makes as it starts.
	Steady, Opening []kmsg.Key
	// Stop ends a member with SIGTERM, and judges how it went.
	Stop func(*member.Member)

	// Static is the one of Members that has a group.instance.id, or nil.
	Static *member.Member
	// MayBeFenced is called when a request with which Static claims its ids will arrive late.
	// Kafka takes that request for a successor's, and fences the live process (KIP-345, KIP-98).
	MayBeFenced func()
	// Reload has a member restart its watch, and judges how it went. It is nil where there are no watches.
	Reload func(*member.Member) error
	// Move returns the next member to restart, which then has another group protocol. It is nil where the group stays as it is.
	Move func() *member.Member

	// ByteRate is about what one member writes to one broker in a second, before compression.
	ByteRate  float64
	SetQuota  func(m *member.Member, bytesPerSecond float64) error
	LiftQuota func(*member.Member) error
}

// blow is one fault's draw from the schedule.
type blow struct {
	ctx     context.Context
	clients *Clients
	victim  *member.Member
	length  time.Duration
}

func (b blow) last() { sleep(b.ctx, b.length) }

// plainFault strikes at once, wherever the victim happens to be.
type plainFault struct {
	kind   string
	strike func(blow) error
}

var plainFaults = []plainFault{
	{"kill", kill},
	{"pause", pause},
	{"stop and start", stopAndStart},
	{"cut connections", func(b blow) error {
		b.victim.Proxy.Cut()
		return nil
	}},
	{"refuse connections", refuse},
	{"silence network", func(b blow) error {
		defer b.victim.Proxy.Silence().Remove()
		b.last()
		return nil
	}},
}

var addMember = plainFault{"add member", func(b blow) error {
	b.clients.Spare.Start()
	b.last()
	b.clients.Stop(b.clients.Spare)
	return nil
}}

func kill(b blow) error {
	b.victim.Kill()
	b.victim.Start()
	return nil
}

func stopAndStart(b blow) error {
	b.clients.Stop(b.victim)
	b.victim.Start()
	return nil
}

func pause(b blow) error {
	b.victim.Pause()
	b.last()
	b.victim.Resume()
	return nil
}

func wait(b blow) error {
	b.last()
	return nil
}

// killAndWait gives the successor time to get going before its predecessor's request arrives.
func killAndWait(b blow) error {
	b.victim.Kill()
	b.victim.Start()
	return wait(b)
}

// aimedFault waits for a chosen request. What it holds is delivered after then has returned.
type aimedFault struct {
	kind           string
	request, reply faultproxy.Action
	then           func(blow) error
}

var aimedFaults = []aimedFault{
	{kind: "drop request", request: faultproxy.Drop},
	{kind: "drop reply", reply: faultproxy.Drop},
	{kind: "swallow request", request: faultproxy.Swallow},
	{kind: "swallow reply", reply: faultproxy.Swallow},
	{kind: "hold request", request: faultproxy.Hold, then: wait},
	{kind: "hold reply", reply: faultproxy.Hold, then: wait},
	{kind: "hold request and kill", request: faultproxy.Hold, then: killAndWait},
	{kind: "hold reply and kill", reply: faultproxy.Hold, then: kill},
	{kind: "hold request and pause", request: faultproxy.Hold, then: pause},
	{kind: "hold reply and pause", reply: faultproxy.Hold, then: pause},
	{kind: "drop reply and refuse", reply: faultproxy.Hold, then: refuse},
}

// refuse leaves a client without an answer and without a way to ask again.
func refuse(b blow) error {
	b.victim.Proxy.Refuse()
	b.last()
	return b.victim.Proxy.Accept()
}

// RunClients strikes one workload until ctx ends, and leaves every member running and connected.
func (s *Schedule) RunClients(ctx context.Context, c Clients) (err error) {
	random := s.random(c.Lane)
	plain := plainFaults
	if c.Spare != nil {
		plain = append([]plainFault{addMember}, plain...)
	}
	nextPlain, nextAimed := deck(random, plain), deck(random, aimedFaults)
	nextSteady, nextOpening := deck(random, c.Steady), deck(random, c.Opening)
	nextTurn := deck(random, []turn{plainTurn, plainTurn, plainTurn, steadyTurn, steadyTurn, steadyTurn, steadyTurn, openingTurn})
	nextChange := deck(random, c.changes())

	for count := 0; err == nil && sleep(ctx, between(random, time.Second, 4*time.Second)); count++ {
		b := blow{ctx: ctx, clients: &c, victim: c.Members[random.IntN(len(c.Members))], length: between(random, shortest, longest)}
		if c.Move != nil { // the fault then meets a group that is rebalancing
			s.move(&c)
		}
		// Not left to the deck, so that even a short run has a change in each lane.
		if count%(changeEvery+1) == 1 {
			err = nextChange()(s, b)
			continue
		}
		switch nextTurn() {
		case plainTurn:
			fault := nextPlain()
			s.note(Fault{Lane: c.Lane, Kind: fault.kind}, b.victim.Name)
			err = fault.strike(b)
		case steadyTurn:
			err = s.aim(b, nextAimed(), nextSteady())
		case openingTurn:
			c.Stop(b.victim)
			err = s.aim(b, nextAimed(), nextOpening())
		}
	}
	return err
}

func (s *Schedule) move(c *Clients) {
	moved := c.Move()
	s.note(Fault{Lane: c.Lane, Kind: "change protocol"}, moved.Name)
	c.Stop(moved)
	moved.Start()
}

type turn int

const (
	plainTurn turn = iota
	steadyTurn
	openingTurn
)

func (s *Schedule) aim(b blow, fault aimedFault, key kmsg.Key) error {
	rule := b.victim.Proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(key), Request: fault.request, Reply: fault.reply})
	defer rule.Remove()
	b.victim.Start() // if it was stopped for an opening request
	select {
	case <-rule.Hit():
	case <-time.After(aimTime):
		return nil
	case <-b.ctx.Done():
		return nil
	}
	s.note(Fault{Lane: b.clients.Lane, Kind: fault.kind, Request: key.Name()}, b.victim.Name)
	if b.victim == b.clients.Static && fault.request == faultproxy.Hold && (key == kmsg.JoinGroup || key == kmsg.InitProducerID) {
		b.clients.MayBeFenced()
	}
	if fault.then == nil {
		return nil
	}
	return fault.then(b)
}
