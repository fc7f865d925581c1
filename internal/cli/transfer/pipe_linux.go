package transfer

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeSize is the most that Linux grants by default; a pipe starts with 64 KiB.
const pipeSize = 1 << 20

// enlargePipe lets the two ends of a pipe take turns less often.
func enlargePipe(pipe *os.File) {
	_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) // a refusal only costs speed
}
