package engine

import (
	"errors"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// putBack has the events of a failed commit gathered again.
func (en *Engine) putBack(b *batch) {
	en.mu.Lock()
	defer en.mu.Unlock()
	for _, f := range b.prefixes {
		f.partition.committing = 0
		en.markDirty(f.partition)
	}
}

// blameRefused reports whether a commit failed because an output refused some events' records, and deals with those.
func (en *Engine) blameRefused(b *batch, err error) bool {
	en.mu.Lock()
	defer en.mu.Unlock()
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
