package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// rejectsPrefix names the hidden folder in which rejected parts wait, under the id of their file's claim.
const rejectsPrefix = "rejected1-"

// rejects are the rejected parts of a file whose other parts are mapped. They share the fate of its
// claim: they move to the failed folder once that has committed, and are dropped if it is mapped again.
type rejects struct {
	path    string
	draft   *safefile.File // nil once it is stored or dropped
	reasons strings.Builder
}

func (f *Folder) rejectsPath(id string) string { return filepath.Join(f.beside(rejectsPrefix), id) }

// keep adds a rejected part to those of a file that is being mapped into u.
func (f *Folder) keep(u *work.Unit, file *file, part *format.Verdict) error {
	if f.Failed == "" {
		return fault.Hint(part.Rejected, "give the card a failed folder to keep it in; until then the whole file fails, and is not answered")
	}
	if f.DryRun {
		return nil
	}
	if file.rejects == nil {
		made, err := newRejects(f.rejectsPath(file.id))
		if err != nil {
			return f.failure(err)
		}
		file.rejects = made
		u.Follow(made)
	}
	file.rejects.reasons.WriteString(f.home(file) + ": " + fault.Describe(part.Rejected) + "\n")
	return f.failure(part.Save(file.rejects.draft))
}

func newRejects(path string) (*rejects, error) {
	dir := filepath.Dir(path)
	if err := cmp.Or(os.MkdirAll(dir, 0o777), safefile.SyncFolder(dir)); err != nil {
		return nil, err
	}
	draft, err := safefile.ReplaceVia(path, path+".new")
	return &rejects{path: path, draft: draft}, err
}

// store is called before the commit that answers for the parts, so that no crash can lose them.
func (r *rejects) store() error {
	if r == nil || r.draft == nil {
		return nil
	}
	if err := r.draft.Sync(); err != nil {
		return err
	}
	note, err := safefile.ReplaceVia(r.path+noteSuffix, r.path+noteSuffix+".new")
	if err != nil {
		return err
	}
	if err := publish(note, r.reasons.String()); err != nil {
		return err
	}
	if err := r.draft.Publish(); err != nil {
		// The draft is closed, so only mapping the file again can make another.
		return fault.Mark(fault.InDoubt, err)
	}
	r.draft = nil
	return nil
}

// Settle implements work.Follower. It drops a draft that no commit has stored.
func (r *rejects) Settle(bool) {
	if r != nil && r.draft != nil {
		r.draft.Abort()
		r.draft = nil
	}
}

// revealRejects moves those of a committed file to the failed folder. If a crash has the
// file mapped again after all, its rejects get the same name, and take the place of these.
func (f *Folder) revealRejects(file *file) error {
	from := f.rejectsPath(file.id)
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The map may have lost its failed folder since a crash.
	dir, name := filepath.Split(filepath.Join(f.failedOr("failed"), file.name))
	to := filepath.Join(dir, withID(strings.TrimSuffix(name, ".gz"), "rejected-"+file.id))
	err := f.withRoom(func() error {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		// The note goes first, so it is missing only if it has gone already.
		if err := os.Rename(from+noteSuffix, to+noteSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return safefile.Reveal(from, to)
	})
	if err == nil {
		f.tally.Failed.Add(1)
		f.log.Warn("the rejected parts of " + f.home(file) + " are now in " + to)
	}
	return err
}

// dropRejects forgets the rejects of a file that is to be mapped again, or that fails whole.
func (f *Folder) dropRejects(file *file) error {
	if file.rejects == nil {
		return nil
	}
	file.rejects.Settle(false)
	for _, path := range []string{file.rejects.path, file.rejects.path + noteSuffix} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	file.rejects = nil
	return nil
}

// sweepRejects removes what a predecessor has left, but for the rejects of committed files that are still claimed.
func (f *Folder) sweepRejects(waiting []string) {
	entries, _ := os.ReadDir(f.beside(rejectsPrefix)) // most folders have none
	for _, entry := range entries {
		if !slices.Contains(waiting, strings.TrimSuffix(entry.Name(), noteSuffix)) {
			_ = os.Remove(f.rejectsPath(entry.Name())) // no claim will have this id again
		}
	}
}
