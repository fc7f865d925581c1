package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafka-adapter/internal/fault"
)

// Entry is one key of a mapping with its value.
type Entry struct {
	Key   string
	Value Value
	key   Value
}

// Entries returns a mapping whose keys are the user's own, in the file's
// order. It follows merge keys (<<) and refuses a repeated key.
func (v Value) Entries() []Entry {
	if !v.Present() {
		return nil
	}
	if !v.IsMapping() {
		v.Check(fault.Hint(fmt.Errorf("%s must hold keys and values, not %s", v.name, v.describe()),
			`write "key: value", with a space after the colon`))
		return nil
	}
	var entries, merged []Entry
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.child("a key of "+v.name, pair[0])
		if pair[0].Kind == yaml.ScalarNode && pair[0].ShortTag() == "!!merge" {
			for _, source := range v.child("<<", pair[1]).List() {
				merged = append(merged, source.Entries()...)
			}
			continue
		}
		name := key.Text()
		if line, repeated := lines[name]; repeated {
			key.Fail("%q is already given on line %d", name, line)
		}
		lines[name] = pair[0].Line
		entries = append(entries, Entry{Key: name, Value: v.child(name, pair[1]), key: key})
	}
	for _, entry := range merged {
		if _, given := lines[entry.Key]; !given {
			lines[entry.Key] = entry.key.at.Line
			entries = append(entries, entry)
		}
	}
	return entries
}

// Fields is a mapping with a fixed set of keys.
type Fields struct {
	Value
	known  []string
	values map[string]Value
}

// Fields returns a mapping that may hold only the known keys. Keys match in
// any letter case, and with - for _.
func (v Value) Fields(known ...string) Fields {
	fields := Fields{Value: v, known: known, values: map[string]Value{}}
	for _, entry := range v.Entries() {
		name := strings.ReplaceAll(strings.ToLower(entry.Key), "-", "_")
		if !slices.Contains(known, name) {
			entry.key.Check(withChoices(fmt.Errorf("unknown key %q", firstWord(entry.Key)), name, known))
		} else if earlier, repeated := fields.values[name]; repeated {
			entry.key.Fail("%q is already given on line %d", name, earlier.at.Line)
		}
		fields.values[name] = entry.Value
	}
	return fields
}

// Get returns the value of a known key.
func (f Fields) Get(key string) Value {
	if !slices.Contains(f.known, key) {
		panic("yamlfile: " + key + " was not passed to Fields")
	}
	if value, given := f.values[key]; given {
		return value
	}
	return Value{file: f.file, at: f.at, name: key}
}

// firstWord keeps a command string that YAML took for a key, and any password
// in it, out of the error.
func firstWord(text string) string {
	if word, _, more := strings.Cut(text, " "); more {
		return word + " ..."
	}
	return text
}
