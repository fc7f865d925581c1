// Package faults breaks things on a seeded schedule. The brokers, the topics and each
// workload have a lane of their own, so faults of different lanes overlap.
//
// A seed fixes each lane's order of faults, their victims and their lengths.
// Which message a fault meets is up to the machine.
package faults

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/rand/v2"
	"sync"
	"time"
)

// Fault names one that took effect.
type Fault struct {
	Lane, Kind string
	Request    string // the kind of request that it waited for, if any
}

// Schedule is what the lanes share. It is safe for concurrent use.
type Schedule struct {
	Seed uint64
	Log  io.Writer // gets a line for each fault, as it strikes

	mu     sync.Mutex
	counts map[Fault]int
	total  int
}

func (s *Schedule) note(f Fault, victim string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil {
		s.counts = map[Fault]int{}
	}
	s.counts[f]++
	s.total++
	fmt.Fprintf(s.Log, "%s %s: %s %s\n", time.Now().Format(time.StampMilli), victim, f.Kind, f.Request)
}

// Total returns how many faults have taken effect. A rule that met no request is not among them.
func (s *Schedule) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// Counts returns how often each fault has taken effect.
func (s *Schedule) Counts() map[Fault]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

// random gives a lane the same numbers whichever other lanes run.
func (s *Schedule) random(lane string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(lane))
	return rand.New(rand.NewPCG(s.Seed, hash.Sum64()))
}

// deck returns a function that deals every card once before any comes again.
func deck[T any](random *rand.Rand, cards []T) func() T {
	var order []int
	return func() T {
		if len(order) == 0 {
			order = random.Perm(len(cards))
		}
		card := cards[order[0]]
		order = order[1:]
		return card
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
