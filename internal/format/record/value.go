// Package record holds the values that maps work on. Numbers keep their digits
// and objects the order of their fields, so what a rule only copies comes out as it went in.
package record

import (
	"time"
	"unsafe"

	"kafka-adapter/internal/format/jsonscan"
)

// The limits on one message or record.
const (
	MaxSize  = 128 << 20
	MaxDepth = jsonscan.MaxDepth
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value.
const (
	Nil Kind = iota
	Bool
	Number
	Text
	List
	Object
	Table
	Time
	Duration
)

// String names the kind as a sentence would.
func (k Kind) String() string {
	return [...]string{
		"nil", "true or false", "a number", "text", "a list", "an object", "a look-up table", "a date", "a duration",
	}[k]
}

// Value is an immutable piece of data. The zero Value is nil.
//
// It is three words, so that it travels in registers and boxing a number or a
// string costs no allocation. That takes unsafe, which stays within this file.
type Value struct {
	ptr  unsafe.Pointer // the first byte, item or field; a table; a time zone
	n    int64          // their count; a coefficient; seconds; nanoseconds
	aux  int32          // marks of text and objects; a number's scale; a date's nanoseconds
	kind Kind
}

// Field is one member of an object.
type Field struct {
	Name  string
	Value Value
}

// Set fills in f. Unlike assigning a Field, it stores straight from registers.
func (f *Field) Set(name string, v Value) { f.Name, f.Value = name, v }

// Marks record where text or an object came from.
const (
	markUntyped  = 1 << iota // text from a format that has no numbers
	markDoubtful             // a cell such as 1.234, in a file that may use a decimal comma
	markBinary               // bytes, which are not counted as characters
	markMessage              // the object around a message's value
	markRow                  // a CSV row
	markXML                  // an XML element
	markLone                 // an XML element with no sibling of its name
	markOrdered              // an XML element whose fields are followed by a hidden one; see Order
	markRepeats              // headers whose fields are followed by a hidden one; see AllFields
	markSegment              // an EDI segment, loop or set
	markComma                // text in which a comma is a decimal mark
	markNoted                // a segment whose fields are followed by a hidden one; see Note
	markLaidOut              // a group of a fixed record
	markVariant              // such a group whose fields are followed by a hidden one; see Declared
)

// NewBool returns true or false.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// NewText returns text, which may hold any bytes.
func NewText(s string) Value {
	return Value{kind: Text, ptr: unsafe.Pointer(unsafe.StringData(s)), n: int64(len(s))}
}

// ViewText returns text that shares data, which must not change from then on.
func ViewText(data []byte) Value { return NewText(jsonscan.View(data)) }

// NewUntyped returns text that may stand for a number. See Untyped.
func NewUntyped(s string) Value { return NewText(s).marked(markUntyped) }

// NewBinary returns text whose length and positions count bytes.
func NewBinary(s string) Value { return NewText(s).marked(markBinary) }

// NewList returns a list that shares items.
func NewList(items []Value) Value {
	return Value{kind: List, ptr: unsafe.Pointer(unsafe.SliceData(items)), n: int64(len(items))}
}

// NewObject returns an object that shares fields, whose names must differ.
func NewObject(fields []Field) Value {
	return Value{kind: Object, ptr: unsafe.Pointer(unsafe.SliceData(fields)), n: int64(len(fields))}
}

// NewRow returns a CSV row. See IsRow.
func NewRow(fields []Field) Value { return NewObject(fields).marked(markRow) }

// NewDoubtful returns a cell whose point may group thousands. See Doubtful.
func NewDoubtful(s string) Value { return NewText(s).marked(markUntyped | markDoubtful) }

// AsElement returns text or an object as an XML element.
func (v Value) AsElement() Value { return v.marked(markXML) }

// NewOrdered returns an XML element that remembers the order of its content. It appends to fields.
func NewOrdered(fields, order []Field) Value {
	return withHidden(fields, order).marked(markXML | markOrdered)
}

// withHidden returns an object with more fields behind its own, which it appends to. The caller marks what they are.
func withHidden(fields, hidden []Field) Value {
	v := NewObject(append(fields, Field{Value: NewObject(hidden)}))
	v.n--
	return v
}

// hidden returns what withHidden put behind v's fields, or nil.
func (v Value) hidden() []Field {
	if v.kind != Object || v.aux&(markVariant|markOrdered|markRepeats|markNoted) == 0 {
		return nil
	}
	return unsafe.Slice((*Field)(v.ptr), v.n+1)[v.n].Value.Fields()
}

// Order returns an XML element's content as the document had it, or nil if its fields say as much.
// An entry is a piece of text, named TextField, or a child's name and the position of the field that holds it.
func (v Value) Order() []Field {
	if !v.HasOrder() {
		return nil
	}
	return v.hidden()
}

// AsLone returns an XML element as the only one of its name. See IsLone.
func (v Value) AsLone() Value { return v.marked(markLone) }

// NewTable returns a look-up table.
func NewTable(entries Entries) Value { return Value{kind: Table, ptr: unsafe.Pointer(&entries)} }

// NewTime returns a date with its time of day and zone.
func NewTime(t time.Time) Value {
	return Value{kind: Time, ptr: unsafe.Pointer(t.Location()), n: t.Unix(), aux: int32(t.Nanosecond())}
}

// NewDuration returns a length of time.
func NewDuration(d time.Duration) Value { return Value{kind: Duration, n: int64(d)} }

// Clone returns a copy that outlasts v's arena.
func (v Value) Clone() Value { return v.clone() }

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.kind == Nil }

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.kind == Bool && v.n != 0 }

