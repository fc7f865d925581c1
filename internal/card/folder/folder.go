// Package folder takes the files that arrive in a folder as an input, each as
// one event. Start with Folder: Lock it, and then ask it for a Source.
//
// A file goes through these steps, and a crash after any of them is put right
// by the next Source:
//
//  1. It is claimed: renamed into a hidden folder, under an id that no other file has.
//  2. It is mapped into a unit of work, where nothing is visible yet.
//  3. Its messages are sent, and the same transaction records its id in the Register.
//  4. The transaction commits.
//  5. It is moved to the folder for files that are done, or deleted.
//
// A claim whose id is in the register lacks only step 5. Any other begins again
// at step 2. Without a transaction there is no register, so all claims begin again.
// The owner's note beside the claims names their register, so the next Source
// may have another pattern, base folder or -TID. Rolled and appended files get their
// rows in step 3, and take back those of a claim that begins again: see takeover.go.
package folder

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// DefaultSettle is how long a file must stay unchanged, unless its card says otherwise.
const DefaultSettle = 2 * time.Second

// This is the layout of the hidden folder. Each 1 is a version, and HASH stands
// for the pattern, so that watches with different patterns can share a folder.
//
//	claims1-HASH/lock        guards all that has this HASH
//	claims1-HASH/owner.json  see owner
//	claims1-HASH/ID/NAME     a claimed file
//	ready1-HASH/ID/NAME      its marker
//	sent1-HASH/RECORD/NAME   a file on probation; see sentFile
//	reserve-N                room for a claim on a full disk
const (
	hiddenFolder  = ".kafka-adapter"
	claimsPrefix  = "claims1-"
	markersPrefix = "ready1-"
	sentPrefix    = "sent1-"
	lockName      = "lock"
)

// ErrBusy means that another process takes the same files.
var ErrBusy = errors.New("another process is taking these files")

// Settings say which files to take, and where they go afterwards.
type Settings struct {
	Pattern Pattern
	// Done is the folder for files that are committed, unless Delete is set. With neither, no file is moved.
	Done   string
	Delete bool
	// Failed is the folder for files with bad data. Without it they stay.
	Failed string
	Settle time.Duration
	// Ready names the marker without which a file is not taken, if it is set.
	Ready Marker
	// DryRun moves nothing, whatever the other settings say.
	DryRun bool
}

// Moves reports whether files leave the folder.
func (s *Settings) Moves() bool { return !s.DryRun && (s.Done != "" || s.Delete) }

// Tally counts the files that have left a folder. Empty counts those of Done that had no record.
type Tally struct{ Done, Failed, Empty atomic.Uint64 }

// Folder is one process's use of the files that match a pattern.
type Folder struct {
	Settings
	log       *slog.Logger
	tally     *Tally
	mapName   string // see owner.Map
	claims    string // the hidden folder of this pattern
	lock      *flock.Flock
	lockFile  fs.FileInfo // as it was when it was locked
	partition work.Partition
	committed int64 // files so far, which stand in for offsets
	unsynced  syncs // no record is written while an earlier move may still be undone by a power cut
	tracker   *writers.Tracker
	probation probation
	cramped   atomic.Bool // the reserve has been drawn on
	audited   bool        // a file that fails has an audit record, which must not be written twice
	once      bool        // it takes the files that are there, and then ends
}

// New returns a Folder, and touches no file. The tally and the tracker are the caller's, so that they can outlast it.
func New(settings Settings, tally *Tally, tracker *writers.Tracker, log *slog.Logger) *Folder {
	hash := sha256.Sum256([]byte(settings.Pattern.glob))
	claims := filepath.Join(settings.Pattern.dir, hiddenFolder, fmt.Sprintf("%s%x", claimsPrefix, hash[:6]))
	f := newAt(claims, settings, tally, log)
	f.tracker = tracker
	return f
}

func newAt(claims string, settings Settings, tally *Tally, log *slog.Logger) *Folder {
	return &Folder{
		Settings: settings, log: log, tally: tally, claims: claims,
		partition: work.Partition{Topic: settings.Pattern.String()},
		unsynced:  syncs{},
		probation: probation{files: map[string]sentFile{}},
	}
}

// beside returns this pattern's hidden folder with another prefix.
func (f *Folder) beside(prefix string) string {
	return filepath.Join(filepath.Dir(f.claims), prefix+strings.TrimPrefix(filepath.Base(f.claims), claimsPrefix))
}

