package engine

import (
	"cmp"
	"slices"
	"time"

	"kafka-adapter/internal/work"
)

// stumbleTime is how long fetching may fail before that is an outage. It fails
// briefly whenever a leader moves, which should not make a launcher unready.
const stumbleTime = time.Second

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

// Outage returns why the session cannot fetch or commit just now, or nil.
func (s *Session) Outage() error {
	fetchErr := s.claim.Fetcher.Trouble()
	s.mu.Lock()
	defer s.mu.Unlock()
	if fetchErr == nil {
		s.stumbled = time.Time{}
	} else if s.stumbled.IsZero() {
		s.stumbled = time.Now()
	}
	if time.Since(s.stumbled) < stumbleTime {
		fetchErr = nil
	}
	return cmp.Or(fetchErr, s.commitErr, s.endsErr)
}

// Troubles returns the oldest troubled event of each partition, in order.
func (s *Session) Troubles() []Trouble {
	s.mu.Lock()
	troubles := make([]Trouble, 0, len(s.troubles))
	for _, trouble := range s.troubles {
		troubles = append(troubles, trouble)
	}
	s.mu.Unlock()
	slices.SortFunc(troubles, func(a, b Trouble) int {
		return cmp.Or(a.Partition.Compare(b.Partition), cmp.Compare(a.Offset, b.Offset))
	})
	return slices.CompactFunc(troubles, func(a, b Trouble) bool { return a.Partition == b.Partition })
}

// Progress describes every partition, in order.
func (s *Session) Progress() []Progress {
	ends := s.claim.Fetcher.Ends()
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Progress, len(s.sorted))
	for i, p := range s.sorted {
		progress := Progress{Partition: p.name, Worker: -1, Committed: p.committed.Offset, End: max(ends[p.name], p.end, p.read.Offset)}
		if s.Order == ByPartition {
			progress.Worker = p.crew.number
		}
		if p.head != nil {
			progress.Oldest = p.head.message[0].Timestamp
		} else if p.more {
			progress.Oldest = p.stamp
		}
		all[i] = progress
	}
	return all
}

// IdleFor returns for how long everything there is has been committed.
func (s *Session) IdleFor() time.Duration {
	if s.claim.Fetcher.Trouble() != nil {
		return 0
	}
	ends := s.claim.Fetcher.Ends()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.sorted {
		if end, known := ends[p.name]; !known || p.head != nil || p.committed.Offset < end {
			return 0
		}
	}
	return time.Since(s.active)
}
