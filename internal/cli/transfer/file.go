package transfer

import (
	"os"

	"kafka-adapter/internal/safefile"
)

// file is a regular file. A failed write leaves no part of a message at its end.
type file struct {
	out     *safefile.File
	created bool // by us
	broken  bool // a write or a sync failed
}

func (f *file) Write(data []byte) (int, error) {
	n, err := f.out.Write(data)
	return n, f.check(err)
}

func (f *file) sync() error { return f.check(f.out.Sync()) }

func (f *file) keep() {
	if !f.broken {
		f.out.Keep()
	}
}

func (f *file) finish(failed bool) error {
	if !failed {
		return writeError(f.out.Publish())
	}
	f.keep() // when the failure is not the file's, its messages stay
	f.out.Abort()
	name := f.out.Handle().Name()
	if info, err := os.Stat(name); err == nil && f.created && info.Size() == 0 {
		_ = os.Remove(name) // an empty file that stays does no harm
	}
	return nil
}

func (f *file) check(err error) error {
	f.broken = f.broken || err != nil
	return writeError(err)
}
