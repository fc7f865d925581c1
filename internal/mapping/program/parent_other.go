//go:build !linux && !windows

package program

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
