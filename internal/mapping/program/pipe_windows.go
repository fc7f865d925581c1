package program

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

// hasUnread reports, without waiting, whether a pipe holds data.
func hasUnread(pipe *os.File) bool {
	var available uint32
	ok, _, _ := peekNamedPipe.Call(pipe.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&available)), 0) //nolint:gosec // the call's own signature
	return ok != 0 && available > 0
}
