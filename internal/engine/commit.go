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
		en.putBack(b)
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
		p.committed, p.committing = f.end, 0
	}
	en.Tally.addCommitted(counts)
	en.commitErr, en.outages, en.active = nil, 0, time.Now()
	en.useRoom()
}

// forgetHead drops the first event of p, or the bundle that begins with it. It returns how many events that is.
func (en *Engine) forgetHead(p *partition, counts *Counts, spent *chain) int {
	e := p.head
	if b := e.bundle; b != nil {
		count := b.Len()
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
