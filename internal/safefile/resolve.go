package safefile

import "path/filepath"

// Resolve returns the one spelling of a path: absolute, and with the links followed in as much of it as exists.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	folder := filepath.Dir(path)
	if folder == path {
		return path
	}
	return filepath.Join(Resolve(folder), filepath.Base(path))
}
