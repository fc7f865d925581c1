package apache

import (
	"os/exec"
	"syscall"
)

// DieWithParent has the kernel kill cmd when this process ends, even by a panic or SIGKILL.
//
// Strictly the signal follows the thread that started cmd. Go ends a thread
// only with a goroutine that is locked to it, so do not start cmd from one.
func DieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
