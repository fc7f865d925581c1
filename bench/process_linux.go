package main

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup lets interrupt, and the end of the run, reach the tool behind GNU time.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// interrupt fails only if the tool has just ended, which waiting for it will show.
func interrupt(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }

// widen gives every tool the pipe of 1 MiB that kafka-adapter would ask for.
func widen(pipe *os.File) { must(unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20)) }
