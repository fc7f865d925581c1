package transfer

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// pipeSize is the most that Linux grants by default; a pipe starts with 64 KiB.
const pipeSize = 1 << 20

// enlargePipe lets the two ends of a pipe take turns less often.
func enlargePipe(pipe *os.File) {
	_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) // a refusal only costs speed
}

// checkPipe fails if the reader has gone and left bytes behind. The writes
// succeeded, but those messages have certainly reached nobody.
func checkPipe(pipe *os.File) error {
	state := []unix.PollFd{{Fd: int32(pipe.Fd())}}
	if _, err := unix.Poll(state, 0); err != nil || state[0].Revents&unix.POLLERR == 0 {
		return nil
	}
	if unread, err := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ); err == nil && unread > 0 {
		return fmt.Errorf("its reader left %d bytes unread: %w", unread, unix.EPIPE)
	}
	return nil
}
