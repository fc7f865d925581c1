package folder

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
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

// inDoubt is a failure of a file that only the next Source can settle.
func (f *Folder) inDoubt(file *file, cause error) error {
	return fault.Mark(fault.InDoubt, fault.New(fault.SourceDown, "%s: %w", f.home(file), cause))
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
