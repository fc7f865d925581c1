//go:build !linux

package apache

import "os/exec"

// DieWithParent does nothing here: only Linux can tie a child to its parent.
func DieWithParent(*exec.Cmd) {}
