package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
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
	theirs   map[string]bool // the neighbours' claims, at the last look
	declined map[string]bool // those that could not be settled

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
		named: map[string]*file{}, ids: map[string]bool{}, declined: map[string]bool{}, moved: work.Offsets{},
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

// scan lists the folder, and queues the files that have settled, oldest first.
func (s *Source) scan() error {
	// All files share these two moments, so that those which came together settle together.
	began := time.Now()
	found, passed, err := s.look()
	if err != nil {
		return err
	}
	ended := time.Now()
	s.tracker.Update()
	var settled []*file
	settling := map[string]*file{}
	for name, info := range found {
		file := s.observe(name, info, ended)
		quiet := s.Settle == 0 || began.Sub(file.seen) >= s.Settle
		unmarked := quiet && !s.marked(file)
		stuck := quiet && s.isStuck(file)
		file.parked = unmarked || stuck
		switch {
		case !quiet:
			settling[name] = file
		case stuck:
			settling[name] = file
			passed[name] = stuckReason
		case unmarked:
			settling[name] = file
			passed[name] = "it waits for its marker " + s.Ready.of(filepath.Base(name))
		case s.hasWriter(file):
			settling[name] = file
			passed[name] = "a process has it open for writing"
		default:
			settled = append(settled, file)
		}
	}
	for name, reason := range passed {
		// To wait for a writer or a marker is normal, and the status shows it.
		if (settling[name] == nil || reason == stuckReason) && s.passed[name] != reason {
			s.log.Warn(filepath.Join(s.Pattern.dir, name) + " is left alone: " + reason)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A file may have come back from its claim since the listing.
	s.enqueue(slices.DeleteFunc(settled, func(file *file) bool { return s.named[file.name] != nil }))
	s.settling, s.passed, s.scanned = settling, passed, true
	return nil
}

func (s *Source) marked(file *file) bool {
	if !s.Ready.used() {
		return true
	}
	info, err := os.Lstat(s.Ready.of(s.home(file)))
	return err == nil && info.Mode().IsRegular()
}

// isStuck reports whether a file lies in a subfolder that we may not write to. It is passed over, so that it holds up no other file.
func (s *Source) isStuck(file *file) bool {
	return s.Moves() && filepath.Dir(file.name) != "." && deniesMoves(filepath.Dir(s.home(file)))
}

func (s *Source) hasWriter(file *file) bool {
	state := writers.ProbePath(s.home(file))
	s.tracker.Update() // each probe makes events, and those of a large backlog would overflow the queue
	return state == writers.Open || state == writers.Unknown && s.tracker.Writing(s.home(file))
}

// look describes the files that are not queued yet, and says why it passes over others.
func (s *Source) look() (found map[string]fs.FileInfo, passed map[string]string, err error) {
	names, passed, err := s.list()
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	names = slices.DeleteFunc(names, func(name string) bool { return s.named[name] != nil })
	s.mu.Unlock()
	found = map[string]fs.FileInfo{}
	for _, name := range names {
		path := filepath.Join(s.Pattern.dir, name)
		switch info, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, fs.ErrPermission) && filepath.Dir(name) != ".":
			passed[filepath.Dir(name)] = unreadable(err) // it may be listed, but not entered
		case err != nil:
			return nil, nil, s.failure(err)
		case info.Mode().IsRegular():
			found[name] = info
		default:
			passed[name] = "it is a link or a device"
		}
	}
	return found, passed, nil
}

// observe notes when a file was last seen to change. It uses our own clock, since a file's time may be another machine's, or be kept from the sender's copy.
func (s *Source) observe(name string, info fs.FileInfo, now time.Time) *file {
	switch known := s.settling[name]; {
	case known != nil && unchanged(known.info, info):
		return new(*known) // the status reads the old one meanwhile
	case known != nil:
		return &file{name: name, arrived: known.arrived, info: info, seen: now}
	case !s.scanned && info.ModTime().Before(now):
		return &file{name: name, arrived: info.ModTime(), info: info, seen: now}
	}
	return &file{name: name, arrived: now, info: info, seen: now}
}

// enqueue adds files to the queue, oldest first. The caller holds s.mu, unless the Source is not in use yet.
func (s *Source) enqueue(files []*file) {
	slices.SortFunc(files, func(a, b *file) int {
		return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(a.name, b.name))
	})
	for _, file := range files {
		if !file.claimed {
			file.id = newID()
			s.named[file.name] = file
		}
		s.ids[file.id] = true
	}
	s.queue = append(s.queue, files...)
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
		if c := s.take(); len(c.messages) > 0 {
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

func (s *Source) take() *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &chunk{next: s.next}
	if !s.paused {
		c.messages = s.messages(s.next, s.committed+int64(min(len(s.queue), MaxCommit)))
		s.next += int64(len(c.messages))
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

type chunk struct {
	messages []header.Message
	next     int64
}

func (c *chunk) Next(m *header.Message) bool {
	if len(c.messages) == 0 {
		return false
	}
	*m, c.messages = c.messages[0], c.messages[1:]
	c.next++
	return true
}

func (c *chunk) Position() work.Position {
	return work.Position{Offset: c.next, Epoch: logpos.NoEpoch}
}
func (*chunk) Err() error { return nil }
