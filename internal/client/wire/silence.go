package wire

import (
	"fmt"
	"sync"
	"time"
)

// silenceGrace is how late a reply may be before its broker counts as silent.
const silenceGrace = 3 * time.Second

// Silences notices a broker that keeps its connections open and does not answer, long
// before a request times out. It is safe for concurrent use, and a nil one notices nothing.
type Silences struct {
	mu  sync.Mutex
	due map[*Conn]time.Time // when each awaited reply should have begun
	// A late request that is given up still counts, until the next has had time to be late.
	givenUp      lateReply
	givenUpUntil time.Time
}

type lateReply struct {
	addr string
	due  time.Time
}

func (s *Silences) await(c *Conn, due time.Time) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due == nil {
		s.due = map[*Conn]time.Time{}
	}
	s.due[c] = due
}

func (s *Silences) settle(c *Conn, answered bool) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch due := s.due[c]; {
	case answered && s.givenUp.addr == c.addr:
		s.givenUp = lateReply{}
	case !answered && time.Since(due) > silenceGrace:
		s.givenUp, s.givenUpUntil = lateReply{c.addr, due}, time.Now().Add(2*silenceGrace)
	}
	delete(s.due, c)
}

// Longest says which broker has been silent for longest, or returns "".
func (s *Silences) Longest() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := lateReply{due: time.Now().Add(-silenceGrace)}
	if s.givenUp.addr != "" && time.Now().Before(s.givenUpUntil) {
		oldest = s.givenUp
	}
	for c, due := range s.due {
		if due.Before(oldest.due) {
			oldest = lateReply{c.addr, due}
		}
	}
	if oldest.addr == "" {
		return ""
	}
	return fmt.Sprintf("the broker at %s has not answered for %v", oldest.addr, time.Since(oldest.due).Round(time.Second))
}