// Text returns the content of text, and "" for any other kind.
func (v Value) Text() string {
	if v.kind != Text {
		return ""
	}
	return v.chars()
}

// Items returns the items of a list, which the caller must not change.
func (v Value) Items() []Value {
	if v.kind != List {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.n)
}

// Fields returns the fields of an object, which the caller must not change.
func (v Value) Fields() []Field {
	if v.kind != Object {
		return nil
	}
	return unsafe.Slice((*Field)(v.ptr), v.n)
}

// Entries returns the content of a table, and nil for any other kind.
func (v Value) Entries() Entries {
	if v.kind != Table {
		return nil
	}
	return *(*Entries)(v.ptr)
}

// Time returns a date, and the zero time for any other kind.
func (v Value) Time() time.Time {
	if v.kind != Time {
		return time.Time{}
	}
	return time.Unix(v.n, int64(v.aux)).In((*time.Location)(v.ptr))
}

// Duration returns a duration, and 0 for any other kind.
func (v Value) Duration() time.Duration {
	if v.kind != Duration {
		return 0
	}
	return time.Duration(v.n)
}

// Untyped reports whether v is text from a format that cannot tell text from
// numbers: a CSV cell, XML content, a line, a key or a header.
func (v Value) Untyped() bool { return v.kind == Text && v.aux&markUntyped != 0 }

// Doubtful reports whether v is a cell such as 1.234 in a file whose delimiter
// suggests a decimal comma, so that the point may group thousands.
func (v Value) Doubtful() bool { return v.kind == Text && v.aux&markDoubtful != 0 }

// Binary reports whether v is text whose length and positions count bytes.
func (v Value) Binary() bool { return v.kind == Text && v.aux&markBinary != 0 }

// IsMessage reports whether v was made by Message.
func (v Value) IsMessage() bool { return v.kind == Object && v.aux&markMessage != 0 }

// IsRow reports whether v is a CSV row, whose fields are known in advance.
func (v Value) IsRow() bool { return v.kind == Object && v.aux&markRow != 0 }

// IsElement reports whether v is an XML element.
func (v Value) IsElement() bool { return (v.kind == Object || v.kind == Text) && v.aux&markXML != 0 }

// IsLone reports whether v is an element or a segment that would have been a list had
// the document repeated it.
func (v Value) IsLone() bool { return (v.kind == Object || v.kind == Text) && v.aux&markLone != 0 }

// AsItem returns v as it would be as one of several.
func (v Value) AsItem() Value {
	if v.IsLone() {
		v.aux &^= markLone
	}
	return v
}

// Derive returns s as text that is as untyped, doubtful and binary as v.
func (v Value) Derive(s string) Value {
	if v.kind != Text {
		return NewText(s)
	}
	return NewText(s).marked(v.aux & (markUntyped | markDoubtful | markBinary | markComma))
}

func (v Value) marked(marks int32) Value {
	v.aux |= marks
	return v
}

func (v Value) chars() string { return unsafe.String((*byte)(v.ptr), v.n) }
