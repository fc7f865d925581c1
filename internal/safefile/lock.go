package safefile

import (
	"errors"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// NewLock returns the lock on a file, which is created with mode when it is first locked.
// It opens the file for writing, since NFS refuses an exclusive lock on any other.
func NewLock(path string, mode fs.FileMode) *flock.Flock {
	access := os.O_RDWR
	probe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		_ = probe.Close()
	} else if errors.Is(err, fs.ErrPermission) {
		access = os.O_RDONLY // another user's file, which a local disk still lets us lock
	}
	return flock.New(path, flock.SetFlag(os.O_CREATE|access), flock.SetPermissions(mode))
}
