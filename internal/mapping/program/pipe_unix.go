//go:build !windows

package program

import (
	"os"
	"syscall"
)

// hasUnread reports, without waiting, whether a pipe holds data. It may use up a byte.
func hasUnread(pipe *os.File) (found bool) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		n, _ := syscall.Read(int(fd), make([]byte, 1)) // os.Pipe's ends do not block
		found = n > 0
	})
	return found
}
