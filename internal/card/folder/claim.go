package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Build maps a file's content, and returns how many records it had. The path is the one that the file came with.
type Build func(path string, content io.Reader) (records int64, err error)

// Process claims the file that m stands for, and has build map it into u. A file that fails
// returns to the folder. One that changes or vanishes leaves u empty, and is new if it settles again.
func (s *Source) Process(u *work.Unit, m *header.Message, build Build) error {
	file := s.at(m.Offset)
	if file.noted {
		return s.inDoubt(file, errors.New("an output holds its rows from a commit that failed"))
	}
	err := s.claim(file)
	if err == nil {
		u.File = work.FileOrigin(lastingID(file.id))
		err = s.read(file, build)
		u.File = work.Partition{}
		// Half a file looks like bad data, so a change outweighs what the map says.
		if errors.Is(s.verify(file), errChanged) {
			err = errChanged
		}
	}
	if err == nil {
		return nil
	}
	s.release(file)
	if !errors.Is(err, errChanged) {
		return err
	}
	u.Rollback()
	info, err := os.Lstat(s.path(file))
	if file.claimed && !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			file.info = info // a newer file has its name, so it waits where it is
		}
		return fault.New(fault.SourceDown, "%s: %w", s.home(file), errChanged)
	}
	if file.claimed {
		s.dropClaim(file)
		_ = s.moveMarker(file, "") // the next Source finishes what is left
	}
	s.log.Warn(s.home(file) + ": " + errChanged.Error() + ", so nothing of it is sent until it has settled")
	s.mu.Lock()
	defer s.mu.Unlock()
	file.skipped = true
	s.unname(file)
	return nil
}

func (s *Source) at(offset int64) *file {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue[offset-s.committed]
}

func (s *Source) read(file *file, build Build) error {
	content, err := os.Open(s.path(file))
	if err != nil {
		return s.failure(&fs.PathError{Op: "open", Path: s.home(file), Err: errors.Unwrap(err)})
	}
	defer content.Close()
	// A link may have taken the place of the file, or of a folder above it.
	if info, err := content.Stat(); err != nil || !unchanged(info, file.info) {
		return errChanged
	}
	// A writer may have opened it since it settled. Once it is claimed, none can find it.
	if writers.Probe(content) == writers.Open {
		return errChanged
	}
	records, err := build(s.home(file), content)
	file.empty = err == nil && (records == 0 || file.info.Size() == 0) // as one document, an empty file is a record
	return err
}

// claim hides a file under its id, unless it has changed. Its name is then free for the next.
func (s *Source) claim(file *file) error {
	if err := s.verify(file); err != nil || !s.Moves() {
		return err
	}
	s.mu.Lock()
	behind := s.queue[0] != file && !s.once // a single run claims in order
	s.mu.Unlock()
	if !file.claimed {
		if err := s.claimFile(file, behind); err != nil {
			return err
		}
	}
	return s.failure(s.claimMarker(file, behind))
}

func (s *Source) claimFile(file *file, behind bool) error {
	if err := s.hide(behind, s.home(file), s.claimPath(file)); err != nil {
		if isFull(err) {
			s.cramped.Store(true)
		}
		s.dropClaim(file)
		if errors.Is(err, fs.ErrNotExist) {
			return errChanged
		}
		return s.failure(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	file.claimed = true
	s.unname(file)
	return nil
}

// unname frees a file's name, so that the scan can find a new file under it. The caller holds s.mu.
func (s *Source) unname(file *file) {
	if s.named[file.name] == file {
		delete(s.named, file.name)
	}
}

// release puts a claimed file back, where people can see and mend it. If that
// fails, or a newer file has come under its name, it stays claimed, which is as safe.
func (s *Source) release(file *file) {
	if !file.claimed || file.recorded || s.isDisplaced(file) || s.dropRejects(file) != nil {
		return
	}
	// The marker goes first. After a crash in between, the next Source claims it again.
	if s.moveMarker(file, s.home(file)) != nil || renameNew(s.claimPath(file), s.home(file)) != nil {
		return
	}
	s.dropClaim(file)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named[file.name] = file
}

// isDisplaced reports whether a newer file has come under a claimed file's name, even if that is claimed by now.
func (s *Source) isDisplaced(older *file) bool {
	// A file is queued before it is claimed, so it cannot slip between these two looks.
	if _, err := os.Lstat(s.home(older)); err == nil {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	later := s.queue[slices.Index(s.queue, older)+1:]
	return slices.ContainsFunc(later, func(newer *file) bool { return newer.name == older.name && !newer.skipped })
}

// SetAside implements engine.SetAsider. The commit moves the file to Failed. If there is no such folder, it declines,
// unless someone has replaced the file that blocks the watch while a further try had it claimed.
func (s *Source) SetAside(_ *work.Unit, messages []header.Message, cause error, _ int) error {
	file := s.at(messages[0].Offset)
	if _, located := errors.AsType[*card.LocatedError](cause); !located { // a broker's refusal knows of no file
		cause = &card.LocatedError{Place: s.home(file), Err: cause}
	}
	if s.Failed != "" || file.blocks && file.claimed && s.isDisplaced(file) {
		file.rejection = cause
		return nil
	}
	s.release(file)
	if file.claimed {
		return fault.Hint(cause, "it cannot return to its folder, so mend or remove it as %s", s.claimPath(file))
	}
	file.blocks = true
	if fault.HintOf(cause) != "" {
		return cause
	}
	return fault.Hint(cause, "mend or remove the file, or give its card a failed folder")
}

// Close puts back the files that no commit can have sent. No Process or commit may be running.
func (s *Source) Close() {
	// Newest first: after a crash on the way, those still claimed go first.
	for _, file := range slices.Backward(s.queue) {
		s.release(file)
	}
	s.keepProbation()
}