func (f *Folder) tryLock() (bool, error) {
	if f.lock == nil || !f.lock.Locked() {
		f.lock = safefile.NewLock(filepath.Join(f.claims, lockName), 0o666)
	}
	return f.lock.TryLock()
}

// Lock makes this process the only one that takes the files, or returns ErrBusy.
// Call it before the outputs connect, which takes the -TID from whoever has it.
func (f *Folder) Lock() error {
	if !f.Moves() {
		return f.checkExists()
	}
	if err := f.makeClaims(); err != nil {
		return err
	}
	var locked bool
	err := f.withRoom(func() (err error) {
		locked, err = f.tryLock()
		return err
	})
	switch {
	case err != nil:
		return f.failure(err)
	case !locked:
		return fault.Hint(fault.New(fault.SourceDown, "%s: %w", f.Pattern, ErrBusy), "wait for it to end")
	}
	f.lockFile, err = os.Stat(f.lock.Path())
	if err != nil {
		return f.failure(err)
	}
	return f.tryMoves()
}

// holdsLock is false once the lock's file is gone, as when the folder was removed and made again.
func (f *Folder) holdsLock() bool {
	info, err := os.Stat(filepath.Join(f.claims, lockName))
	return err == nil && f.lock != nil && f.lock.Locked() && os.SameFile(info, f.lockFile)
}

// Unlock lets another process take the files.
func (f *Folder) Unlock() error {
	if f.lock == nil {
		return nil
	}
	return f.lock.Close()
}

// checkExists does not create the folder, which may be a share that is not mounted.
func (f *Folder) checkExists() error {
	info, err := os.Stat(f.Pattern.dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fault.Hint(fault.New(fault.SourceDown, "%s: there is no folder %s", f.Pattern, f.Pattern.dir), "create it, or correct the path")
	}
	return f.failure(err)
}

func (f *Folder) makeClaims() error {
	if err := f.checkExists(); err != nil {
		return err
	}
	for _, dir := range []string{filepath.Dir(f.claims), f.claims} {
		err := f.withRoom(func() error { return os.Mkdir(dir, 0o777) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return f.failure(err)
		}
		if err := refuseLink(dir); err != nil {
			return err
		}
	}
	return nil
}

// refuseLink guards a hidden folder. Whoever delivers files could plant a link in its place, to have other files taken.
func refuseLink(dir string) error {
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return fault.Refuse(dir+" is a link or a file, and must be a folder", "remove it")
	}
	return nil
}

// inspect refuses what Lock would refuse, as far as looking can tell. It changes nothing.
func (f *Folder) inspect() error {
	if err := cmp.Or(refuseLink(filepath.Dir(f.claims)), refuseLink(f.claims)); err != nil {
		return err
	}
	for _, to := range []string{f.Done, f.Failed} {
		if to != "" && onOtherDevice(f.Pattern.dir, nearestExisting(to)) {
			return f.otherFileSystem(to)
		}
	}
	return nil
}

// nearestExisting returns a path if it exists, or else the closest folder above it that does.
func nearestExisting(path string) string {
	for {
		_, err := os.Stat(path)
		if err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (f *Folder) otherFileSystem(to string) error {
	return fault.Refuse(fmt.Sprintf("%s is on another file system than %s, so a file cannot be moved there in one step", to, f.Pattern.dir),
		"name a folder on the same file system, and copy from there")
}

// tryMoves creates the folders for done and failed files, and moves an empty file
// to each. After a commit it would be too late to learn that a move cannot work.
func (f *Folder) tryMoves() error {
	for _, to := range []string{f.Done, f.Failed} {
		if to == "" {
			continue
		}
		err := f.withRoom(func() error { return f.tryMove(to) })
		switch {
		case errors.Is(err, syscall.EXDEV):
			return f.otherFileSystem(to)
		case err != nil:
			return f.failure(fmt.Errorf("cannot move files to %s: %w", to, err))
		}
	}
	return nil
}

func (f *Folder) tryMove(to string) error {
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	probe, err := os.CreateTemp(f.claims, ".probe-*")
	if err != nil {
		return err
	}
	moved := filepath.Join(to, filepath.Base(probe.Name()))
	if err := errors.Join(probe.Close(), os.Rename(probe.Name(), moved)); err != nil {
		_ = os.Remove(probe.Name())
		return err
	}
	return os.Remove(moved)
}

// failure turns an error of the file system into an outage of the input. It returns nil for nil.
func (f *Folder) failure(err error) error {
	if err == nil {
		return nil
	}
	return fault.Hint(fault.New(fault.SourceDown, "%s: %w", f.Pattern, err), "check the rights to the folders, and the free space")
}
