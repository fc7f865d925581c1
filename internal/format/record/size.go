package record

import "strings"

// The memory that an item of a list and a field of an object take, in bytes.
const (
	ItemSize  = 24
	FieldSize = 40
)

// MaxNesting bounds recursion over a computed value, which may be deeper than any that is read or written.
const MaxNesting = 100_000

// Size returns the bytes that v points to itself, without what its items and fields point to.
func (v Value) Size() int {
	switch {
	case v.kind == List:
		return int(v.n) * ItemSize
	case v.kind == Object:
		return int(v.n) * FieldSize
	case v.hasChars():
		return int(v.n)
	default:
		return 0
	}
}

func (v Value) hasChars() bool { return v.kind == Text || v.kind == Number && v.ptr != nil }

// Detach returns a copy of v that keeps no other memory alive, as a slice of a long text would,
// and the copy's size. If that would be over most, it makes none. Look-up tables stay shared.
func (v Value) Detach(most int) (detached Value, size int, ok bool) {
	left := v.deduct(most, 0)
	if left < 0 {
		return v, 0, false
	}
	return v.clone(), most - left, true
}

// deduct takes the size of all of v from left, and stops once that is negative.
func (v Value) deduct(left, depth int) int {
	if depth > MaxNesting {
		return -1
	}
	left -= v.Size()
	for items := v.Items(); len(items) > 0 && left >= 0; items = items[1:] {
		left = items[0].deduct(left, depth+1)
	}
	for fields := v.Fields(); len(fields) > 0 && left >= 0; fields = fields[1:] {
		left = fields[0].Value.deduct(left-len(fields[0].Name), depth+1)
	}
	if hidden := v.hidden(); hidden != nil && left >= 0 {
		left = NewObject(hidden).deduct(left, depth+1)
	}
	return left
}

func (v Value) clone() Value {
	switch {
	case v.kind == List:
		items := make([]Value, v.n)
		for i, item := range v.Items() {
			items[i] = item.clone()
		}
		v.ptr = NewList(items).ptr
	case v.kind == Object:
		fields := make([]Field, v.n)
		for i, field := range v.Fields() {
			fields[i].Set(strings.Clone(field.Name), field.Value.clone())
		}
		if hidden := v.hidden(); hidden != nil {
			fields = withHidden(fields, NewObject(hidden).clone().Fields()).Fields()
		}
		v.ptr = NewObject(fields).ptr
	case v.hasChars():
		v.ptr = NewText(strings.Clone(v.chars())).ptr
	}
	return v
}
