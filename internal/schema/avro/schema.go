// Package avro reads and writes Avro datums by walking their schema, straight to
// and from record values. Start with Parse.
//
// It reads schemas as registries hold them: a name is not checked for its
// characters, nor a default for its type until the default is needed.
package avro

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	recordKind
	enumKind
	fixedKind
	arrayKind
	mapKind
	unionKind
	// The last two arise only from Resolve.
	branchKind   // a reader's union, where the writer had none
	mismatchKind // what the reader cannot take; name says why
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "fixed", "array", "map"}

// Schema is a type, or a part of one.
type Schema struct {
	kind kind
	// name is a named type's full name, and otherwise that of its kind.
	name    string
	aliases []string
	logical logical

	fields   []field
	names    datum.Names
	added    []field // a reader's fields that the writer lacks
	items    *Schema // of an array or a map
	branches []branch
	symbols  []string
	fallback string // an enum's default
	size     int    // of a fixed

	// onlyBytes says that the writer's whole schema is bytes. Confluent's serializers write no length then.
	onlyBytes bool
	// inOrder says that a record shows all the fields that it reads, in that order, and no others.
	inOrder bool
}

type field struct {
	schema  *Schema
	name    string
	prefix  string // see datum.MemberPrefix
	aliases []string
	at      int           // its place in the object, or -1 if the reader drops it
	initial *record.Value // its default
	datum   []byte        // the default, encoded, of an added field
}

// Name returns the full name of a named type, and otherwise that of its kind.
func (s *Schema) Name() string { return s.name }

// Parse reads the last of texts. Those before it define the names that it refers to.
func Parse(texts ...string) (s *Schema, err error) {
	p := parser{named: map[string]*Schema{}}
	for _, text := range texts {
		if s, err = p.parse(text); err != nil {
			return nil, err
		}
	}
	if len(p.undefined) > 0 {
		return nil, fmt.Errorf("the type %s is not defined", record.Excerpt(p.undefined[0]))
	}
	s.onlyBytes = s.kind == bytesKind
	return s, nil
}

// Outline returns the name of the type in text, and the names that it uses without defining them.
func Outline(text string) (name string, undefined []string, err error) {
	p := parser{named: map[string]*Schema{}}
	s, err := p.parse(text)
	if err != nil {
		return "", nil, err
	}
	return s.name, p.undefined, nil
}

type parser struct {
	named     map[string]*Schema
	undefined []string
}

func (p *parser) parse(text string) (*Schema, error) {
	v, err := json.Parse(nil, WithoutComments(text))
	if err != nil {
		return nil, err
	}
	return p.schema(v, "")
}

func attribute(v record.Value, name string) record.Value {
	found, _ := v.Get(name)
	return found
}

func texts(list record.Value) (all []string) {
	for _, item := range list.Items() {
		all = append(all, item.Text())
	}
	return all
}

func (p *parser) schema(v record.Value, namespace string) (*Schema, error) {
	typ := attribute(v, "type")
	switch {
	case v.Kind() == record.Text:
		return p.byName(v.Text(), namespace), nil
	case v.Kind() == record.List:
		return p.union(v.Items(), namespace)
	case typ.IsNil():
		return nil, errors.New(`a type must be a name, a list, or an object with "type"`)
	}
	at := slices.Index(kindNames, typ.Text())
	if typ.Text() == "error" {
		at = int(recordKind)
	}
	if at < 0 {
		return p.schema(typ, namespace)
	}
	s := &Schema{kind: kind(at), name: kindNames[at]}
	var err error
	switch s.kind {
	case arrayKind:
		s.items, err = p.schema(attribute(v, "items"), namespace)
	case mapKind:
		s.items, err = p.schema(attribute(v, "values"), namespace)
	case recordKind, enumKind, fixedKind:
		err = p.define(s, v, namespace)
	default:
	}
	s.logical = logicalOf(s, v)
	return s, err
}

func (p *parser) byName(name, namespace string) *Schema {
	if at := slices.Index(kindNames[:recordKind], name); at >= 0 {
		return &Schema{kind: kind(at), name: name}
	}
	full := fullName(name, namespace)
	for _, candidate := range []string{full, name} {
		if s := p.named[candidate]; s != nil {
			return s
		}
	}
	if !slices.Contains(p.undefined, full) {
		p.undefined = append(p.undefined, full)
	}
	return &Schema{kind: recordKind, name: full}
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (p *parser) define(s *Schema, v record.Value, namespace string) error {
	name := attribute(v, "name").Text()
	if name == "" {
		return fmt.Errorf(`a %s has no "name"`, s.name)
	}
	if own := attribute(v, "namespace"); own.Kind() == record.Text {
		namespace = own.Text()
	}
	s.name, s.aliases = fullName(name, namespace), texts(attribute(v, "aliases"))
	p.named[s.name] = s
	switch s.kind {
	case enumKind:
		s.symbols, s.fallback = texts(attribute(v, "symbols")), attribute(v, "default").Text()
	case fixedKind:
		size, err := datum.Int(attribute(v, "size"), 32, true)
		if err != nil || size < 0 || size > record.MaxSize {
			return fmt.Errorf(`%s needs a "size" in bytes`, s.name)
		}
		s.size = int(size)
	default:
		return p.fields(s, attribute(v, "fields"), strings.TrimSuffix(strings.TrimSuffix(s.name, shortName(s.name)), "."))
	}
	return nil
}

func (p *parser) fields(s *Schema, list record.Value, namespace string) (err error) {
	if list.Kind() != record.List {
		return fmt.Errorf(`%s needs a list of "fields"`, s.name)
	}
	for at, v := range list.Items() {
		f := field{name: attribute(v, "name").Text(), aliases: texts(attribute(v, "aliases")), at: at}
		if f.name == "" || !s.names.Add(f.name) {
			return fmt.Errorf(`field %d of %s needs a "name" of its own`, at+1, s.name)
		}
		if f.schema, err = p.schema(attribute(v, "type"), namespace); err != nil {
			return datum.InField(f.name, err)
		}
		if initial, given := v.Get("default"); given {
			f.initial = &initial
		}
		s.fields = append(s.fields, f)
	}
	s.prepareJSON()
	return nil
}

func (p *parser) union(list []record.Value, namespace string) (*Schema, error) {
	s := &Schema{kind: unionKind, name: "union"}
	for _, v := range list {
		member, err := p.schema(v, namespace)
		if err != nil {
			return nil, err
		}
		if member.kind == unionKind {
			return nil, errors.New("a union cannot hold a union")
		}
		s.branches = append(s.branches, branch{schema: member, name: member.name})
	}
	markAmbiguous(s.branches)
	return s, nil
}
