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
		// Wait for more messages, unless memory is so short that none can arrive until this logical message is
		// committed.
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

// splitLogical cuts up a logical message that failed. Repeated halving finds the bad messages in few runs, and keeps
// the good ones in large groups. The run verb instead retries one message at a time, as the manual promises.
func (en *Engine) splitLogical(leader *event) {
	size, left := leader.span/2, leader.span
	if en.serial != nil {
		size = 1
	}
	leader.attempts, leader.setbacks = 0, 0
	for e := leader; ; e = e.last().next {
		e.span, e.split = size, true
		left -= size
		if left == 0 {
			return
		} else if en.serial == nil {
			size = left
		}
	}
}
