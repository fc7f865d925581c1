package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kafka-adapter/internal/safefile"
)

// list returns the names that match, relative to the folder, and why it passes over others that someone may expect it to take.
func (f *Folder) list() (names []string, passed map[string]string, err error) {
	passed = map[string]string{}
	err = f.walk(".", func(name string, entry fs.DirEntry, err error) {
		switch {
		case err != nil:
			passed[name] = unreadable(err)
		case entry.IsDir() || f.Ready.Is(name):
		case f.Pattern.matches(name):
			names = append(names, name)
		default:
			if reason := f.Pattern.nearMiss(name); reason != "" {
				passed[name] = reason
			}
		}
	})
	return names, passed, f.failure(err)
}

func unreadable(err error) string { return "the folder cannot be read: " + errors.Unwrap(err).Error() }

// walk visits the entries of a folder and of those that are searched below it, and follows no
// link. It visits a folder again if it lacks the rights to read it, and goes on with the others.
// io/fs would refuse every name that is not UTF-8.
func (f *Folder) walk(dir string, visit func(name string, entry fs.DirEntry, err error)) error {
	path := filepath.Join(f.Pattern.dir, dir)
	if f.tracker != nil {
		f.tracker.Follow(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		visit(name, entry, nil)
		if !entry.IsDir() || !f.searches(name) {
			continue
		}
		switch err := f.walk(name, visit); {
		case errors.Is(err, fs.ErrPermission):
			visit(name, entry, err)
		case err != nil && !errors.Is(err, fs.ErrNotExist): // its owner may just have removed it
			return err
		}
	}
	return nil
}

// searches reports whether a folder below the pattern's may hold files to take.
func (f *Folder) searches(name string) bool {
	glob := f.Pattern.glob
	tooDeep := !strings.Contains(glob, "**") && strings.Count(filepath.ToSlash(name), "/") >= strings.Count(glob, "/")
	if tooDeep || strings.HasPrefix(filepath.Base(name), ".") {
		return false
	}
	full := filepath.Join(f.Pattern.dir, name)
	return !safefile.Same(full, f.Done) && !safefile.Same(full, f.Failed)
}

// searchesFor reports whether the walk reaches a file. It does not in Done, from where another map may take files.
func (f *Folder) searchesFor(name string) bool {
	dir := filepath.Dir(name)
	return dir == "." || f.searches(dir) && f.searchesFor(dir)
}
