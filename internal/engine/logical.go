package engine

import "kafka-adapter/commands"

// closeLogical fixes how many messages the lane's first event leads. It
// reports false while the logical message should wait for more.
func (s *Session) closeLogical(l *lane) bool {
	leader, p := l.first, l.partition
	if leader.span > 0 {
		return true // a retry keeps its messages
	}
	span, complete := s.measure(leader)
	left := leader.arrived + s.Input.Listen - s.clock()
	switch {
	case complete:
	case p.more:
		// Wait for the rest, unless only this one's commit can make room for it.
		if !p.full || leader != p.head {
			return false
		}
	case left > 0:
		if !leader.timed {
			leader.timed = true
			s.after(left, func() { s.wake(l) })
		}
		return false
	}
	leader.span = span
	return true
}

// measure counts the waiting messages that fit in one logical message, and
// reports whether that has reached -LMC or -LMS.
func (s *Session) measure(leader *event) (span int, complete bool) {
	var size int64
	for e := leader; e != nil; e = e.behind {
		size += int64(e.message[0].Size())
		if span > 0 && size > s.Input.LogicalSize {
			return span, true
		}
		span++
		if size >= s.Input.LogicalSize || (s.Input.LogicalCount != commands.Unlimited && int64(span) >= s.Input.LogicalCount) {
			return span, true
		}
	}
	return span, false
}

// member returns the nth message of the logical message that e leads.
func (e *event) member(n int) *event {
	for range n {
		e = e.next
	}
	return e
}

// halve splits a logical message in two. Halving again and again finds the
// guilty messages in few runs, and leaves the others in large company.
func (e *event) halve() {
	half := e.span / 2
	second := e.member(half)
	second.span, second.halved = e.span-half, true
	e.span, e.halved = half, true
	e.attempts, e.setbacks = 0, 0
}
