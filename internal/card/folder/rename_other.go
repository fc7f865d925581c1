//go:build !linux

package folder

// renameNew never replaces a file: it fails with fs.ErrExist.
func renameNew(from, to string) error { return renameIfFree(from, to) }
