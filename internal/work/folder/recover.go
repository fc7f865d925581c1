package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/work"
)

// TakeOver has file outputs publish what a dead predecessor left open. A folder
// stores no offsets by which they could take rows back, so they are at least once.
func (f *Folder) TakeOver(ctx context.Context, outputs []work.Recoverer) error {
	if !f.Moves() {
		return nil
	}
	takeover := work.Takeover{
		Reader: "folder", Starts: work.Offsets{{Topic: filepath.Base(f.claims)}: {}},
		Resume: func(context.Context, []work.Partition) (work.Offsets, error) { return nil, nil },
	}
	for _, output := range outputs {
		if err := output.Recover(ctx, takeover); err != nil {
			return err
		}
	}
	return nil
}

// recover finishes the claims that the register names, and queues the others.
func (s *Source) recover(ctx context.Context) error {
	if !s.holdsLock() {
		if err := cmp.Or(s.Unlock(), s.Lock()); err != nil {
			return err
		}
	}
	if s.register != nil {
		if err := s.register.create(ctx); err != nil {
			return err
		}
	}
	if err := s.adoptClaims(); err != nil {
		return s.failure(err)
	}
	claims, err := readClaims(s.claims)
	if err != nil || len(claims) == 0 {
		return s.failure(err)
	}
	var committed map[string]int64
	if s.register != nil {
		if committed, err = s.register.find(ctx, s.registerKey(), claims); err != nil {
			return err
		}
	}
	var again []*file
	moved := syncs{}
	defer moved.run()
	for _, file := range claims {
		old := filepath.Join(s.claims, file.id)
		if size, sent := committed[file.id]; sent {
			to, err := s.finish(file, size)
			if err != nil {
				return err
			}
			moved.add(to, old)
			continue
		}
		// Under a new id it is out of reach of a frozen predecessor, which would put it back.
		file.id = newID()
		if err := os.Rename(old, filepath.Join(s.claims, file.id)); err != nil {
			return s.failure(err)
		}
		again = append(again, file)
	}
	s.log.Info("settled the files that were left claimed", "committed", len(claims)-len(again), "to_send", len(again))
	s.enqueue(again)
	return nil
}

// readClaims returns the files in a hidden folder, and removes the claims that hold none.
func readClaims(dir string) (claims []*file, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, claim := range entries {
		if !claim.IsDir() {
			continue
		}
		root, before := filepath.Join(dir, claim.Name()), len(claims)
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			claims = append(claims, &file{name: filepath.FromSlash(name), id: claim.Name(), info: info, arrived: info.ModTime(), claimed: true})
			return fs.SkipAll
		})
		if err == nil && len(claims) == before {
			err = removeEmpty(root)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return claims, nil
}

// removeEmpty removes folders only, so it fails if a file has come meanwhile.
func removeEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeEmpty(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, os.Remove(dir))
}

// adoptClaims takes over what was claimed under another pattern, by a process
// that has ended. A pattern that is edited after a crash must not strand its files.
func (s *Source) adoptClaims() error {
	hidden := filepath.Dir(s.claims)
	entries, err := os.ReadDir(hidden)
	for _, entry := range entries {
		if other := filepath.Join(hidden, entry.Name()); other != s.claims && entry.IsDir() && strings.HasPrefix(entry.Name(), claimsPrefix) {
			err = errors.Join(err, s.adoptFrom(other))
		}
	}
	return err
}

func (s *Source) adoptFrom(other string) error {
	// Holding its lock could turn its owner away, so first see whether there is anything.
	if entries, err := os.ReadDir(other); err != nil || !slices.ContainsFunc(entries, fs.DirEntry.IsDir) {
		return nil //nolint:nilerr // another user's claims are not ours to settle
	}
	lock := lockOf(other)
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		return nil
	}
	claims, err := readClaims(other)
	for _, file := range claims {
		if s.Pattern.matches(file.name) {
			err = errors.Join(err, os.Rename(filepath.Join(other, file.id), filepath.Join(s.claims, file.id)))
		} else {
			s.log.Warn(filepath.Join(other, file.id, file.name) + " was claimed under another pattern, and waits for a map that takes it")
		}
	}
	return err
}

// hasStrayClaim finds what a predecessor has claimed since recover. On a network
// share, one that was frozen can wake without knowing that its lock is gone.
func (s *Source) hasStrayClaim() bool {
	entries, _ := os.ReadDir(s.claims) // the scan reports a folder that cannot be read
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		s.mu.Lock()
		ours := s.ids[entry.Name()]
		s.mu.Unlock()
		if ours || !entry.IsDir() {
			return false
		}
		inside, _ := os.ReadDir(filepath.Join(s.claims, entry.Name())) // one of ours may just have left
		return len(inside) > 0
	})
}
