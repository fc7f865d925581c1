package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// outageDelay is how long reading may fail before that is an outage. It fails
// briefly whenever a leader moves, which should not make a launcher unready.
const outageDelay = time.Second

// Trouble is an event that keeps its partition's offset from moving.
type Trouble struct {
	Partition work.Partition
	Offset    int64
	Reason    string
	Outage    bool // not the message's fault
	Since     time.Time
}

// Progress is how far one partition has come.
type Progress struct {
	Partition work.Partition
	Worker    int // -1 where workers are not tied to partitions
	Committed int64
	End       int64
	Oldest    int64 // the timestamp of the oldest message that is not committed, or 0
}

// Outage returns why the engine cannot read or commit just now, or nil.
func (en *Engine) Outage() error {
	readErr := en.source.Outage()
	en.mu.Lock()
	defer en.mu.Unlock()
	if readErr == nil {
		en.failingSince = time.Time{}
	} else if en.failingSince.IsZero() {
		en.failingSince = time.Now()
	}
	if time.Since(en.failingSince) < outageDelay {
		readErr = nil
	}
	return cmp.Or(readErr, en.commitErr)
}

// ReadFailing reports whether the last call of Outage found reading to fail, however briefly.
func (en *Engine) ReadFailing() bool {
	en.mu.Lock()
	defer en.mu.Unlock()
	return !en.failingSince.IsZero()
}

// Troubles returns the oldest troubled event of each partition, in order.
func (en *Engine) Troubles() []Trouble {
	en.mu.Lock()
	troubles := slices.Collect(maps.Values(en.troubles))
	en.mu.Unlock()
	slices.SortFunc(troubles, func(a, b Trouble) int {
		return cmp.Or(a.Partition.Compare(b.Partition), cmp.Compare(a.Offset, b.Offset))
	})
	return slices.CompactFunc(troubles, func(a, b Trouble) bool { return a.Partition == b.Partition })
}

// Progress describes every partition, in order.
func (en *Engine) Progress() []Progress {
	ends := en.source.Ends()
	en.mu.Lock()
	defer en.mu.Unlock()
	if en.sorted == nil {
		en.sorted = logpos.Sorted(en.partitions)
	}
	all := make([]Progress, 0, len(en.partitions))
	for _, name := range en.sorted {
		p := en.partitions[name]
		progress := Progress{Partition: name, Worker: -1, Committed: p.committed.Offset, End: max(ends[name], p.read.Offset)}
		if en.Order == ByPartition {
			progress.Worker = p.pool.number
		}
		if p.head != nil {
			progress.Oldest = p.head.message[0].Timestamp
		} else if p.more {
			progress.Oldest = p.stamp
		}
		all = append(all, progress)
	}
	return all
}

// IdleFor returns for how long everything there is has been committed.
func (en *Engine) IdleFor() time.Duration {
	if source, ok := en.source.(work.Throttled); ok && source.Withheld() {
		return 0
	}
	outage, ends := en.source.Outage(), en.source.Ends()
	en.mu.Lock()
	defer en.mu.Unlock()
	for name, end := range ends {
		if p := en.partitions[name]; p == nil || p.head != nil || p.committed.Offset < end {
			return 0
		}
	}
	if outage != nil {
		return 0
	}
	return time.Since(en.active)
}

// Age returns how old, by its timestamp, the oldest message is that is not processed.
func (p Progress) Age() time.Duration {
	if p.Oldest <= 0 {
		return 0
	}
	return max(time.Since(time.UnixMilli(p.Oldest)), 0)
}
