package get

import (
	"math"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/work"
)

// HasUntil reports whether -UNTIL is given.
func HasUntil(s *commands.Consumer) bool { return !s.Until.IsZero() || s.UntilAge > 0 }

// restartUntil sets the time of -UNTIL for a new GET, which may read on where an age stopped the last.
//
// The reader looks at each message's timestamp. The broker's search by time would
// also stop at markers and aborted messages, whose times say nothing of the others.
func (r *Reader) restartUntil() {
	switch s := r.settings; {
	case s.UntilAge > 0:
		r.latest = time.Now().Add(-s.UntilAge).UnixMilli() - 1
	case !s.Until.IsZero():
		r.latest = s.Until.Add(-time.Nanosecond).UnixMilli()
	default:
		r.latest = math.MaxInt64
	}
	if r.reading {
		for p := range r.stopped {
			r.claim.Fetcher.Resume(p)
		}
	}
	r.stopped = map[work.Partition]bool{}
}

// stopPartition ends this GET's reading of a partition whose next message is too late for -UNTIL.
func (r *Reader) stopPartition(p work.Partition) {
	r.stopped[p] = true
	delete(r.unread, p)
	r.claim.Fetcher.Pause(p)
	r.claim.Fetcher.Seek(p, r.reached[p])
}

// allStopped reports whether -UNTIL has stopped every partition.
func (r *Reader) allStopped() bool {
	return len(r.stopped) > 0 && len(r.stopped) == len(r.claim.Starts)
}
