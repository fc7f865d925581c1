package yamlfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/timespan"
	"kafka-adapter/internal/fault"
)

// Value is a place in a file. It may be absent: a key that is missing, or one
// with nothing after it. The accessors of an absent value return their fallback.
type Value struct {
	file *File
	node *yaml.Node // nil when absent
	at   *yaml.Node // where errors point: the value, or what should have held it
	name string
}

func (v Value) child(name string, node *yaml.Node) Value {
	child := Value{file: v.file, node: resolve(node), at: node, name: name}
	if isNull(child.node) {
		child.node = nil
	}
	return child
}

// Present reports whether the value was given.
func (v Value) Present() bool { return v.node != nil }

// Blank reports whether the key was written with null or nothing after it.
func (v Value) Blank() bool { return !v.Present() && isNull(resolve(v.at)) }

// Quoted reports whether YAML has taken quotes off the value.
func (v Value) Quoted() bool {
	return v.Present() && v.node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

// EndsAtComment reports whether the value is bare text that a " #" has ended.
func (v Value) EndsAtComment() bool {
	return v.Present() && v.node.Kind == yaml.ScalarNode && v.node.Style == 0 && v.node.LineComment != ""
}

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.Present() && v.node.Kind == yaml.SequenceNode }

// IsMapping reports whether the value holds keys and values.
func (v Value) IsMapping() bool { return v.Present() && v.node.Kind == yaml.MappingNode }

// Place is the value's "file:line:column".
func (v Value) Place() string {
	return fmt.Sprintf("%s:%d:%d", v.file.path, v.at.Line, v.at.Column)
}

// Within returns the value with its place moved to a line and a column of its
// own text, both from 1. Where YAML has folded or unescaped the text, the
// place stays at its start.
func (v Value) Within(line, column int) Value {
	if !v.Present() || line < 1 || column < 1 {
		return v
	}
	at, skip := yaml.Node{Line: v.node.Line}, v.node.Column-1
	if v.node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		at.Line, skip = at.Line+line, 0
	}
	written := []rune(lineOf(v.file.text, at.Line))
	skip = min(skip, len(written))
	if before, _, found := strings.Cut(string(written[skip:]), strings.TrimSuffix(lineOf(v.node.Value, line), "\n")); found {
		at.Column = skip + utf8.RuneCountInString(before) + column
		v.at = &at
	}
	return v
}

// Wrap puts the value's place before err and makes it a fault.Load. Nil stays nil.
func (v Value) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return v.file.errorAt(v.at.Line, v.at.Column, v.Hide(err))
}

// Check records err, unless it is nil, as a mistake in this value.
func (v Value) Check(err error) {
	if v.file.err == nil {
		v.file.err = v.Wrap(err)
	}
}

// Fail records a mistake in this value.
func (v Value) Fail(format string, args ...any) { v.Check(fmt.Errorf(format, args...)) }

// Required records a mistake if the value is absent, and returns it.
func (v Value) Required() Value {
	if !v.Present() {
		v.Fail("%s is missing", v.name)
	}
	return v
}

// Text returns a single value as it was typed, so 007 and 1.10 keep their
// digits. It returns "" for an absent value.
func (v Value) Text() string {
	switch {
	case !v.Present():
		return ""
	case v.node.Kind != yaml.ScalarNode:
		err := fmt.Errorf("%s must be text, not %s", v.name, v.describe())
		if v.node.Style&yaml.FlowStyle != 0 {
			err = fault.Hint(err, `put text that starts with { or [ in quotes, or on its own lines after "|"`)
		}
		v.Check(err)
		return ""
	case strings.HasPrefix(v.node.Tag, "!") && !strings.HasPrefix(v.node.Tag, "!!"):
		// YAML takes the first word of `!paid && due` or `! paid` for a tag and drops it.
		v.Check(fault.Hint(fmt.Errorf("%s starts with !, which YAML reads as a tag", v.name), "put the text in quotes"))
		return ""
	}
	return v.node.Value
}

// Setting is Text for a value of the user's own, such as a password. It may be left
// empty, but text that YAML drops, as in "password: #1" or "marker: NULL", is a mistake.
func (v Value) Setting() string {
	if v.Blank() && (resolve(v.at).Value != "" || commentForValue.MatchString(lineOf(v.file.text, v.at.Line))) {
		v.Check(fault.Hint(fmt.Errorf("YAML reads the value of %s as nothing", v.name), `put it in quotes, or write "" if it is empty`))
	}
	return v.Text()
}

var commentForValue = regexp.MustCompile(`^[^#]*:\s+#\S`)

// Bool returns true or false, also written yes, no, on or off in any case.
func (v Value) Bool(fallback bool) bool {
	if !v.Present() {
		return fallback
	}
	switch strings.ToLower(v.Text()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	v.Fail("%s must be true or false, not %q", v.name, v.Text())
	return fallback
}

// Int returns a whole number from least to most.
func (v Value) Int(fallback, least, most int) int {
	if !v.Present() {
		return fallback
	}
	n, err := strconv.Atoi(v.Text())
	if err != nil || n < least || n > most {
		v.Fail("%s must be a whole number from %d to %d, not %q", v.name, least, most, v.Text())
		return fallback
	}
	return n
}

// Duration returns a length of time such as 500ms, 1h30m or 7d. A bare
// number counts seconds, as -LSN does.
func (v Value) Duration(fallback time.Duration) time.Duration {
	if !v.Present() {
		return fallback
	}
	text := strings.ToLower(strings.ReplaceAll(v.Text(), " ", ""))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(seconds) {
		text += "s"
	}
	d, err := timespan.Parse(text)
	if err != nil || d < 0 {
		v.Fail("%s must be a length of time such as 500ms, 30s, 5m, 1h or 7d, not %q", v.name, v.Text())
		return fallback
	}
	return d
}

// Choice returns the choice that the value names in any letter case, or ""
// for an absent value.
func (v Value) Choice(choices ...string) string {
	if !v.Present() {
		return ""
	}
	text := v.Text()
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(text), choice) {
			return choice
		}
	}
	v.Check(withChoices(fmt.Errorf("%s cannot be %q", v.name, text), text, choices))
	return ""
}

// List returns the items of a list. A value that is no list counts as a list of one.
func (v Value) List() []Value {
	if !v.Present() {
		return nil
	}
	if !v.IsList() {
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(fmt.Sprintf("item %d of %s", i+1, v.name), node)
	}
	return items
}

func (v Value) describe() string {
	switch {
	case v.IsList():
		return "a list"
	case v.IsMapping():
		return "keys and values"
	}
	return "text"
}

func withChoices(err error, word string, choices []string) error {
	return suggest.Hint(err, word, choices, "use one of "+strings.Join(choices, ", "))
}

// Texts returns the items of a list, each of which must have a value.
func (v Value) Texts() (texts []string) {
	for _, item := range v.List() {
		texts = append(texts, item.Required().Text())
	}
	return texts
}
