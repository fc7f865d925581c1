package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kafka-adapter/internal/card/folder/writers"
)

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
	for path, reason := range s.stranded {
		if _, err := os.Lstat(path); err == nil {
			passed[path] = reason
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
