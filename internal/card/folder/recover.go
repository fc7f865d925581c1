package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kafka-adapter/internal/fault"
)

// recover finishes the claims that the register names, has the outputs take back the rows of the others, and queues those.
func (s *Source) recover(ctx context.Context) error {
	if !s.holdsLock() {
		if err := cmp.Or(s.Unlock(), s.Lock()); err != nil {
			return err
		}
	}
	if s.register.records() {
		if err := s.register.create(ctx, s.register.topic); err != nil {
			return err
		}
	}
	previous, err := readOwner(s.claims)
	if err == nil {
		err = s.resumeProbation()
	}
	if err != nil {
		return fault.Default(fault.SourceDown, err)
	}
	s.keepProbation()
	unsent, err := s.finishCommitted(ctx, s.Folder, previous, func(*file) bool { return false })
	if err != nil {
		return err
	}
	for _, file := range unsent {
		if err := s.rename(file); err != nil {
			return s.failure(err)
		}
	}
	// The note keeps the former reader and its outputs until those have asked about that reader's files.
	var outputs []string
	if previous.trusted {
		outputs = previous.Outputs
	}
	if err := s.writeOwner(ctx, previous.Reader, outputs); err != nil {
		return err
	}
	adopted, err := s.settleNeighbours(ctx)
	if err != nil {
		return err
	}
	unsent = append(unsent, adopted...)
	if err := s.takeOver(ctx, unsent); err != nil {
		return err
	}
	if err := s.writeOwner(ctx, s.reader, s.outputKeys(s.Folder)); err != nil {
		return err
	}
	s.fillReserve()
	s.enqueue(unsent)
	return nil
}

// finishCommitted looks up f's claims in the register of their owner o. It moves those that
// have committed, unless keeps says otherwise, and returns those that have not.
func (s *Source) finishCommitted(ctx context.Context, f *Folder, o owner, keeps func(*file) bool) (unsent []*file, err error) {
	claims, err := readClaims(f.claims)
	if err == nil {
		err = f.findMarkers(claims)
	}
	if err != nil {
		return nil, f.failure(err)
	}
	if len(claims) == 0 {
		f.sweepRejects(nil)
		return nil, nil
	}
	committed, err := s.register.committed(ctx, s.registerKey(), o, claims)
	if errors.Is(err, errOutOfReach) {
		return nil, fault.Refuse(fmt.Sprintf("only topic %s in cluster %s can tell whether the files in %s were sent, and %s", o.Register, o.Cluster, f.claims, err),
			"run once with an output to that cluster, or move each file out: back into its folder to send it, or away if it was sent")
	}
	if err != nil {
		return nil, err
	}
	var waiting []string
	for _, file := range claims {
		size, sent := committed[file.id]
		switch {
		case !sent, file.rejection != nil && f.Failed == "": // with nowhere to put it, it is mapped again
			file.rejection = nil
			unsent = append(unsent, file)
		case keeps(file):
			waiting = append(waiting, file.id)
			s.log.Warn(f.claimPath(file) + " has been sent under another pattern, and waits for a map that takes or archives it")
		default:
			to, err := f.finish(file, size)
			if err != nil {
				return nil, err
			}
			s.unsynced.add(to, filepath.Join(f.claims, file.id))
		}
	}
	// The moves must be durable before a record or a note replaces the one that tells of them.
	if err := s.unsynced.run(); err != nil {
		return nil, s.failure(err)
	}
	f.sweepRejects(waiting)
	s.log.Info("settled the files that were left claimed", "committed", len(claims)-len(unsent), "to_send", len(unsent))
	return unsent, nil
}

// rename gives a claim a new id. A predecessor that was only frozen can then neither commit it nor put it back.
func (f *Folder) rename(file *file) error {
	old := file.id
	file.id = renewedID(old)
	err := os.Rename(filepath.Join(f.claims, old), filepath.Join(f.claims, file.id))
	if err == nil && file.marker != "" {
		markers := f.beside(markersPrefix)
		err = os.Rename(filepath.Join(markers, old), filepath.Join(markers, file.id))
	}
	return err
}

// readClaims returns the files in a hidden folder, and removes the claims that hold none.
func readClaims(dir string) (claims []*file, err error) {
	if info, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, claim := range entries {
		if !claim.IsDir() {
			continue
		}
		root, before := filepath.Join(dir, claim.Name()), len(claims)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			name, _ := filepath.Rel(root, path) // path lies below root
			claims = append(claims, &file{name: name, id: claim.Name(), info: info, arrived: info.ModTime(), claimed: true})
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
