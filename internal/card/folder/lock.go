package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// ErrBusy means that another process takes the same files.
var ErrBusy = errors.New("another process is taking these files")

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
