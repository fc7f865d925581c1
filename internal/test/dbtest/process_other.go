//go:build !linux

package dbtest

import (
	"os"
	"os/exec"
)

// Elsewhere the servers run as the user, and only Stop ends them.

func handOver(string) error { return nil }

func dropRoot(*exec.Cmd) {}

func endWithParent(*exec.Cmd, os.Signal) {}

func removeAfterParent(string) (dismiss func(), err error) { return func() {}, nil }
