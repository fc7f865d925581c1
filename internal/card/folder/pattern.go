package folder

import (
	"fmt"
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
var unfinished = []string{".tmp", ".part", ".filepart", ".partial", ".crdownload"}

// wrappers are the endings that a partner's program may add to a name that would match.
var wrappers = []string{".gz", ".zip", ".gpg", ".pgp", ".txt"}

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

// Check refuses a pattern that could never take a file.
func (p Pattern) Check() error {
	if !isTemporary(p.glob) {
		return nil
	}
	return fault.Hint(fmt.Errorf("%s matches only hidden or unfinished files, which are never taken", p),
		"have complete files delivered under a name that does not start with . or ~$, or end in %s", strings.Join(unfinished, ", "))
}

// covers reports whether the pattern matches the file at a path.
func (p Pattern) covers(file string) bool {
	_, matches := p.nameOf(file)
	return matches
}

// nameOf returns a file's name relative to the pattern's folder, if it matches.
func (p Pattern) nameOf(file string) (string, bool) {
	name, err := filepath.Rel(absolute(p.dir), absolute(file))
	if err != nil || !filepath.IsLocal(name) {
		name, err = filepath.Rel(physical(p.dir), absolute(file))
	}
	return name, err == nil && filepath.IsLocal(name) && p.matches(name)
}

// matches takes a name relative to the pattern's folder.
func (p Pattern) matches(name string) bool {
	name = filepath.ToSlash(name)
	return !isTemporary(name) && doublestar.MatchUnvalidated(p.glob, name)
}

// isTemporary is true of hidden files, unfinished uploads, and the lock files of Microsoft Office.
func isTemporary(name string) bool {
	return strings.Contains("/"+name, "/.") || strings.HasPrefix(path.Base(name), "~$") ||
		slices.Contains(unfinished, strings.ToLower(path.Ext(name)))
}

// nearMiss says how a name that does not match comes close, or returns "".
func (p Pattern) nearMiss(name string) string {
	name = filepath.ToSlash(name)
	glob, lower := strings.ToLower(p.glob), strings.ToLower(name)
	ending := path.Ext(lower)
	switch {
	case isTemporary(name):
		return ""
	case doublestar.MatchUnvalidated(glob, lower):
		return "its letter case differs from " + p.glob
	case doublestar.MatchUnvalidated(glob, strings.TrimSpace(lower)):
		return "a space around its name keeps it from matching " + p.glob
	case slices.Contains(wrappers, ending) && doublestar.MatchUnvalidated(glob, strings.TrimSuffix(lower, ending)):
		return "its ending " + ending + " keeps it from matching " + p.glob
	}
	return ""
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}

// Takes reports whether a file that is written at this path would be taken, whatever links lead there.
func (s *Settings) Takes(file string) bool {
	file = safefile.Resolve(file)
	for _, unsearched := range []string{s.Done, s.Failed} {
		_, below := within(s.Pattern.dir, safefile.Resolve(unsearched))
		if _, holds := within(unsearched, file); unsearched != "" && below && holds {
			return false
		}
	}
	name, inside := within(s.Pattern.dir, file)
	return inside && s.Pattern.matches(name)
}

// within returns a resolved path as it is seen from a folder, and whether it lies in that.
func within(folder, path string) (string, bool) {
	name, err := filepath.Rel(safefile.Resolve(folder), path)
	return name, err == nil && filepath.IsLocal(name)
}
