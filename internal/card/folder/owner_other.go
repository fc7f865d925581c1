//go:build !unix

package folder

import "io/fs"

// isOurs cannot tell a file's owner on this system.
func isOurs(fs.FileInfo) bool { return false }
