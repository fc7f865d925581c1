package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const (
	// pollInterval is how often the folder is listed. Network shares send no events.
	pollInterval = 200 * time.Millisecond
	// MaxCommit is the most files in one commit, whose ids must fit in one record of the register.
	MaxCommit = 1000
)

// Source is a work.Source with one partition. Each message stands for a file:
// its topic is the file's name, and Process opens it.
type Source struct {
	*Folder
	register *Register // nil without a transaction
	wake     cluster.Signal

	// Only the goroutine that scans uses these.
	scanned bool
	warned  map[string]bool

	mu       sync.Mutex
	settling map[string]*file
	queue    []*file          // settled and not committed; the first has the offset Folder.committed
	named    map[string]*file // those of the queue that are under their own names
	ids      map[string]bool  // of the queue
	next     int64            // the offset to deliver
	paused   bool
	outage   error
}

// Source settles what an earlier one left claimed, and lists the folder. The
// register's outputs must be connected. Close the Source before asking for another.
func (f *Folder) Source(ctx context.Context, register *Register) (*Source, error) {
	s := &Source{Folder: f, wake: cluster.NewSignal(), named: map[string]*file{}, ids: map[string]bool{}, next: f.committed}
	if f.Moves() {
		s.register = register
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
	found, err := s.look()
	if err != nil {
		return err
	}
	ended := time.Now()
	var settled []*file
	settling := map[string]*file{}
	for name, info := range found {
		if file := s.observe(name, info, ended); s.Settle == 0 || began.Sub(file.seen) >= s.Settle {
			settled = append(settled, file)
		} else {
			settling[name] = file
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A file may have come back from its claim since the listing.
	s.enqueue(slices.DeleteFunc(settled, func(file *file) bool { return s.named[file.name] != nil }))
	s.settling, s.scanned = settling, true
	return nil
}

// look describes the files that are not queued yet.
func (s *Source) look() (map[string]fs.FileInfo, error) {
	names, err := s.list()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	names = slices.DeleteFunc(names, func(name string) bool { return s.named[name] != nil })
	s.mu.Unlock()
	found, warned := map[string]fs.FileInfo{}, map[string]bool{}
	for _, name := range names {
		path := filepath.Join(s.Pattern.dir, name)
		switch info, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, s.failure(err)
		case info.Mode().IsRegular():
			found[name] = info
		default:
			if warned[name] = true; !s.warned[name] {
				s.log.Warn(path + " is a link or a device, and is left alone")
			}
		}
	}
	s.warned = warned
	return found, nil
}

// observe goes by our own clock. A file's time may be another machine's, or be kept from the sender's copy.
func (s *Source) observe(name string, info fs.FileInfo, now time.Time) *file {
	switch known := s.settling[name]; {
	case known != nil && unchanged(known.info, info):
		return known
	case known != nil:
		return &file{name: name, arrived: known.arrived, info: info, seen: now}
	case !s.scanned && info.ModTime().Before(now):
		return &file{name: name, arrived: info.ModTime(), info: info, seen: now}
	}
	return &file{name: name, arrived: now, info: info, seen: now}
}

// enqueue needs the lock, once the Source is shared.
func (s *Source) enqueue(files []*file) {
	slices.SortFunc(files, func(a, b *file) int {
		return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(a.name, b.name))
	})
	for _, file := range files {
		if !file.claimed {
			file.id, s.named[file.name] = newID(), file
		}
		s.ids[file.id] = true
	}
	s.queue = append(s.queue, files...)
}

// Present is for a caller that takes the files that are there, in place of Read.
// It waits for them to settle, and leaves those that do not, with a warning.
func (s *Source) Present(ctx context.Context) ([]header.Message, error) {
	if first := s.settling; len(first) > 0 {
		if !cluster.Sleep(ctx, s.Settle) {
			return nil, ctx.Err()
		}
		if err := s.scan(); err != nil {
			return nil, err
		}
		for name, file := range s.settling {
			if first[name] != nil {
				s.log.Warn(s.home(file) + " is still being written, and is left for the next run")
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
	for due := time.Now().Add(pollInterval); ctx.Err() == nil; {
		if c := s.take(); len(c.messages) > 0 {
			to.Deliver(ctx, s.partition, c)
			continue
		}
		began := time.Now()
		if began.Before(due) {
			s.wake.Wait(ctx, due.Sub(began))
			continue
		}
		if s.Moves() && (!s.holdsLock() || s.hasStrayClaim()) {
			return fault.Mark(fault.InDoubt, fault.New(fault.SourceDown, "%s: something else has changed %s", s.Pattern, s.claims))
		}
		err := s.scan()
		s.mu.Lock()
		s.outage = err
		s.mu.Unlock()
		// However many files wait, listing them takes at most a tenth of the time.
		due = time.Now().Add(max(pollInterval, 9*time.Since(began)))
	}
	return nil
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

// Ends implements work.Source. It counts the files that have not settled yet.
func (s *Source) Ends() map[work.Partition]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return map[work.Partition]int64{s.partition: s.committed + int64(len(s.queue)+len(s.settling))}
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
	return work.Position{Offset: c.next, Epoch: cluster.NoEpoch}
}
func (*chunk) Size() int  { return 1 << 10 }
func (*chunk) Err() error { return nil }
