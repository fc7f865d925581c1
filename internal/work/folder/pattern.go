package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

const wildcards = "*?[{"

// unfinished are the endings that upload programs give a file until it is complete.
var unfinished = []string{".tmp", ".part", ".filepart"}

// Pattern names files in a folder, or below it.
type Pattern struct {
	dir  string
	glob string // with forward slashes
}

// IsPattern reports whether a path has wildcards. A file of exactly that name wins.
func IsPattern(name string) bool {
	_, glob := split(name)
	_, err := os.Lstat(name)
	return err != nil && strings.ContainsAny(glob, wildcards)
}

// ParsePattern reads a path with wildcards. One without matches only itself.
func ParsePattern(name string) (Pattern, error) {
	if !IsPattern(name) {
		escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
		return Pattern{dir: filepath.Dir(name), glob: escape.Replace(filepath.Base(name))}, nil
	}
	dir, glob := split(name)
	if !doublestar.ValidatePattern(glob) {
		return Pattern{}, fault.Hint(fmt.Errorf("%s is neither a file nor a valid pattern", name), "close each [ and {")
	}
	return Pattern{dir: dir, glob: glob}, nil
}

// split cuts a path after the last folder that has no wildcard, or that exists as it is written.
func split(name string) (dir, glob string) {
	dir, glob = filepath.Dir(name), filepath.Base(name)
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(above); err == nil {
			break
		}
		if strings.ContainsAny(filepath.Base(above), wildcards) {
			dir = filepath.Dir(above)
			glob, _ = filepath.Rel(dir, name) // name lies below dir
		}
	}
	return dir, filepath.ToSlash(glob)
}

func (p Pattern) String() string { return filepath.Join(p.dir, filepath.FromSlash(p.glob)) }

// Dir returns the folder in which the search begins.
func (p Pattern) Dir() string { return p.dir }

// Takes reports whether a file at this path would be taken.
func (p Pattern) Takes(file string) bool {
	name, err := filepath.Rel(absolute(p.dir), absolute(file))
	return err == nil && filepath.IsLocal(name) && p.matches(name)
}

// matches takes a name relative to the pattern's folder.
func (p Pattern) matches(name string) bool {
	name = filepath.ToSlash(name)
	return !strings.Contains("/"+name, "/.") && !slices.Contains(unfinished, strings.ToLower(path.Ext(name))) &&
		doublestar.MatchUnvalidated(p.glob, name)
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}

// list returns the names that match, relative to the folder. It follows no link.
func (f *Folder) list() (names []string, err error) {
	p := f.Pattern
	err = fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case errors.Is(err, fs.ErrNotExist):
			return nil // a folder that its owner has just removed
		case err != nil:
			return err
		case entry.IsDir() && !f.searches(name):
			return fs.SkipDir
		case !entry.IsDir() && p.matches(name):
			names = append(names, filepath.FromSlash(name))
		}
		return nil
	})
	return names, f.failure(err)
}

// searches reports whether a folder below the pattern's may hold files to take.
func (f *Folder) searches(name string) bool {
	glob := f.Pattern.glob
	tooDeep := !strings.Contains(glob, "**") && strings.Count(name, "/") >= strings.Count(glob, "/")
	if tooDeep || strings.HasPrefix(path.Base(name), ".") {
		return false
	}
	full := filepath.Join(f.Pattern.dir, name)
	return !safefile.Same(full, f.Done) && !safefile.Same(full, f.Failed)
}
