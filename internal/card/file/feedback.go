package file

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// A pathSet holds paths, and families of paths that have a computed part.
type pathSet struct {
	paths    []string
	families []*regexp.Regexp
}

// addFamily adds the paths that have any text but a slash between each two literals.
func (s *pathSet) addFamily(folder string, literals []string) {
	const hole = "\x00"
	whole := filepath.ToSlash(filepath.Join(safefile.Resolve(folder), strings.Join(literals, hole)))
	s.families = append(s.families, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(whole), hole, "[^/]+")+"$"))
}

func (s *pathSet) has(path string) bool {
	if slices.ContainsFunc(s.paths, func(own string) bool { return safefile.Same(own, path) }) {
		return true
	}
	if len(s.families) == 0 {
		return false
	}
	resolved := filepath.ToSlash(safefile.Resolve(path))
	return slices.ContainsFunc(s.families, func(family *regexp.Regexp) bool { return family.MatchString(resolved) })
}

// opposite returns the files that the call must keep off: those that the map writes if it is a GET, and else those that it GETs.
// Where one side is computed and the other is not, the computed one gives way, so only the message at fault fails.
func (c *call) opposite(d *card.Deck) (set pathSet) {
	if !d.ManyBursts() {
		return set
	}
	for _, other := range card.Own[*call](d) {
		switch {
		case other.spec.Put == c.spec.Put:
		case !other.spec.Computed():
			set.paths = append(set.paths, other.pattern())
		case other.spec.Put && c.spec.Computed():
			set.addFamily(other.folder, other.literals)
		}
	}
	if c.spec.Put {
		return set
	}
	for _, out := range card.Own[*output](d) {
		if out.rolls() {
			set.addFamily(ledger.NameParts(out.path, out.roll))
		} else {
			set.paths = append(set.paths, out.path)
		}
	}
	return set
}

// readsOwnOutput reports whether a GET is known to do so before any message comes.
func (c *call) readsOwnOutput(d *card.Deck) bool {
	written := c.opposite(d)
	// In a computed path, a * stands for whatever a message may give.
	return written.has(c.pattern())
}

// feedback blames the message that has computed path.
func (c *call) feedback(path string) error {
	if c.spec.Put {
		return card.Feedback(fault.BadOutput, path)
	}
	return card.Feedback(fault.BadInput, path)
}
