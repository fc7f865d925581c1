//go:build unix

package folder

import (
	"errors"

	"golang.org/x/sys/unix"
)

// deniesMoves reports whether we lack the right to move files out of a folder. Both calls
// must agree: the first ignores capabilities, and on old kernels the second ignores ACLs.
func deniesMoves(dir string) bool {
	return errors.Is(unix.Access(dir, unix.W_OK), unix.EACCES) &&
		errors.Is(unix.Faccessat(unix.AT_FDCWD, dir, unix.W_OK, unix.AT_EACCESS), unix.EACCES)
}
