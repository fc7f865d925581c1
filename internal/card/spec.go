package card

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/rules"
)

// Source is what all cards of one map file share.
type Source struct {
	// Path is "" for a map that has no file.
	Path, Dir string
	Resources commands.Expander
	// Definitions holds the entries of the kinds' sections.
	Definitions Definitions
	// Rules says that rules build the outputs, and no program or function.
	Rules bool
	// ReadOnly says that the map is loaded for a dry run.
	ReadOnly bool
	Warnings []string
}

// Warn keeps warnings about a part of the map for when it is opened.
func (s *Source) Warn(about fmt.Stringer, texts ...string) {
	for _, text := range texts {
		s.Warnings = append(s.Warnings, about.String()+": "+text)
	}
}

// InDir returns a path of the map file as seen from here.
func (s *Source) InDir(path string) string {
	if s.Dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// Side is "input" or "output".
type Side string

// The sides.
const (
	Input  Side = "input"
	Output Side = "output"
)

// Spec is an input or an output as its user wrote it.
type Spec struct {
	*Source
	Side   Side
	Number int
	Name   string
	// Fields is the card in the map file, and Override what the command line says of it.
	Fields   yamlfile.Fields
	Override overrides.Card
	// Kind is the one that has taken it. It is set by the time that the others' Foreign is called.
	Kind *Kind

	Format *format.Format
	Codec  format.Codec
	// Control, unless it is nil, gives the control numbers of a format.Numbered output.
	Control *rules.Rule
	// Stream is the shape in which a program reads or writes it.
	Stream header.Format
}

// IsIntegral reports whether an input has fetch: integral, which makes all of it one burst.
func (s *Spec) IsIntegral() bool {
	return s.Fields.Get("fetch").Choice("burst", "integral") == "integral"
}

func (s *Spec) String() string {
	if s.Number == 0 && s.Name != "" { // it stands outside the lists of cards, as audit does
		return s.Name
	}
	if s.Name == "" {
		return fmt.Sprintf("%s %d", s.Side, s.Number)
	}
	return fmt.Sprintf("%s %d (%s)", s.Side, s.Number, s.Name)
}

// Variable returns the name that rules know the card by.
func (s *Spec) Variable() string {
	return cmp.Or(s.Name, strings.TrimSuffix(string(s.Side), "put")+strconv.Itoa(s.Number))
}

// Overridden reports whether an override has replaced the card's own place.
func (s *Spec) Overridden() bool { return s.Override.Alias != "" && !s.Override.Keep }

// Blame puts the card's place and name before err. Nil stays nil.
func (s *Spec) Blame(err error) error {
	if err == nil || s.Path == "" {
		return About(s, err)
	}
	return fmt.Errorf("%s: %s: %w", s.Fields.Place(), s, err)
}

// Refuse fails on keys that would have no effect.
func Refuse(f yamlfile.Fields, why string, keys ...string) {
	for _, key := range keys {
		if value := f.Get(key); value.Present() {
			value.Fail("%s %s", key, why)
		}
	}
}

// CallSpec is a GET, a PUT, a DBLOOKUP or a DBQUERY as it stands in a rule.
type CallSpec struct {
	*Source
	rules.Call
	// Deck holds the inputs and the outputs.
	Deck *Deck
}

func (c *CallSpec) String() string {
	switch {
	case c.Query != nil:
		return c.Query.Function
	case c.Put:
		return "PUT"
	}
	return "GET"
}

// Computed reports whether a message has a say in where the call goes.
func (c *CallSpec) Computed() bool { return len(c.Literals) > 1 }

// About names the part of a map that err concerns. Nil stays nil.
func About(part fmt.Stringer, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", part, err)
}
