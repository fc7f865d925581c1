package safefile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestAFailedSyncOfAFolderIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows syncs no folders")
	}
	if err := SyncFolder(filepath.Join(t.TempDir(), "gone", "file")); !errors.Is(err, ErrUnsynced) {
		t.Errorf("a folder that is gone gave %v", err)
	}
	for errno, fails := range map[syscall.Errno]bool{syscall.EIO: true, syscall.ENOSPC: true, syscall.EINVAL: false, syscall.ENOTSUP: false, syscall.EACCES: false} {
		if err := syncFailure(&fs.PathError{Op: "sync", Err: errno}); (err != nil) != fails {
			t.Errorf("%v gave %v", errno, err)
		}
	}
}
