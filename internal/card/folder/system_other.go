//go:build !unix

package folder

import "io/fs"

// deniesMoves cannot tell on this system, so the move itself fails.
func deniesMoves(string) bool { return false }

// isOurs cannot tell a file's owner on this system.
func isOurs(fs.FileInfo) bool { return false }

// onOtherDevice cannot tell on this system, so the start of the watch finds out.
func onOtherDevice(string, string) bool { return false }
