package engine

import "kafka-adapter/internal/work"

// closeLogical fixes how many messages the lane's first event leads. It
// reports false while the logical message should wait for more.
func (en *Engine) closeLogical(l *lane) bool {
	leader, p := l.first, l.partition
	if leader.span > 0 {
		return true // a retry keeps its messages
	}
	logical, complete := work.Logical{Limits: *en.Batching}, false
	for e := leader; e != nil && !complete; e = e.behind {
		complete = !logical.Add(&e.message[0]) || logical.Full()
	}
	left := leader.arrived + en.Batching.Wait - en.clock()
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
			en.after(p, left, func() { en.wake(l) })
		}
		return false
	}
	leader.span = logical.Count
	return true
}

// splitLogical cuts up a logical message that failed. Halving again and again finds
// the guilty messages in few runs, and leaves the others in large company.
// The run verb promises to go message by message instead.
func (en *Engine) splitLogical(leader *event) {
	size, left := leader.span/2, leader.span
	if en.serial != nil {
		size = 1
	}
	leader.attempts, leader.setbacks = 0, 0
	for e := leader; ; e = e.last().next {
		e.span, e.split = size, true
		if left -= size; left == 0 {
			return
		} else if en.serial == nil {
			size = left
		}
	}
}
