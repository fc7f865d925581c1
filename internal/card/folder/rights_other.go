//go:build !unix

package folder

// deniesMoves cannot tell on this system, so the move itself fails.
func deniesMoves(string) bool { return false }
