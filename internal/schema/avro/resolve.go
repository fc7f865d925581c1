package avro

import (
	"fmt"
	"slices"

	"kafka-adapter/internal/format/record"
)

// Resolve returns a schema, only for decoding, that reads the writer's datums as the
// reader's values, by Avro's rules. What does not fit fails in the datum that holds it.
func Resolve(writer, reader *Schema) *Schema {
	resolved := *resolver{}.resolve(writer, reader)
	resolved.onlyBytes = writer.onlyBytes
	return &resolved
}

// resolver remembers records, which may hold themselves.
type resolver map[[2]*Schema]*Schema

func (known resolver) resolve(w, r *Schema) *Schema {
	switch {
	case w.kind == unionKind:
		s := &Schema{kind: unionKind}
		for _, b := range w.branches {
			s.branches = append(s.branches, branch{schema: known.resolve(b.schema, r)})
		}
		return s
	case r.kind == unionKind:
		at := slices.IndexFunc(r.branches, func(b branch) bool { return b.schema.name == w.name && matches(w, b.schema) })
		if at < 0 {
			at = slices.IndexFunc(r.branches, func(b branch) bool { return matches(w, b.schema) })
		}
		if at < 0 {
			return mismatch("the reader's union has no branch for the writer's %s", w.name)
		}
		b := r.branches[at]
		b.schema = known.resolve(w, b.schema)
		return &Schema{kind: branchKind, branches: []branch{b}}
	case !matches(w, r):
		return mismatch("the writer's %s does not fit the reader's %s", w.describe(), r.describe())
	}
	s := *w
	switch w.kind {
	case recordKind:
		return known.record(w, r)
	case arrayKind, mapKind:
		s.items = known.resolve(w.items, r.items)
	case enumKind:
		s.symbols = slices.Clone(w.symbols)
		for i, symbol := range s.symbols {
			if !slices.Contains(r.symbols, symbol) {
				s.symbols[i] = r.fallback
			}
		}
	case bytesKind, stringKind, fixedKind:
		return r // they are alike on the wire
	default:
		// The number counts in the writer's unit, whatever the reader's is.
		if w.logical.unit == 0 || r.logical.unit == 0 {
			s.logical = r.logical
		}
	}
	return &s
}

func mismatch(format string, args ...any) *Schema {
	return &Schema{kind: mismatchKind, name: fmt.Sprintf(format, args...)}
}

func (s *Schema) describe() string {
	if s.logical.form == decimalForm {
		return fmt.Sprintf("decimal of scale %d", s.logical.scale)
	}
	return s.name
}

func matches(w, r *Schema) bool {
	// A decimal's precision may differ, as when a column is widened: registries allow that, and no value changes.
	sameMeaning := w.logical.form == r.logical.form && w.logical.scale == r.logical.scale
	if w.logical.form != plain && r.logical.form != plain && !sameMeaning {
		return false
	}
	switch w.kind {
	case intKind, longKind, floatKind:
		return r.kind >= w.kind && r.kind <= doubleKind
	case bytesKind, stringKind:
		return r.kind == bytesKind || r.kind == stringKind
	case recordKind, enumKind, fixedKind:
		sameName := func(name string) bool { return shortName(name) == shortName(w.name) }
		return r.kind == w.kind && r.size == w.size && (sameName(r.name) || slices.ContainsFunc(r.aliases, sameName))
	default:
		return r.kind == w.kind
	}
}

func (known resolver) record(w, r *Schema) *Schema {
	if s := known[[2]*Schema{w, r}]; s != nil {
		return s
	}
	s := &Schema{kind: recordKind, name: r.name, names: r.names, fields: slices.Clone(w.fields)}
	known[[2]*Schema{w, r}] = s
	for i := range s.fields {
		s.fields[i].at = -1
	}
	for _, f := range r.fields {
		at := slices.Index(w.names.List, f.name)
		if at < 0 {
			at = slices.IndexFunc(w.names.List, func(name string) bool {
				return slices.Contains(f.aliases, name) && !slices.Contains(r.names.List, name)
			})
		}
		if at >= 0 && s.fields[at].at < 0 {
			s.fields[at] = field{schema: known.resolve(w.fields[at].schema, f.schema), name: f.name, at: f.at}
			continue
		}
		var err error
		if f.datum, err = (&encoder{limit: record.MaxSize}).initial(nil, &f); err != nil {
			f.schema = mismatch("in the writer's schema %v", err)
		}
		s.added = append(s.added, f)
	}
	s.prepareJSON()
	return s
}
