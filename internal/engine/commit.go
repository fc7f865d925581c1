package engine

import (
	"errors"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// resumeInterval is how often full partitions are looked at when no commit frees room.
const resumeInterval = time.Second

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

func (en *Engine) markDirty(p *partition) {
	if !p.dirty {
		p.dirty = true
		en.dirty = append(en.dirty, p)
		en.due.Raise()
	}
}

func (en *Engine) commitNow() {
	en.due.Raise()
	en.hurry.Raise()
}

// commitUntilCancelled commits while the workers go on.
func (en *Engine) commitUntilCancelled() {
	var b batch
	var previous time.Time
	wait := resumeInterval
	// It waits for something to commit, and then for the rest of the interval.
	for en.due.Wait(en.ctx, wait) && en.hurry.Wait(en.ctx, en.CommitInterval-time.Since(previous)) {
		en.gather(&b)
		if len(b.prefixes) > 0 {
			previous = time.Now()
			en.commit(&b)
		} else if en.Sweep != nil {
			en.sweep()
		}
		en.mu.Lock()
		if en.ctx.Err() == nil {
			en.removeDrained()
			en.resumeFull()
		}
		wait = resumeInterval
		if len(b.prefixes)+len(en.full)+len(en.leaving) == 0 && en.Sweep == nil {
			wait = time.Hour // an idle engine wakes for nothing
		}
		en.mu.Unlock()
	}
}

// sweep leaves a passing failure to the next sweep, and an outage shows elsewhere.
func (en *Engine) sweep() {
	en.mu.Lock()
	resting := en.paused || en.stopping || len(en.leaving) > 0
	en.mu.Unlock()
	if resting {
		return
	}
	err := en.Sweep(en.ctx)
	if err == nil {
		return
	}
	if endsTurn(err) || fault.Classify(err) == fault.NeedsPerson {
		en.cancel(err)
	}
}

// endsTurn reports whether a commit has failed so that only the stored progress can tell how to go on.
func endsTurn(err error) bool {
	return fault.Classify(err) == fault.InDoubt || errors.Is(err, fault.ErrInDoubt) || errors.Is(err, fault.ErrFenced)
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
			f.count += whole.count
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
		b.size += e.size + e.output
		f.count++
		f.end = e.end
	}
	b.add(f, e)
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

// commit tries a batch once. If that fails, the events stay in their partitions and are gathered again.
func (en *Engine) commit(b *batch) {
	offsets := make(work.Offsets, len(b.prefixes))
	for _, f := range b.prefixes {
		offsets[f.partition.name] = f.end
	}
	progress := new(work.Unit)
	if en.Declare != nil {
		en.Declare(progress)
	}
	progress.Enlist(en.source.Done(offsets))
	b.units = append(b.units, progress)

	began := time.Now()
	err := work.Commit(en.ctx, b.units...)
	switch {
	case err == nil:
		en.Pace.succeeded(b.size, time.Since(began))
		en.forget(b)
	case work.Completed(err):
		en.forget(b)
		en.cancel(err)
	case endsTurn(err):
		en.Pace.failed(b.size)
		en.cancel(err)
	case en.ctx.Err() == nil:
		_, refused := errors.AsType[*work.RefusedError](err)
		if en.unbundleAll(b) && refused {
			en.commitNow() // the next attempt will tell which events are to blame
			return
		}
		if en.blameRefused(b, err) || wait.Sleep(en.ctx, en.recoverFrom(b, err)) {
			en.commitNow()
		}
	}
}

// blameRefused reports whether a commit failed because the broker refused some
// events' outputs, and deals with those. Either way the batch will be gathered again.
func (en *Engine) blameRefused(b *batch, err error) bool {
	en.mu.Lock()
	defer en.mu.Unlock()
	for _, f := range b.prefixes {
		en.markDirty(f.partition)
	}
	failure, ok := errors.AsType[*work.RefusedError](err)
	if !ok || len(failure.Units) == 0 {
		return false
	}
	if en.sequence != nil {
		en.sequence.stopWorker()
		en.rewind(failure.Units)
	} else {
		en.refuseAll(b, failure.Units)
	}
	if len(failure.Units) > 1 && !failure.Surveyed {
		en.Pace.failed(b.size) // or each further search would write all of it again
	}
	return true
}

func (en *Engine) refuseAll(b *batch, refused map[*work.Unit]error) {
	for _, f := range b.prefixes {
		for e := range f.events {
			if reason := refused[e.unit]; reason != nil {
				en.refuse(f.partition, e, en.locate(e, reason))
			}
			if f.partition.stopAt == e {
				break
			}
		}
	}
}

// recoverFrom deals with a commit that failed through no event's fault, and
// returns how long to wait before the next.
func (en *Engine) recoverFrom(b *batch, err error) time.Duration {
	en.mu.Lock()
	defer en.mu.Unlock()
	en.Pace.failed(b.size)
	if en.sequence != nil {
		en.sequence.stopWorker()
		defer en.rewind(nil)
	}
	needsPerson := fault.Classify(err) == fault.NeedsPerson
	// Perhaps only the error topic is at fault, which must not stop the partitions that do not need it. The next commit
	// leaves it out, and so shows whether that is the case.
	suspected := false
	for _, f := range b.prefixes {
		for e := range f.events {
			if !e.setAside {
				continue
			}
			switch {
			case en.undoSkip(f.partition, e, err), en.obey(f.partition, e, err):
			case needsPerson:
				en.hold(f.partition, e, en.block(f.partition, e, en.notSetAside(err)))
			default:
				en.hold(f.partition, e, en.waitOut(f.partition, e, err))
			}
			suspected = true
			break
		}
	}
	switch {
	case suspected:
		return 0
	case needsPerson:
		en.cancel(err)
		return 0
	}
	en.commitErr = err
	en.outages++
	return wait.AfterOutage(en.outages)
}

// forget drops the events of a committed batch, and wakes whatever was waiting for their memory.
func (en *Engine) forget(b *batch) {
	counts := Counts{ErrorTopicWrites: uint64(b.keptParts)}
	en.mu.Lock()
	defer en.mu.Unlock()
	if en.sequence != nil {
		en.sequence.advance(b.messages())
	}
	var spent chain
	defer spent.putBy()
	for _, f := range b.prefixes {
		p := f.partition
		for left := f.count; left > 0; {
			left -= en.forgetHead(p, &counts, &spent)
		}
		if p.head == nil {
			p.tail = nil
		}
		p.committed = f.end
	}
	en.Tally.addCommitted(counts)
	en.commitErr, en.outages, en.active = nil, 0, time.Now()
	en.useRoom()
}

// forgetHead drops the first event of p, or the bundle that begins with it. It returns how many events that is.
func (en *Engine) forgetHead(p *partition, counts *Counts, spent *chain) int {
	e := p.head
	if b := e.bundle; b != nil {
		count := b.count
		counts.Messages += uint64(count)
		counts.Events += uint64(count)
		counts.Duplicates += uint64(b.duplicates)
		p.head = b.last.next
		en.chargeInputs(p, -b.size)
		en.chargeResults(p, -b.output)
		en.unsettled -= count
		spent.add(e, b.last, count)
		b.free()
		return count
	}
	counts.add(e)
	p.head = e.next
	en.release(p, e)
	if e.isReusable() {
		spent.add(e, e, 1)
	}
	return 1
}
