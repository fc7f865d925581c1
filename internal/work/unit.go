package work

import (
	"cmp"
	"context"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// Unit is outputs and inputs that commit together. The zero Unit is empty, and
// so is one that has been committed or rolled back. It serves one goroutine at a time.
type Unit struct {
	// Origin is the partition whose messages led to the outputs, if it is a single
	// one. A commit or a rollback clears it.
	Origin Partition
	// File, while it is set, is the origin of all that is written. It is the FileOrigin of the file that is being mapped.
	File Partition
	// Dispensable says that the unit will be given up if an output refuses one of its records. Those of
	// later units may then go ahead of it. A commit or a rollback clears it.
	Dispensable bool

	spool     spool
	records   int
	queues    []queue
	inputs    []Input
	followers []Follower
	asides    []Aside
	keptParts int
	bundled   bool // it is that of a Bundle
	// sent holds the records that a failed commit stored all the same.
	sent, newlySent recordSet
}

// Follower is something in memory that shares a unit's fate, such as a count of what it holds.
type Follower interface {
	// Settle is told whether the unit was committed or rolled back.
	Settle(committed bool)
}

// Joiner is a Follower that must know which units commit together.
type Joiner interface {
	// Join is called at the start of each attempt to commit, in the order of the units.
	Join(b *Batch)
}

// queue counts a unit's records for a route, and there for one topic or one origin.
type queue struct {
	route    Route
	output   Output
	topic    string
	origin   Partition
	declared bool
	// count is how many of the unit's records go there.
	count int
	// doneCount is how many of those records are already visible. They are the ones numbered below doneBefore.
	doneCount, doneBefore int
}

// Mark is a point in a unit's outputs.
type Mark struct {
	size      int64
	records   int
	keptParts int
}

// Put queues a copy of m, which names its topic.
func (u *Unit) Put(to Route, m *header.Message) error {
	if size := m.Size(); size > header.MaxMessageSize {
		return fault.New(fault.BadOutput, "a message of %d bytes is over the limit of 128 MiB", size)
	}
	index := u.queue(to, m.Topic, Partition{})
	start := u.spool.begin(index, false)
	u.spool.memory = appendMessage(u.spool.memory, m)
	return u.finishRecord(index, start)
}

// Write queues a copy of data as one record, which reaches its Tx in one piece.
// The origin may be zero, which stands for the unit's own.
func (u *Unit) Write(to Route, origin Partition, data []byte) error {
	return u.write(to, origin, data, false)
}

// WritePart queues the next part of a record that may be of any size. A Write ends the record, with or without data.
func (u *Unit) WritePart(to Route, origin Partition, data []byte) error {
	for part := range slices.Chunk(data, SpoolMemory) {
		if err := u.write(to, origin, part, true); err != nil {
			return err
		}
	}
	return nil
}

func (u *Unit) write(to Route, origin Partition, data []byte, more bool) error {
	index := u.queue(to, "", cmp.Or(u.File, origin))
	start := u.spool.begin(index, more)
	u.spool.memory = append(u.spool.memory, data...)
	return u.finishRecord(index, start)
}

func (u *Unit) finishRecord(index, start int) error {
	if err := u.spool.end(start); err != nil {
		return err
	}
	u.records++
	u.queues[index].count++
	return nil
}

// Declare makes a route's output take part in the commit even if it gets no record, so that it can store or note the
// input's progress.
func (u *Unit) Declare(to Route) {
	for i := range u.queues {
		if q := &u.queues[i]; q.route == to {
			q.declared = true
			return
		}
	}
	u.addQueue(queue{route: to, declared: true})
}

func (u *Unit) queue(to Route, topic string, origin Partition) int {
	for i := len(u.queues) - 1; i >= 0; i-- {
		q := &u.queues[i]
		if q.route == to && q.origin == origin && (q.topic == topic || q.count == 0) {
			q.topic = topic
			return i
		}
	}
	u.addQueue(queue{route: to, topic: topic, origin: origin})
	return len(u.queues) - 1
}

func (u *Unit) addQueue(q queue) {
	if held, ok := q.route.(Held); ok {
		held.Hold()
	}
	q.output = q.route.Output()
	u.queues = append(u.queues, q)
}

// Enlist makes an input commit or roll back together with the unit.
func (u *Unit) Enlist(in Input) {
	if !slices.Contains(u.inputs, in) {
		u.inputs = append(u.inputs, in)
	}
}

// Follow arranges for f to be told, once, whether the unit was committed or rolled back.
func (u *Unit) Follow(f Follower) { u.followers = append(u.followers, f) }

// Followers returns those that Follow has added.
func (u *Unit) Followers() []Follower { return u.followers }

// Mark returns the point that Undo can go back to.
func (u *Unit) Mark() Mark {
	return Mark{size: u.spool.size(), records: u.records, keptParts: u.keptParts}
}

// Undo drops the outputs queued since mark.
func (u *Unit) Undo(mark Mark) error {
	u.keptParts = min(u.keptParts, mark.keptParts)
	if mark.records >= u.records {
		return nil
	}
	err := u.spool.eachFrom(mark.size, func(index int, _ bool, _ []byte) error {
		u.queues[index].count--
		return nil
	})
	u.spool.truncate(mark.size)
	for record := mark.records; record < u.records; record++ {
		u.sent.remove(record)
	}
	u.records = mark.records
	for i := range u.queues {
		q := &u.queues[i]
		q.doneCount = min(q.doneCount, q.count)
		q.doneBefore = min(q.doneBefore, u.records)
	}
	return err
}

// Size returns the number of bytes pending.
func (u *Unit) Size() int64 { return u.spool.size() }

// Holds reports whether the unit has a record for a route.
func (u *Unit) Holds(to Route) bool {
	return slices.ContainsFunc(u.queues, func(q queue) bool { return q.route == to && q.count > 0 })
}

// EachSince visits the route and the topic of each whole record that was queued after mark.
func (u *Unit) EachSince(mark Mark, visit func(to Route, topic string)) error {
	return u.spool.eachFrom(mark.size, func(index int, more bool, _ []byte) error {
		if !more {
			visit(u.queues[index].route, u.queues[index].topic)
		}
		return nil
	})
}

// Each visits the pending records in order.
func (u *Unit) Each(visit func(*Record) error) error {
	return u.eachPending(new(Record), func(_ *queue, r *Record) error { return visit(r) })
}

// eachPending visits, in r, the records that no earlier attempt to commit has made visible.
func (u *Unit) eachPending(r *Record, visit func(*queue, *Record) error) error {
	number := -1
	return u.spool.eachFrom(0, func(index int, more bool, body []byte) error {
		number++
		q := &u.queues[index]
		if number < q.doneBefore || u.sent.has(number) {
			return nil
		}
		r.Route, r.Topic, r.Origin = q.route, q.topic, cmp.Or(q.origin, u.Origin)
		r.Number, r.Data, r.More = number, body, more
		return visit(q, r)
	})
}

// Commit commits this unit alone.
func (u *Unit) Commit(ctx context.Context) error { return Commit(ctx, u) }

// Rollback drops the outputs and rewinds the inputs.
func (u *Unit) Rollback() {
	for _, in := range u.inputs {
		in.Settle(false)
	}
	u.reset(false)
}

func (u *Unit) reset(committed bool) {
	u.spool.reset()
	for i := range u.queues {
		if held, ok := u.queues[i].route.(Held); ok {
			held.Release()
		}
	}
	for _, f := range u.followers {
		f.Settle(committed)
	}
	clear(u.queues)
	clear(u.inputs)
	clear(u.followers)
	u.asides, u.keptParts, u.bundled = nil, 0, false
	u.Origin, u.Dispensable, u.records = Partition{}, false, 0
	u.queues, u.inputs, u.followers = u.queues[:0], u.inputs[:0], u.followers[:0]
	u.sent, u.newlySent = u.sent[:0], u.newlySent[:0]
}
