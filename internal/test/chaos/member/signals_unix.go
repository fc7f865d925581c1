//go:build unix

package member

import "syscall"

// Supported reports whether this system can pause a process.
const Supported = true

const freeze, thaw = syscall.SIGSTOP, syscall.SIGCONT
