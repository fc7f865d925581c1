package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

type branch struct {
	schema *Schema
	// name is empty where a reader has no union in this place.
	name string
	// ambiguous says that the value alone would not tell the branch, and
	// ambiguousAsText that this holds only for NaN and the infinities.
	ambiguous, ambiguousAsText bool
}

// shape is the kind of JSON value that a type gives.
func (s *Schema) shape() record.Kind {
	switch {
	case s.kind == nullKind:
		return record.Nil
	case s.kind == booleanKind:
		return record.Bool
	case s.logical.form == decimalForm, s.logical.form == bigDecimalForm, s.kind <= doubleKind && s.logical.unit == 0:
		return record.Number
	case s.kind == arrayKind:
		return record.List
	case s.kind == recordKind, s.kind == mapKind, s.logical.form == durationForm:
		return record.Object
	}
	return record.Text
}

func markAmbiguous(branches []branch) {
	count, wrappers := map[record.Kind]int{}, false
	for _, b := range branches {
		count[b.schema.shape()]++
	}
	for i := range branches {
		b := &branches[i]
		b.ambiguous = count[b.schema.shape()] > 1
		b.ambiguousAsText = (b.schema.kind == floatKind || b.schema.kind == doubleKind) && count[record.Text] > 0
		wrappers = wrappers || b.ambiguous || b.ambiguousAsText
	}
	for i := range branches {
		if b := &branches[i]; wrappers && b.schema.shape() == record.Object {
			b.ambiguous = true // or it might pass for another branch's wrapper
		}
	}
}

func (d *decoder) branch(b *branch) (record.Value, error) {
	v, err := d.value(b.schema)
	wrapped := b.ambiguous || b.ambiguousAsText && v.Kind() == record.Text || d.style.Strict
	if err != nil || !wrapped || b.name == "" || v.IsNil() {
		return v, err
	}
	wrapper := d.arena.Fields(1)
	wrapper[0].Set(b.name, v)
	return record.NewObject(wrapper), d.budget.Spend(1, record.FieldSize)
}

// mostMisses bounds the search through unions that are nested in each other.
const mostMisses = 100_000

var errManyMisses = errors.New(`too many branches of unions were tried; name each, as in {"shop.Refund": {...}}`)

// union writes v in the branch that it names, or else in the first that takes all of it.
// If each that takes it would round a number, the one that rounds least is chosen.
func (e *encoder) union(dst []byte, s *Schema, v record.Value) ([]byte, error) {
	named, inner := s.wrapperBranch(v)
	if named >= 0 && !e.defaults && (e.strict || s.branches[named].ambiguous) {
		return e.branch(dst, s, named, inner)
	}
	var likeliest error
	for _, sameShape := range [...]bool{true, false} {
		var nearest []byte
		var least loss
		for i := range s.branches {
			b := s.branches[i].schema
			if b.suits(v) != sameShape || b.kind == nullKind && !v.IsNil() {
				continue
			}
			out, lost, err := e.try(dst, s, i, v)
			switch {
			case err == nil && lost == exact:
				return out, nil
			case err == nil && (nearest == nil || lost < least):
				nearest, least = slices.Clone(out[len(dst):]), lost
			case sameShape || len(s.branches) <= 2:
				likeliest = cmp.Or(likeliest, err)
			}
			if b.nests() && (err != nil || s.branches[i].ambiguous) {
				e.misses++
			}
			if e.misses > mostMisses {
				return nil, errManyMisses
			}
		}
		if nearest != nil {
			e.loss = max(e.loss, least)
			return append(dst, nearest...), nil
		}
	}
	switch {
	case named >= 0:
		return e.branch(dst, s, named, inner)
	case v.Untyped() && v.Text() == "": // an empty cell
		return e.union(dst, s, record.Value{})
	case likeliest != nil:
		return nil, likeliest
	}
	var names []string
	for _, b := range s.branches {
		names = append(names, b.name)
	}
	return nil, datum.Mismatch(v, "one of "+strings.Join(names, ", "))
}

// try is branch, and also says what the value loses there, if another branch might do better.
func (e *encoder) try(dst []byte, s *Schema, at int, v record.Value) ([]byte, loss, error) {
	comparing, before := e.comparing, e.loss
	e.comparing = (comparing || s.branches[at].ambiguous) && !e.defaults
	e.loss = exact
	out, err := e.branch(dst, s, at, v)
	lost := e.loss
	e.comparing, e.loss = comparing, before
	if lost == narrowed && s.branches[at].schema.nests() {
		lost = exact // No digit is lost, so this is no reason to choose another record.
	}
	return out, lost, err
}

func (s *Schema) nests() bool {
	return s.kind == recordKind || s.kind == arrayKind || s.kind == mapKind
}

func (s *Schema) suits(v record.Value) bool {
	if v.Kind() == record.Time {
		return s.logical.unit != 0
	}
	return s.shape() == v.Kind()
}

// wrapperBranch returns the branch that an object of one field names, or -1.
func (s *Schema) wrapperBranch(v record.Value) (int, record.Value) {
	at, fields := -1, v.Fields()
	if len(fields) != 1 {
		return at, v
	}
	for i, b := range s.branches {
		if b.name == fields[0].Name || at < 0 && shortName(b.name) == fields[0].Name {
			at = i
		}
	}
	return at, fields[0].Value
}

func (e *encoder) branch(dst []byte, s *Schema, at int, v record.Value) ([]byte, error) {
	return e.value(binary.AppendVarint(dst, int64(at)), s.branches[at].schema, v)
}
