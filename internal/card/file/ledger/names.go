package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules/dates"
)

const (
	stampLayout = "20060102T150405Z"
	// zonedLayout is stampLayout with an offset in place of the Z.
	zonedLayout = "20060102T150405Z0700"
	// sequences is how many numbers fit in the usual name.
	sequences = 999_999
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(?:by|number|time(?::[^{}]*)?)\}`) })

// HasPlaceholder reports whether a path says where {by}, {time:LAYOUT} or {number} go.
func HasPlaceholder(path string) bool {
	return strings.Contains(path, "{") && placeholder().MatchString(path)
}

// names makes the names of an output's rolled files.
type names struct {
	// folder is all that precedes the name in which the first placeholder lies. It has the hidden files.
	folder  string
	pattern string
	limits  Limits
}

func newNames(path string, limits Limits) names {
	path = filepath.Clean(path)
	fixed := path
	if at := placeholder().FindStringIndex(path); at != nil {
		fixed = path[:at[0]]
	}
	folder, _ := filepath.Split(fixed)
	return names{folder: cmp.Or(folder, "."), pattern: path[len(folder):], limits: limits}
}

// stem returns the pattern as a single name, for the hidden files.
func (n names) stem() string {
	if !HasPlaceholder(n.pattern) {
		return n.pattern
	}
	return strings.NewReplacer("/", "+", `\`, "+", ":", "=").Replace(n.pattern)
}

// usual reports whether a name follows from a file's stamp and sequence alone.
func (n names) usual() bool {
	return !n.limits.By && n.limits.Zone == nil && !HasPlaceholder(n.pattern)
}

// of returns the name of a file within the folder.
func (n names) of(p wrap.Place) (name string, err error) {
	number := fmt.Sprintf("%06d", p.Number)
	if !HasPlaceholder(n.pattern) {
		return rolledName(n.pattern, n.prefix(p.By)+p.Started.Format(zonedLayout)+"-"+number), nil
	}
	name = placeholder().ReplaceAllStringFunc(n.pattern, func(found string) string {
		switch found {
		case "{by}":
			return p.By
		case "{number}":
			return number
		}
		text, failure := formatTime(found, p.Started)
		err = cmp.Or(err, failure)
		return text
	})
	return name, err
}

// prefix returns what stands for a series in a name that has no placeholder.
func (n names) prefix(by string) string {
	if !n.limits.By {
		return ""
	}
	return by + "-"
}

func formatTime(found string, t time.Time) (string, error) {
	_, source, _ := strings.Cut(strings.TrimSuffix(found, "}"), ":")
	if source == "" {
		return "", fault.Hint(errors.New(found+" has no layout"), "write {time:yyyyMMdd}")
	}
	layout, err := dates.NewLayout(source)
	if err != nil {
		return "", fmt.Errorf("%s: %w", found, err)
	}
	return layout.Format(t)
}

func rolledName(path, label string) string {
	extension := gz.Extension(path)
	return strings.TrimSuffix(path, extension) + "-" + label + extension
}

// CheckNames refuses a path whose placeholders would not give each rolled file a name of its own.
func CheckNames(path string, limits Limits) error {
	if !HasPlaceholder(path) {
		return nil
	}
	n := newNames(path, limits)
	switch placed := strings.Contains(n.pattern, "{by}"); {
	case limits == Limits{}:
		return fault.Refuse("{by}, {time} and {number} in a name need roll", "add roll: {every: 1h}")
	case !strings.Contains(n.pattern, "{number}"):
		return fault.Refuse("the name has no {number}, so it could repeat", "add {number} to it")
	case placed && !limits.By:
		return fault.Refuse("the name has {by}, and roll has no by", "add a rule, as in roll: {every: 1h, by: order.value.partner}")
	case !placed && limits.By:
		return fault.Refuse("the name has no {by}, so two series would have the same names", "add {by} to it")
	}
	_, err := n.of(wrap.Place{Started: time.Now()})
	return err
}

// NameParts returns a folder, and what all names within it share. The series, the time and the number stand between the parts.
func NameParts(path string, limits Limits) (folder string, parts []string) {
	const hole = "\x00"
	n := newNames(path, limits)
	switch {
	case HasPlaceholder(n.pattern):
		return n.folder, placeholder().Split(n.pattern, -1)
	case n.usual():
		return n.folder, strings.Split(rolledName(n.pattern, hole+"T"+hole+"Z-"+hole), hole)
	}
	return n.folder, strings.Split(rolledName(n.pattern, hole+"T"+hole+"-"+hole), hole)
}

// SampleNames returns names that the files of a series may get, with each digit in each place of their number.
func SampleNames(path string, limits Limits) (samples []string) {
	const zeros, ones = 1, 111_111
	samples = append(samples, SampleName(path, limits, wrap.Place{By: "1", Number: zeros, Started: time.Now()}))
	for digit := range 10 {
		samples = append(samples, SampleName(path, limits, wrap.Place{By: "1", Number: digit * ones, Started: time.Now()}))
	}
	return samples
}

// SampleName returns the name of one file. The path must have passed CheckNames.
func SampleName(path string, limits Limits, p wrap.Place) string {
	n := newNames(path, limits)
	p.Started = p.Started.In(limits.zone())
	name, _ := n.of(p)
	return filepath.Join(n.folder, name)
}

// publicPath returns the name that a rolled file gets.
func (o *Writer) publicPath(f *file) string {
	if f.Name != "" {
		return filepath.Join(filepath.Dir(o.path), filepath.FromSlash(f.Name))
	}
	return rolledName(o.path, fmt.Sprintf("%s-%06d", f.Stamp.Format(stampLayout), (f.Sequence-1)%sequences+1))
}
