package program

import "syscall"

// dieWithParent covers the child itself where the reaper cannot: in an image
// with no shell, and in the instant before the reaper has heard of it.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
