package work

import (
	"crypto/sha256"
	"maps"
	"slices"
)

// Receipt lists the messages of a unit that failed commits have delivered all the same, as an output without a
// transaction does. It outlasts the unit, so that a burst which runs again does not send the same ones twice.
type Receipt struct {
	counts map[delivery]int
}

type delivery struct {
	route  Route
	topic  string
	digest [sha256.Size]byte
}

// Receipt adds to earlier, which may be nil, what has been delivered of the unit. It returns nil if that is nothing.
func (u *Unit) Receipt(earlier *Receipt) *Receipt {
	if u.sent.count() == 0 && !slices.ContainsFunc(u.queues, func(q queue) bool { return q.doneCount > 0 }) {
		return earlier
	}
	counts := map[delivery]int{}
	u.eachMessage(func(number int, q *queue, d delivery) {
		if number < q.doneBefore || u.sent.has(number) {
			counts[d]++
		}
	})
	if earlier != nil {
		for d, count := range earlier.counts {
			counts[d] = max(counts[d], count)
		}
	}
	return &Receipt{counts}
}

// Credit has commits leave out the unit's messages that the receipt lists. It may be nil.
func (u *Unit) Credit(r *Receipt) {
	if r == nil {
		return
	}
	left := maps.Clone(r.counts)
	u.eachMessage(func(number int, _ *queue, d delivery) {
		if left[d] > 0 {
			left[d]--
			u.sent.add(number)
		}
	})
}

// eachMessage may stop early if the spool cannot be read, which at worst has a message sent again.
func (u *Unit) eachMessage(visit func(number int, q *queue, d delivery)) {
	number := -1
	_ = u.spool.eachFrom(0, func(index int, _ bool, body []byte) error {
		number++
		if q := &u.queues[index]; q.topic != "" {
			visit(number, q, delivery{q.route, q.topic, sha256.Sum256(body)})
		}
		return nil
	})
}
