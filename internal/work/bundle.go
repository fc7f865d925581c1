package work

// A bundle stays in memory, where reading and writing it cannot fail, and its queues stay few enough to search.
const (
	maxBundleSize   = smallSpool / 2
	maxBundleQueues = 16
)

// Bundle is one unit that holds the records of many small ones, in their order. A commit of
// some hundred bundles costs far less than one of the tens of thousands of units that they stand for.
// If a commit fails, Split gives the units back, so that a refusal can blame one of them.
type Bundle struct {
	Unit
	ends []bundleEnd // of each unit that was added
}

// bundleEnd counts what a bundle holds up to the end of one of its units.
type bundleEnd struct{ records, followers int }

// FitsBundle reports whether u holds only a few records, and its outputs, inputs and followers are all Bundlers.
func (u *Unit) FitsBundle() bool {
	if len(u.asides)+len(u.sent)+u.keptParts > 0 || u.spool.onDisk > 0 || !allBundlers(u.inputs) || !allBundlers(u.followers) {
		return false
	}
	for i := range u.queues {
		if _, ok := u.queues[i].output.(Bundler); !ok {
			return false
		}
	}
	return u.Size() <= maxBundleSize/8 && len(u.queues) <= maxBundleQueues/2
}

func allBundlers[T any](parts []T) bool {
	for _, part := range parts {
		if _, ok := any(part).(Bundler); !ok {
			return false
		}
	}
	return true
}

// HasRoomFor reports whether a unit that fits a bundle can be added to this one. An empty bundle has room for any.
func (b *Bundle) HasRoomFor(u *Unit) bool {
	return b.Size()+u.Size() <= maxBundleSize && len(b.queues)+len(u.queues) <= maxBundleQueues
}

// Len returns how many units were added.
func (b *Bundle) Len() int { return len(b.ends) }

// Add takes all that a unit holds, which must fit a bundle and never have been in a commit. The unit keeps its routes
// open until it is rolled back, since the next burst mostly needs the same, and workers would contend for their counts.
func (b *Bundle) Add(u *Unit) {
	b.declareAs(u)
	var indexes [maxBundleQueues]int
	for i := range u.queues {
		q := &u.queues[i]
		if q.count > 0 {
			indexes[i] = b.queue(q.route, q.topic, q.origin)
			b.queues[indexes[i]].count += q.count
		}
		q.count, q.declared = 0, false
	}
	b.spool.take(&u.spool, indexes[:])
	b.records += u.records
	u.records = 0

	b.followers = append(b.followers, u.followers...)
	u.letGo()
	b.ends = append(b.ends, bundleEnd{b.records, len(b.followers)})
	b.bundled = true
}

// Split empties the bundle. It calls next once for each unit that was added, and gives the empty
// unit that this returns the same records and followers, and the knowledge of which records are stored already.
func (b *Bundle) Split(next func() *Unit) {
	units := make([]*Unit, len(b.ends))
	taken := 0
	for i, end := range b.ends {
		units[i] = next()
		units[i].declareAs(&b.Unit)
		units[i].followers = append(units[i].followers, b.followers[taken:end.followers]...)
		taken = end.followers
	}
	b.letGo()
	number, at := 0, 0
	_ = b.spool.eachFrom(0, func(index int, more bool, body []byte) error {
		for number >= b.ends[at].records {
			at++
		}
		u, from := units[at], &b.queues[index]
		to := u.copyRecord(from, more, body)
		if number < from.doneBefore {
			to.doneCount, to.doneBefore = to.count, u.records
		}
		if b.sent.has(number) {
			u.sent.add(u.records - 1)
		}
		number++
		return nil
	})
	b.Reset()
}

// Reset makes the bundle ready for other units. It drops what has not been committed.
func (b *Bundle) Reset() {
	b.Rollback()
	b.ends = b.ends[:0]
}

// letGo drops the inputs and followers that another unit has taken over, so that a rollback does not tell them.
func (u *Unit) letGo() {
	clear(u.inputs)
	clear(u.followers)
	u.inputs, u.followers = u.inputs[:0], u.followers[:0]
}

func (u *Unit) declareAs(other *Unit) {
	for _, in := range other.inputs {
		u.Enlist(in)
	}
	for i := range other.queues {
		if q := &other.queues[i]; q.declared {
			u.Declare(q.route)
		}
	}
}

// copyRecord adds a record of another unit's queue, and returns its queue here.
func (u *Unit) copyRecord(from *queue, more bool, body []byte) *queue {
	index := u.queue(from.route, from.topic, from.origin)
	start := u.spool.begin(index, more)
	u.spool.memory = append(u.spool.memory, body...)
	_ = u.finishRecord(index, start)
	return &u.queues[index]
}
