//go:build unix

package folder

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// deniesMoves reports whether we lack the right to move files out of a folder. Both calls
// must agree: the first ignores capabilities, and on old kernels the second ignores ACLs.
func deniesMoves(dir string) bool {
	return errors.Is(unix.Access(dir, unix.W_OK), unix.EACCES) &&
		errors.Is(unix.Faccessat(unix.AT_FDCWD, dir, unix.W_OK, unix.AT_EACCESS), unix.EACCES)
}

func isOurs(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// onOtherDevice reports whether two folders are known to lie on different file systems.
func onOtherDevice(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Stat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Dev != second.Dev
}
