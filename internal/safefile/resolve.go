package safefile

import (
	"os"
	"path/filepath"
)

// Resolve returns the one spelling of a path: absolute, and with the links followed in as much of it as exists.
// A link to a file that is yet to be written is followed too, so that the spelling stays the same afterwards.
func Resolve(path string) string { return resolve(path, maxLinks) }

// maxLinks ends the walk along links that form a loop.
const maxLinks = 40

func resolve(path string, links int) string {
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
	folder = resolve(folder, links)
	path = filepath.Join(folder, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || links == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(folder, target)
	}
	return resolve(target, links-1)
}
