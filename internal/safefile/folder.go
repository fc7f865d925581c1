package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// ErrUnsynced means that a file has its new name, which a power cut could still undo.
var ErrUnsynced = errors.New("its folder could not be synced")

// SyncFolder makes a file's new name durable, where the system lets a folder be synced.
func SyncFolder(file string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(filepath.Dir(file))
	if err == nil {
		err = folder.Sync()
		_ = folder.Close() // nothing was written through it
	}
	return syncFailure(err)
}

// syncFailure passes over a drop box, which may be written but not opened, and a file system that syncs no folders.
func syncFailure(err error) error {
	if err == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	// The cause is text only, since callers replace an error of the system's by the bare errno.
	return fmt.Errorf("%w: %s", ErrUnsynced, err.Error())
}
