package faultproxy

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Action is what happens to a request on its way to the broker, or to its reply on the way back.
type Action int

const (
	// Pass delivers it.
	Pass Action = iota
	// Drop loses it and closes the connection.
	Drop
	// Swallow loses it, and leaves the connection open but silent in that direction for good.
	Swallow
	// Hold keeps it, and all behind it, until the fault is removed. A held
	// request is then delivered even if its client has gone.
	Hold
	// Delay delivers it after Rule.Delay.
	Delay
)

// Always is the Rule.Times of a rule that applies until its fault is removed.
const Always = -1

// Rule chooses requests and says what happens to them. One with no action only counts.
type Rule struct {
	// Keys are the kinds of request to match. Nil matches all.
	Keys []kmsg.Key
	// When narrows the match. It must not block or call the proxy.
	When func(kmsg.Request) bool
	// Skip lets so many matching requests by first.
	Skip int
	// Times is the number of requests to act on: 0 means one, or Always.
	Times int

	Request Action
	Reply   Action
	Delay   time.Duration

	// Answer replies in the broker's place, which then never sees the request.
	// Start from the request's ResponseKind, which has the right version.
	Answer func(kmsg.Request) kmsg.Response
	// Edit changes the broker's reply.
	Edit func(kmsg.Request, kmsg.Response)

	// inFlight extends Reply to requests that were sent before the rule was injected.
	inFlight bool
}

// On returns keys as a Rule wants them.
func On(keys ...kmsg.Key) []kmsg.Key { return keys }

// Fault is a rule in force.
type Fault struct {
	rule    Rule
	proxy   *Proxy
	matched int // guarded by proxy.mu

	hits    atomic.Int64
	hit     chan struct{}
	removed chan struct{}
	remove  sync.Once
}

// Inject puts a rule in force. Where several match a request, all apply, in the order of injection.
func (p *Proxy) Inject(r Rule) *Fault {
	if r.Times == 0 {
		r.Times = 1
	}
	f := &Fault{rule: r, proxy: p, hit: make(chan struct{}), removed: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
	return f
}

// Hit is closed when the rule first takes effect. For a rule about replies,
// that is after the broker has done what was asked.
func (f *Fault) Hit() <-chan struct{} { return f.hit }

// Hits returns how often the rule has taken effect.
func (f *Fault) Hits() int { return int(f.hits.Load()) }

// Remove ends the rule and delivers what it holds.
func (f *Fault) Remove() {
	f.remove.Do(func() {
		f.proxy.mu.Lock()
		defer f.proxy.mu.Unlock()
		f.proxy.faults = slices.DeleteFunc(f.proxy.faults, func(other *Fault) bool { return other == f })
		close(f.removed)
	})
}

func (f *Fault) count() {
	if f.hits.Add(1) == 1 {
		close(f.hit)
	}
}

// awaitsReply reports whether the rule takes effect only once the broker has answered.
func (r *Rule) awaitsReply() bool {
	return r.Request == Pass && r.Answer == nil && (r.Reply != Pass || r.Edit != nil)
}

// match returns the faults that apply to a request, and uses up one of each one's times.
func (p *Proxy) match(request kmsg.Request) (faults []*Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.faults {
		r := &f.rule
		if r.Keys != nil && !slices.Contains(r.Keys, kmsg.Key(request.Key())) || r.When != nil && !r.When(request) {
			continue
		}
		f.matched++
		if f.matched > r.Skip && (r.Times == Always || f.matched <= r.Skip+r.Times) {
			faults = append(faults, f)
		}
	}
	return faults
}

// withInFlight adds the faults that apply to every reply, whenever its request was sent.
func (p *Proxy) withInFlight(faults []*Fault) []*Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.faults {
		if f.rule.inFlight && !slices.Contains(faults, f) {
			faults = append(faults, f)
		}
	}
	return faults
}
