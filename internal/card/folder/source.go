package folder

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

const (
	// pollInterval is how often the folder is listed. Network shares send no events.
	pollInterval = 200 * time.Millisecond
	// MaxCommit is the most files in one commit, whose ids must fit in one record of the register.
	MaxCommit = 1000
	// maxPassed is how many of the files that are passed over the status names.
	maxPassed = 10

	stuckReason = "it cannot be moved without the right to write to its folder"
)

// Source is a work.Source with one partition. Each message stands for a file:
// its topic is the file's name, and Process opens it.
type Source struct {
	*Folder
	register *Register // nil without a Kafka output
	resumers []work.Resumer
	reader   string // see owner.Reader; empty without resumers
	wake     wait.Signal

	// moved holds the files that have left their claims, until that is durable and the resumers hear of it. Only commits use it.
	moved work.Offsets

	// Only the goroutine that scans uses these.
	scanned  bool
	theirs   map[string]bool   // the neighbours' claims, at the last look
	declined map[string]bool   // those that could not be settled
	stranded map[string]string // why each of their files is still hidden, by its path

	mu               sync.Mutex
	settling         map[string]*file
	passed           map[string]string // why each file is passed over
	queue            []*file           // settled and not committed; the first has the offset Folder.committed
	named            map[string]*file  // those of the queue that are under their own names
	ids              map[string]bool   // of the queue
	next             int64             // the offset to deliver
	paused           bool
	outage           error
	probationTrouble string // as it was last logged
}

// Source settles what an earlier one left claimed, and lists the folder. The
// register's outputs must be connected. Close the Source before asking for another.
func (f *Folder) Source(ctx context.Context, register *Register, resumers ...work.Resumer) (*Source, error) {
	s := &Source{
		Folder: f, wake: wait.NewSignal(), next: f.committed,
		named: map[string]*file{}, ids: map[string]bool{}, moved: work.Offsets{},
		declined: map[string]bool{}, stranded: map[string]string{},
	}
	if f.Moves() {
		s.register = register
		s.resumers = resumers
		if len(resumers) > 0 {
			s.reader = "folder " + randomName()
		}
		if err := s.recover(ctx); err != nil {
			return nil, err
		}
	}
	return s, s.scan()
}

// Present is for a caller that takes the files that are there, in place of Read.
// It waits for them to settle, and leaves those that do not, with a warning.
func (s *Source) Present(ctx context.Context) ([]header.Message, error) {
	s.once = true
	if first := s.settling; len(first) > 0 {
		if !wait.Sleep(ctx, max(s.Settle, pollInterval)) {
			return nil, ctx.Err()
		}
		if err := s.scan(); err != nil {
			return nil, err
		}
		for name, file := range s.settling {
			if first[name] != nil {
				s.log.Warn(s.home(file) + " is left for the next run: " + cmp.Or(s.passed[name], "it is still being written"))
			}
		}
	}
	return s.messages(s.committed, s.committed+int64(len(s.queue))), nil
}

func (s *Source) messages(from, to int64) (messages []header.Message) {
	for offset := from; offset < to; offset++ {
		file := s.queue[offset-s.committed]
		messages = append(messages, header.Message{Topic: file.name, Offset: offset, Timestamp: file.arrived.UnixMilli()})
	}
	return messages
}

// Starts implements work.Source.
func (s *Source) Starts() work.Offsets {
	s.mu.Lock()
	defer s.mu.Unlock()
	return work.Offsets{s.partition: {Offset: s.committed}}
}

// Read implements work.Source.
func (s *Source) Read(ctx context.Context, to work.Receiver) error {
	scans, reviews, visits := newChore(pollInterval), newChore(time.Second), newChore(neighbourInterval)
	for ctx.Err() == nil {
		if c := s.take(); len(c.Messages) > 0 {
			to.Deliver(ctx, s.partition, c)
			continue
		}
		if wait := time.Until(scans.due); wait > 0 {
			s.wake.Wait(ctx, wait)
			continue
		}
		var changed, abandoned bool
		scans.run(func() {
			changed = s.Moves() && (!s.holdsLock() || s.hasStrayClaim())
			if !changed {
				s.setOutage(s.scan())
			}
		})
		if changed {
			return fault.Mark(fault.InDoubt, fault.New(fault.SourceDown, "%s: something else has changed %s", s.Pattern, s.claims))
		}
		reviews.run(s.keepProbation)
		visits.run(func() { abandoned = s.Moves() && s.hasAbandonedClaim() })
		if abandoned {
			return fault.Mark(fault.InDoubt, fault.New(fault.SourceDown, "%s: a process with another pattern has ended, and left files claimed", s.Pattern))
		}
	}
	return nil
}

// chore is work that recurs. However many files there are, it takes at most a tenth of the time.
type chore struct {
	interval time.Duration
	due      time.Time
}

func newChore(interval time.Duration) *chore {
	return &chore{interval: interval, due: time.Now().Add(interval)}
}

// run does the work if it is due.
func (c *chore) run(work func()) {
	began := time.Now()
	if !began.Before(c.due) {
		work()
		c.due = time.Now().Add(max(c.interval, 9*time.Since(began)))
	}
}

func (s *Source) setOutage(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = err
}

// keepProbation reviews the sent files. A failure holds up no other file, and the next review tries again.
func (s *Source) keepProbation() {
	trouble := ""
	if err := s.reviewProbation(); err != nil {
		trouble = fault.Describe(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if trouble != "" && trouble != s.probationTrouble {
		s.log.Warn("a file that may have grown since it was sent cannot be checked or moved", "reason", trouble)
	}
	s.probationTrouble = trouble
}

func (s *Source) take() *work.ListChunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &work.ListChunk{Offset: s.next}
	if !s.paused {
		c.Messages = s.messages(s.next, s.committed+int64(min(len(s.queue), MaxCommit)))
		s.next += int64(len(c.Messages))
	}
	return c
}

// Pause implements work.Source.
func (s *Source) Pause(_ work.Partition, from work.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused, s.next = true, from.Offset
}

// Resume implements work.Source.
func (s *Source) Resume(work.Partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = false
	s.wake.Raise()
}

// Ends implements work.Source. It counts the files that have not settled yet, but none that is parked.
func (s *Source) Ends() map[work.Partition]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.committed + int64(len(s.queue))
	for _, file := range s.settling {
		if !file.parked {
			end++
		}
	}
	return map[work.Partition]int64{s.partition: end}
}

// Outage implements work.Source.
func (s *Source) Outage() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outage
}

// Waiting returns how many files are not committed, and for how long the oldest has waited.
func (s *Source) Waiting() (files int, longest time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, file := range s.queue {
		longest = max(longest, now.Sub(file.arrived))
	}
	for _, file := range s.settling {
		longest = max(longest, now.Sub(file.arrived))
	}
	return len(s.queue) + len(s.settling), longest
}

// PassedOver returns how many files are not taken though someone may expect it, and names the first few with their reasons.
func (s *Source) PassedOver() (files int, reasons string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := slices.Sorted(maps.Keys(s.passed))
	var first []string
	for _, name := range names[:min(len(names), maxPassed)] {
		first = append(first, name+": "+s.passed[name])
	}
	return len(names), strings.Join(first, "; ")
}
