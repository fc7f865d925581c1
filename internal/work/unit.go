package work

import (
	"context"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// Unit is outputs and inputs that commit together. The zero Unit is empty, and
// so is one that has been committed or rolled back. It serves one goroutine at a time.
type Unit struct {
	// Origin is the partition whose messages led to the outputs, if it is a single
	// one. A ByteSink is told it. A commit or a rollback clears it.
	Origin Partition
	// Dispensable says that the unit will be given up if the broker refuses one of its messages. Those of
	// later units may then go ahead of it. A commit or a rollback clears it.
	Dispensable bool

	spool   spool
	records int
	queues  []queue
	inputs  []Input
	// sent holds the messages that a failed commit stored all the same.
	sent, newlySent recordSet
	counters        []int64
}

// queue counts a unit's records for a topic on a route, or for an Output. A route with no topic is only declared.
type queue struct {
	route  *route
	topic  string
	output Output
	origin Partition // of WriteFrom
	// count is how many of the unit's records go there.
	count int
	// doneCount of them, those numbered below doneBefore, are visible already.
	doneCount, doneBefore int
}

// Mark is a point in a unit's outputs.
type Mark struct {
	size    int64
	records int
}

// Put queues a copy of m.
func (u *Unit) Put(t *Target, m *header.Message) error {
	var addressed header.Message
	if err := t.address(m, &addressed); err != nil {
		return err
	}
	if size := addressed.Size(); size > header.MaxMessageSize {
		return fault.New(fault.BadOutput, "a message of %d bytes is over the limit of 128 MiB", size)
	}
	index := u.queue(queue{route: t.route, topic: addressed.Topic})
	start := u.spool.begin(index)
	u.spool.memory = appendMessage(u.spool.memory, &addressed)
	return u.finishRecord(index, start)
}

// Write queues a copy of data. Even no data creates or replaces a file.
func (u *Unit) Write(to Output, data []byte) error { return u.WriteFrom(Partition{}, to, data) }

// WriteFrom is Write with an Origin of its own, for a unit that holds the work of several partitions.
func (u *Unit) WriteFrom(origin Partition, to Output, data []byte) error {
	index := u.queue(queue{output: to, origin: origin})
	for piece := true; piece; piece = len(data) > 0 {
		size := min(len(data), spoolMemory)
		start := u.spool.begin(index)
		u.spool.memory = append(u.spool.memory, data[:size]...)
		if err := u.finishRecord(index, start); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}

func (u *Unit) finishRecord(index, start int) error {
	if err := u.spool.end(start); err != nil {
		return err
	}
	u.records++
	u.queues[index].count++
	return nil
}

// Use declares an output that may get no message, so that its -TID still
// carries the offsets and the other outputs on its cluster.
func (u *Unit) Use(t *Target) {
	for i := range u.queues {
		if u.queues[i].route == t.route {
			return
		}
	}
	t.route.share()
	u.queues = append(u.queues, queue{route: t.route})
}

func (u *Unit) queue(want queue) int {
	for i := len(u.queues) - 1; i >= 0; i-- {
		if q := &u.queues[i]; q.route == want.route && q.output == want.output && q.origin == want.origin && (q.topic == want.topic || q.topic == "") {
			q.topic = want.topic
			return i
		}
	}
	if want.route != nil {
		want.route.share()
	}
	u.queues = append(u.queues, want)
	return len(u.queues) - 1
}

// Enlist has in commit or roll back with the unit.
func (u *Unit) Enlist(in Input) {
	if !slices.Contains(u.inputs, in) {
		u.inputs = append(u.inputs, in)
	}
}

// Mark returns the point that Undo can go back to.
func (u *Unit) Mark() Mark { return Mark{size: u.spool.size(), records: u.records} }

// Undo drops the outputs queued since mark.
func (u *Unit) Undo(mark Mark) error {
	if mark.records >= u.records {
		return nil
	}
	err := u.spool.eachFrom(mark.size, func(index int, _ []byte) error {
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
		q.doneCount, q.doneBefore = min(q.doneCount, q.count), min(q.doneBefore, u.records)
	}
	return err
}

// Count adds to one of the caller's counters, which are dropped with the outputs.
func (u *Unit) Count(counter int, n int64) {
	for len(u.counters) <= counter {
		u.counters = append(u.counters, 0)
	}
	u.counters[counter] += n
}

// Counters returns what Count has added up, as far as the highest counter used.
func (u *Unit) Counters() []int64 { return u.counters }

// Size returns the number of bytes pending.
func (u *Unit) Size() int64 { return u.spool.size() }

// Each visits the pending outputs in order.
func (u *Unit) Each(message func(*header.Message) error, write func(to Output, data []byte) error) error {
	var m header.Message
	return u.eachPending(func(_ int, q *queue, body []byte) error {
		if q.output != nil {
			return write(q.output, body)
		}
		readMessage(body, &m)
		m.Topic = q.topic
		return message(&m)
	})
}

// eachPending visits the records that no earlier attempt to commit has made visible.
func (u *Unit) eachPending(visit func(record int, q *queue, body []byte) error) error {
	record := -1
	return u.spool.eachFrom(0, func(index int, body []byte) error {
		record++
		q := &u.queues[index]
		if record < q.doneBefore || u.sent.has(record) {
			return nil
		}
		return visit(record, q, body)
	})
}

// Commit commits this unit alone.
func (u *Unit) Commit(ctx context.Context) error { return Commit(ctx, u) }

// Rollback drops the outputs and rewinds the inputs.
func (u *Unit) Rollback() {
	for _, in := range u.inputs {
		in.Settle(false)
	}
	u.reset()
}

func (u *Unit) reset() {
	u.spool.reset()
	for i := range u.queues {
		if r := u.queues[i].route; r != nil {
			r.release()
		}
	}
	clear(u.queues)
	clear(u.inputs)
	u.Origin, u.Dispensable, u.counters = Partition{}, false, u.counters[:0]
	u.records, u.queues, u.inputs, u.sent = 0, u.queues[:0], u.inputs[:0], u.sent[:0]
}
