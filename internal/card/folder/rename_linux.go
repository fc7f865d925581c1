package folder

import (
	"errors"

	"golang.org/x/sys/unix"
)

// renameNew never replaces a file: it fails with fs.ErrExist.
func renameNew(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil || errors.Is(err, unix.EEXIST) {
		return err
	}
	return renameIfFree(from, to) // NFS lacks the flag, and any other error gets its paths this way
}
