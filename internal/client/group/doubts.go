package group

import (
	"slices"
	"sync"
	"time"
)

// Kafka fences a static member (KIP-345) whose member id is not the one that it has for the instance id. Usually a
// rival has joined, and the member must stop, or the two would replace each other for ever. But there are two other causes:
//
//   - A join without a member id replaces the instance's member. One that went unanswered may arrive after its retry.
//   - In a rebalance the coordinator stores a new member id only with the assignment. If it fails before that, its
//     successor knows the former id.
//
// The refusal does not tell the causes apart. So for each such mishap the member may take its place back once.

// doubtLifetime is how long a request is thought able to linger in the network or in a broker's queue.
const doubtLifetime = 5 * time.Minute

// doubts counts the recent mishaps that may get a static member fenced without a rival.
type doubts struct {
	mu    sync.Mutex
	times []time.Time
}

func (d *doubts) add() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetOld()
	d.times = append(d.times, time.Now())
}

// remain reports whether take would succeed.
func (d *doubts) remain() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetOld()
	return len(d.times) > 0
}

// take uses up one doubt, and reports whether there was one.
func (d *doubts) take() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetOld()
	if len(d.times) == 0 {
		return false
	}
	d.times = d.times[1:]
	return true
}

func (d *doubts) forgetOld() {
	d.times = slices.DeleteFunc(d.times, func(at time.Time) bool { return time.Since(at) > doubtLifetime })
}
