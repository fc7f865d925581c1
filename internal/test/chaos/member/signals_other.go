//go:build !unix

package member

import "syscall"

// Supported reports whether this system can pause a process.
const Supported = false

const freeze, thaw = syscall.Signal(0), syscall.Signal(0)
