package safefile

import "golang.org/x/sys/unix"

// pipeState asks first whether the reader has gone, so that the count is final if it has.
func pipeState(fd int) (unread int, gone bool) {
	state := []unix.PollFd{{Fd: int32(fd)}}
	_, _ = unix.Poll(state, 0)                        // after an interruption the next look tells
	count, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ) // every pipe answers this
	return int(count), state[0].Revents&unix.POLLERR != 0
}
