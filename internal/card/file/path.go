package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// maxName is the longest name that common file systems take.
const maxName = 255

// pathTemplate is the path of a GET or PUT on FILE: literal text with holes.
type pathTemplate struct {
	// folder is all that precedes the name in which the first hole lies.
	// Whatever fills the holes, the path stays inside it.
	folder   string
	literals []string // the rest, with a hole between each two
	appends  bool
	// overwrites says that it may replace an earlier run's file.
	overwrites bool
}

func parsePath(spec *card.CallSpec) (*pathTemplate, error) {
	t := &pathTemplate{}
	for i, literal := range spec.Literals {
		word, rest, _ := strings.Cut(literal, " ")
		word = strings.ToUpper(word)
		if i == 0 && (word == "-APPEND" || word == "-OVERWRITE") {
			if !spec.Put {
				return nil, errors.New(word + " belongs to PUT")
			}
			t.appends, t.overwrites = word == "-APPEND", word == "-OVERWRITE"
			literal = strings.TrimLeft(rest, " ")
		}
		literal, err := spec.Resources.Expand(literal)
		if err != nil {
			return nil, err
		}
		t.literals = append(t.literals, literal)
	}
	if strings.Join(t.literals, "") == "" {
		return nil, fault.Hint(errors.New("the path has no literal text"), `start it with a folder: "out/" + name`)
	}
	folder, name := filepath.Split(t.literals[0])
	t.folder, t.literals[0] = spec.InDir(folder), name
	return t, nil
}

// pattern returns the path with a * for each hole.
func (t *pathTemplate) pattern() string {
	return filepath.Join(t.folder, strings.Join(t.literals, "*"))
}

// sample returns a path that the template could give.
func (t *pathTemplate) sample() string {
	return filepath.Join(t.folder, strings.Join(t.literals, "1"))
}

// fill returns the path. A value that does not fit is the message's fault.
func (t *pathTemplate) fill(holes []string) (string, error) {
	rest := t.literals[0]
	for i, hole := range holes {
		if hole == "" || !utf8.ValidString(hole) || strings.ContainsFunc(hole, breaksName) {
			return "", badName(hole, `must not be empty, or hold a slash, a backslash or a control character`)
		}
		rest += hole + t.literals[i+1]
	}
	if len(holes) == 0 {
		return filepath.Join(t.folder, rest), nil
	}
	for name := range strings.SplitSeq(filepath.ToSlash(rest), "/") {
		// IsLocal knows Windows' devices and drive letters; Windows also drops final dots and spaces.
		if name != "" && (strings.Trim(name, ". ") == "" || !filepath.IsLocal(name)) {
			return "", badName(name, "would lead out of its folder")
		} else if len(name) > maxName {
			return "", badName(name, fmt.Sprintf("is longer than %d bytes", maxName))
		}
	}
	return filepath.Join(t.folder, rest), nil
}

func breaksName(r rune) bool {
	return r == '/' || r == '\\' || unicode.IsControl(r) || filepath.Separator == '\\' && strings.ContainsRune(`:*?"<>|`, r)
}

func badName(name, why string) error {
	return fault.New(fault.BadOutput, "the computed file name %.60q %s", name, why)
}
