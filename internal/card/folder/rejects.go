package folder

import (
	"os"
	"path/filepath"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// rejects are the rejected parts of a file whose other parts are mapped. They wait in a draft in the failed folder.
type rejects struct {
	path    string
	draft   *safefile.File // nil once it is published or dropped
	reasons strings.Builder
}

// keep adds a rejected part to those of a file that is being mapped into u.
func (f *Folder) keep(u *work.Unit, file *file, part *format.Verdict) error {
	if f.Failed == "" {
		return fault.Hint(part.Rejected, "give the card a failed folder to keep it in; until then the whole file fails, and is not answered")
	}
	if f.DryRun {
		return nil
	}
	if file.rejects == nil {
		made, err := f.newRejects(file)
		if err != nil {
			return f.failure(err)
		}
		file.rejects = made
		u.Follow(made)
	}
	file.rejects.reasons.WriteString(f.home(file) + ": " + fault.Describe(part.Rejected) + "\n")
	return f.failure(part.Save(file.rejects.draft))
}

func (f *Folder) newRejects(file *file) (*rejects, error) {
	dir, name := filepath.Split(filepath.Join(f.Failed, file.name))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	name = withID(strings.TrimSuffix(name, ".gz"), "rejected-"+lastingID(file.id))
	path := filepath.Join(dir, name)
	draft, err := safefile.Replace(path)
	return &rejects{path: path, draft: draft}, err
}

// publish is called before the commit that answers for the parts, so that no crash can lose them.
func (r *rejects) publish() error {
	if r == nil || r.draft == nil {
		return nil
	}
	if err := r.draft.Sync(); err != nil {
		return err
	}
	note, err := safefile.Replace(r.path + noteSuffix)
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

// Settle implements work.Follower. It drops a draft that no commit has published.
func (r *rejects) Settle(bool) {
	if r != nil && r.draft != nil {
		r.draft.Abort()
		r.draft = nil
	}
}
