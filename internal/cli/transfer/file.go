package transfer

import (
	"errors"
	"os"
	"path/filepath"

	"kafka-adapter/internal/work"
)

// file is a regular file. What it held goes only when there is something to
// put in its place, and a failed write leaves no part of a message at its end.
type file struct {
	handle     *os.File
	created    bool  // by us
	listed     bool  // its folder has been synced
	stale      bool  // it still holds what is to be replaced
	size, kept int64 // now, and at the latest keep
	broken     bool  // a write or a sync failed
}

func (f *file) Write(data []byte) (int, error) {
	if err := f.dropStale(); err != nil {
		return 0, err
	}
	n, err := f.handle.Write(data)
	f.size += int64(n)
	return n, f.check(err)
}

func (f *file) dropStale() error {
	if !f.stale {
		return nil
	}
	f.stale = false
	return f.check(f.handle.Truncate(0))
}

func (f *file) sync() error {
	if err := f.check(f.handle.Sync()); err != nil {
		return err
	}
	if f.created && !f.listed {
		f.listed = true
		work.SyncFolder(filepath.Dir(f.handle.Name()))
	}
	return nil
}

func (f *file) keep() {
	if !f.broken {
		f.kept = f.size
	}
}

func (f *file) finish(failed bool) (err error) {
	if !failed {
		// Left as it was, the file would pass for the result of this run.
		err = f.dropStale()
	}
	// A size that is not ours means another writer, whose bytes must stay.
	info, statErr := f.handle.Stat()
	alone := statErr == nil && info.Size() == f.size
	if f.broken && alone && os.Truncate(f.handle.Name(), f.kept) == nil {
		f.size = f.kept
	}
	err = errors.Join(err, f.check(f.handle.Close()))
	if failed && f.created && alone && f.size == 0 {
		_ = os.Remove(f.handle.Name()) // an empty file that stays does no harm
	}
	return err
}

func (f *file) check(err error) error {
	f.broken = f.broken || err != nil
	return writeError(err)
}
