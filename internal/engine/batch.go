package engine

import (
	"kafka-adapter/internal/work"
)

// batch is one gathered commit.
type batch struct {
	prefixes []prefix
	units    []*work.Unit // in offset order within each partition
	size     int64
	// keptParts is counted before the commit, which empties the units.
	keptParts int
}

// messages returns how many the batch finishes.
func (b *batch) messages() (count int) {
	for _, f := range b.prefixes {
		count += f.count
	}
	return count
}

// prefix is a partition's finished events, from its head up to the first unfinished one.
type prefix struct {
	partition *partition
	count     int
	end       work.Position
}

func (f prefix) events(yield func(*event) bool) {
	e := f.partition.head
	for range f.count {
		if !yield(e) {
			return
		}
		e = e.next
	}
}

// gather fills b with what can commit.
func (en *Engine) gather(b *batch) {
	clear(b.units)
	*b = batch{prefixes: b.prefixes[:0], units: b.units[:0]}
	en.mu.Lock()
	defer en.mu.Unlock()
	if en.sequence != nil {
		en.gatherInOrder(b)
	} else {
		en.gatherByPartition(b)
	}
	en.finished = 0
	en.room.Raise()
	if len(en.dirty) > 0 {
		en.commitNow()
	}
	if len(b.prefixes) == 0 {
		en.commitErr, en.outages = nil, 0
	}
}

func (en *Engine) gatherByPartition(b *batch) {
	// If the size limit cuts a partition short, the partitions that got no room go first in the next commit.
	for left := len(en.dirty); left > 0 && !en.Pace.reached(b.size); left-- {
		p := en.dirty[0]
		en.dirty, p.dirty = en.dirty[1:], false
		en.gatherFrom(p, b)
	}
}

// isFull reports whether e must wait for the next commit. An event that exceeds the
// limit by itself is committed alone, so that its failure does not hold up others.
func (en *Engine) isFull(b *batch, e *event) bool {
	return en.Pace.reached(b.size) || b.size > 0 && en.Pace.reached(e.output)
}

func (en *Engine) gatherFrom(p *partition, b *batch) {
	f := prefix{partition: p, end: p.committed}
	e := p.head
	for ; e != nil && e.done && e != p.stopAt; e = e.next {
		if whole := en.gatherBundle(p, b, e); whole != nil {
			f.count += whole.Len()
			e = whole.last
			f.end = e.end
			continue
		}
		if e.span > 0 { // never between the messages of a logical message
			if en.isFull(b, e) {
				en.markDirty(p)
				break
			}
			// A refused logical message runs again in parts, and without -ETP a refusal may block the partition.
			e.unit.Dispensable = en.Dispenses && e.span == 1 && !e.setAside
			b.addUnit(p, e)
		}
		b.take(p, e.size, e.output)
		f.count++
		f.end = e.end
	}
	b.add(f, e)
}

// take counts the bytes of events of p, and of their outputs.
func (b *batch) take(p *partition, inputs, outputs int64) {
	b.size += inputs + outputs
	p.committing += inputs
}

func (b *batch) addUnit(p *partition, e *event) {
	e.unit.Origin = p.name
	b.units = append(b.units, e.unit)
	b.keptParts += e.unit.KeptParts()
}

// add takes a prefix that moves its partition on. Rest is the event after it, or nil.
func (b *batch) add(f prefix, rest *event) {
	p := f.partition
	if rest == nil {
		f.end = p.read
	}
	if f.count > 0 || f.end.Offset != p.committed.Offset {
		b.prefixes = append(b.prefixes, f)
	}
}
