package folder

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

const (
	noteSuffix = ".error"
	// maxStem leaves room for an id and noteSuffix within the 255 bytes that a name may have.
	maxStem = 200
)

// errChanged means that a file is no longer the one that had settled.
var errChanged = errors.New("it changed or vanished while it was read")

// file is one file on its way out of the folder. The engine hands it from a
// worker to the committer, so only one goroutine changes it at a time.
type file struct {
	name    string    // relative to the pattern's folder
	arrived time.Time // since when it waits
	id      string
	marker  string      // the name of its marker, while that is hidden with it
	info    fs.FileInfo // as it was when it settled
	seen    time.Time   // when info last changed

	parked    bool // it has settled, and waits for its marker or for rights
	claimed   bool
	empty     bool     // it was mapped, and had no record
	skipped   bool     // it had changed or vanished, and has no outputs
	blocks    bool     // it has been put back as bad data, for a person to mend
	recorded  bool     // a commit may have sent it, so it must not return to the folder
	noted     bool     // a Resumer may hold its rows, so only the next Source may map it again
	sent      bool     // a commit has sent it
	rejection error    // its bad data
	rejects   *rejects // nil unless parts of it are rejected
}

// newID sorts by time, since it also tells files of one name apart where they end up.
func newID() string {
	return time.Now().UTC().Format("20060102T150405Z-") + randomName()
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// home is the path that the file came with, and that people know it by.
func (f *Folder) home(file *file) string { return filepath.Join(f.Pattern.dir, file.name) }

func (f *Folder) claimPath(file *file) string { return filepath.Join(f.claims, file.id, file.name) }

func (f *Folder) path(file *file) string {
	if file.claimed {
		return f.claimPath(file)
	}
	return f.home(file)
}

// verify returns errChanged unless the file is as it was when it settled.
func (f *Folder) verify(file *file) error {
	info, err := os.Lstat(f.path(file))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !unchanged(info, file.info) {
		return errChanged
	}
	return f.failure(err)
}

// hide moves a file to a path in the hidden folder. On a full disk it draws on the reserve, unless the
// file waits behind another, since it could then use up the room of the one that must commit first.
func (f *Folder) hide(behind bool, from, to string) error {
	step := func() error {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return os.Rename(from, to)
	}
	if behind {
		return step()
	}
	return f.withRoom(step)
}

// dropClaim removes the folders of a claim whose file has left it.
func (f *Folder) dropClaim(file *file) {
	for dir := filepath.Dir(f.claimPath(file)); dir != f.claims; dir = filepath.Dir(dir) {
		_ = os.Remove(dir) // the next Source removes what is left
	}
	file.claimed = false
}

// finish moves a claimed file to where it ends up, and returns that path, or "" if there is none.
func (f *Folder) finish(file *file, size int64) (to string, err error) {
	if file.rejection != nil {
		err = f.dropRejects(file)
	} else {
		err = f.revealRejects(file)
	}
	if err != nil {
		return "", f.failure(err)
	}
	info, err := os.Lstat(f.claimPath(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", cmp.Or(f.checkExists(), f.failure(f.moveMarker(file, ""))) // whoever removed it has finished it
	case err != nil:
	case file.rejection != nil:
		to, err = f.move(file, f.claimPath(file), f.failedOr("failed"), fault.Describe(file.rejection))
	case info.Size() != size:
		to, err = f.keepGrown(file, f.claimPath(file), size)
	default:
		to, err = f.retire(file, size)
	}
	if err != nil {
		return "", f.failure(err)
	}
	f.dropClaim(file)
	if err := f.moveMarker(file, to); err != nil {
		f.log.Warn("the marker "+f.markerPath(file)+" stays hidden until the next start", "reason", err)
	}
	if file.rejection == nil && info.Size() == size {
		f.tally.Done.Add(1)
		if !f.once {
			f.log.Info("finished a file", "file", f.home(file), "bytes", size)
		}
		return to, nil
	}
	f.tally.Failed.Add(1)
	if file.rejection != nil {
		f.log.Warn(fault.Describe(file.rejection) + "; the file is now " + to)
	}
	return to, nil
}

// failedOr returns Failed, or without that a folder of this name in the hidden one.
func (f *Folder) failedOr(name string) string {
	return cmp.Or(f.Failed, filepath.Join(f.Pattern.dir, hiddenFolder, name))
}

// keepGrown saves a file whose writer still had it open, and went on after the commit.
func (f *Folder) keepGrown(file *file, from string, sent int64) (string, error) {
	reason := fmt.Sprintf("%s changed after it was sent: its first %d bytes were sent, whose last record may be cut short, and the rest was not; "+
		"raise settle, or have the partner send a marker and name it with ready", f.home(file), sent)
	to, err := f.move(file, from, f.failedOr("grown"), reason)
	if err == nil {
		f.log.Warn(reason + "; the file is now " + to)
	}
	return to, err
}

// move renames a file into dir, beside a note if there is a reason. If its name is taken, it gets its id as well.
func (f *Folder) move(file *file, from, dir, reason string) (to string, err error) {
	err = f.withRoom(func() (err error) {
		to, err = moveInto(file, from, dir, reason)
		return err
	})
	return to, err
}

func moveInto(file *file, from, dir, reason string) (string, error) {
	to := filepath.Join(dir, file.name)
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return "", err
	}
	if len(filepath.Base(to)) <= 255-len(noteSuffix) || reason == "" {
		if err := moveTo(from, to, reason); !errors.Is(err, fs.ErrExist) {
			return to, err
		}
	}
	to = filepath.Join(filepath.Dir(to), withID(filepath.Base(to), file.id))
	return to, moveTo(from, to, reason)
}

func withID(name, id string) string {
	extension := filepath.Ext(name)
	if len(extension) > 16 {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if len(stem) > maxStem {
		stem = strings.ToValidUTF8(stem[:maxStem], "")
	}
	return stem + "-" + lastingID(id) + extension
}

// moveTo writes the note first, so that no rejected file is ever without one.
func moveTo(from, to, reason string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	if reason != "" {
		if err := writeNote(to+noteSuffix, reason+"\n"); err != nil {
			return err
		}
	}
	return renameNew(from, to)
}

// writeNote accepts a note that says the same, as a crash before the move leaves one.
func writeNote(path, text string) error {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().IsRegular() && info.Size() == int64(len(text)) {
			if old, err := os.ReadFile(path); err != nil || string(old) == text {
				return err
			}
		}
		return fs.ErrExist
	}
	note, err := safefile.Replace(path)
	if err != nil {
		return err
	}
	return publish(note, text)
}

// publish gives a draft its text and its name, or takes it back.
func publish(draft *safefile.File, text string) error {
	_, err := draft.Write([]byte(text))
	if err == nil {
		err = draft.Sync()
	}
	if err == nil {
		err = draft.Publish()
	}
	if err != nil {
		draft.Abort()
	}
	return err
}

// renameIfFree is renameNew for systems that cannot check and rename in one step.
func renameIfFree(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// syncs gathers the folders whose names have changed, so that each is synced once.
type syncs map[string]string

func (s syncs) add(paths ...string) {
	for _, path := range paths {
		if path != "" {
			s[filepath.Dir(path)] = path
		}
	}
}

// run keeps the folders that fail, for the next call.
func (s syncs) run() error {
	for dir, path := range s {
		if err := safefile.SyncFolder(path); err != nil {
			if _, lost := os.Stat(dir); !errors.Is(lost, fs.ErrNotExist) { // a folder that is gone has nothing to sync
				return err
			}
		}
		delete(s, dir)
	}
	return nil
}
