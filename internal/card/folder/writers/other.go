//go:build !linux

package writers

import "os"

const probeFlags = os.O_RDONLY

// Probe has no way to ask on this system.
func Probe(*os.File) State { return Unknown }

// Tracker sees nothing on this system.
type Tracker struct{}

// Follow does nothing.
func (*Tracker) Follow(string) {}

// Update does nothing.
func (*Tracker) Update() {}

// Writing is always false.
func (*Tracker) Writing(string) bool { return false }

// Close does nothing.
func (*Tracker) Close() {}
