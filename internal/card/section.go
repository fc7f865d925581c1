package card

import (
	"fmt"
	"maps"
	"slices"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
)

// Section is a top-level key of a map whose entries have names, such as databases. An imported file may have it too.
type Section struct {
	Key string
	// Noun is what one entry is called.
	Noun string
	// Keys are those that an entry may have.
	Keys []string
	// Check records the mistakes that show in an entry's text. It expands no resource, since the map may not use the entry.
	Check func(yamlfile.Fields)
}

// Definition is one entry of a Section.
type Definition struct {
	Name   string
	Value  yamlfile.Value
	Fields yamlfile.Fields
	// Dir is the folder of the file that holds it, which its paths start from.
	Dir      string
	Imported bool
}

// Definitions holds the entries of each Section by name.
type Definitions map[*Section]map[string]Definition

// Add checks an entry and keeps it. The map's own come first, and replace imported ones.
// Between two imported files nothing says which should win, so that is a mistake.
func (d Definitions) Add(s *Section, entry Definition) {
	entry.Fields = entry.Value.Required().Fields(s.Keys...)
	s.Check(entry.Fields)
	if d[s] == nil {
		d[s] = map[string]Definition{}
	}
	earlier, defined := d[s][entry.Name]
	switch {
	case !defined:
		d[s][entry.Name] = entry
	case earlier.Imported:
		err := fmt.Errorf("the %s %s is also defined at %s", s.Noun, entry.Name, earlier.Value.Place())
		entry.Value.Check(fault.Hint(err, "remove one of them, or define it in the map itself"))
	}
}

// Find returns the entry of a name, or an error that suggests the nearest.
func (d Definitions) Find(s *Section, name string) (Definition, error) {
	entry, defined := d[s][name]
	if !defined {
		err := fmt.Errorf("there is no %s %q", s.Noun, name)
		return entry, suggest.Hint(err, name, slices.Sorted(maps.Keys(d[s])), "define it under "+s.Key+": at the top of the map")
	}
	return entry, nil
}
