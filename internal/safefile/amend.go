package safefile

import (
	"cmp"
	"os"
)

// Cut shortens a file durably. The caller must know that the bytes are its own.
func Cut(path string, size int64) error {
	handle, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(handle.Truncate(size), handle.Sync(), handle.Close())
}

// Reveal gives a hidden file, which is synced, its name in the same folder.
func Reveal(hidden, path string) error {
	if err := os.Rename(hidden, path); err != nil {
		return err
	}
	return SyncFolder(path)
}
