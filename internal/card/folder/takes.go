package folder

import (
	"path/filepath"

	"kafka-adapter/internal/safefile"
)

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
