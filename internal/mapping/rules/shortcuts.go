package rules

import (
	"slices"
	"unicode/utf8"

	"kafka-adapter/internal/format/record"
)

// shortcuts keep a loop from going through the whole of a large value at each step, to slice it,
// look into it or add to it. They know a value by its address, so they last for one evaluation.
type shortcuts struct {
	texts        recent[characters]
	objects      recent[fieldIndex]
	growingTexts recent[[]byte]
	growingLists recent[[]value]
	used         bool
}

// Smaller values, and those that are seldom used, are quicker without a shortcut.
const (
	longText   = 512 // bytes
	longList   = 64
	wideObject = 128
	oftenUsed  = 64
)

func (s *shortcuts) forget() {
	if s.used {
		*s = shortcuts{}
	}
}

// recent holds a note on each of the values that were last used, the latest first.
type recent[T any] [8]struct {
	key  value
	note T
}

// recall moves key to the front, with its note or a zero one.
func recall[T any](s *shortcuts, r *recent[T], key value) (note *T, known bool) {
	s.used = true
	i := 0
	for i < len(r)-1 && r[i].key != key {
		i++
	}
	entry := r[i]
	copy(r[1:], r[:i])
	known = entry.key == key
	if !known {
		var zero T
		entry.key, entry.note = key, zero
	}
	r[0] = entry
	return &r[0].note, known
}

// characters locates the characters of a text.
type characters struct {
	count   int
	walks   int
	offsets []int // of every stride-th character
}

const stride = 64

func (s *shortcuts) characters(text string) *characters {
	chars, known := recall(s, &s.texts, record.NewText(text))
	if !known {
		chars.count = utf8.RuneCountInString(text)
	}
	return chars
}

// length is lengthOf all of a text.
func (s *shortcuts) length(whole value) int {
	text := whole.Text()
	if len(text) < longText || whole.Binary() {
		return lengthOf(whole, text)
	}
	return s.characters(text).count
}

// substring cuts a text that has length characters.
func (s *shortcuts) substring(whole value, length, from, to int) string {
	text := whole.Text()
	var part string
	switch {
	case length == len(text):
		part = text[from:to]
	case len(text) < longText:
		return text[byteOffset(text, from):byteOffset(text, to)]
	default:
		chars := s.characters(text)
		part = text[chars.offset(text, from):chars.offset(text, to)]
	}
	if len(part) >= longText && !whole.Binary() {
		chars, _ := recall(s, &s.texts, record.NewText(part))
		chars.count = to - from
	}
	return part
}

func (c *characters) offset(text string, position int) int {
	if position == c.count {
		return len(text)
	}
	c.walks++
	if c.walks < oftenUsed {
		return byteOffset(text, position)
	}
	if c.offsets == nil {
		passed := 0
		for offset := range text {
			if passed%stride == 0 {
				c.offsets = append(c.offsets, offset)
			}
			passed++
		}
	}
	start := c.offsets[position/stride]
	return start + byteOffset(text[start:], position%stride)
}

type fieldIndex struct {
	record.Index
	searches int
}

// find is object.Find.
func (s *shortcuts) find(object value, name string) (found value, matches int) {
	if len(object.Fields()) < wideObject {
		return object.Find(name)
	}
	index, known := recall(s, &s.objects, object)
	if !known {
		index.Fields = object.Fields()
	}
	index.searches++
	if index.searches < oftenUsed {
		return object.Find(name)
	}
	return index.Find(object, name)
}

// Values never change, yet appendText, appendItems and setFields add to one in place. They write only into the
// spare room behind a result of their own, and only if nothing has been added to that result yet.

// appendText returns first followed by second.
func (s *State) appendText(first, second string) (string, error) {
	buffer, _ := recall(&s.shortcuts, &s.growingTexts, record.NewText(first))
	if err := reserve(s, buffer, len(first)+len(second), 1); err != nil {
		return "", err
	}
	if len(*buffer) == 0 {
		*buffer = append(*buffer, first...)
	}
	*buffer = append(*buffer, second...)
	s.growingTexts[0].key = record.ViewText(*buffer)
	return s.growingTexts[0].key.Text(), nil
}

// appendItems returns the items of first followed by those of second.
func (s *State) appendItems(first, second []value) ([]value, error) {
	buffer, _ := recall(&s.shortcuts, &s.growingLists, record.NewList(first))
	if err := reserve(s, buffer, len(first)+len(second), record.ItemSize); err != nil {
		return nil, err
	}
	if len(*buffer) == 0 {
		*buffer = append(*buffer, first...)
	}
	*buffer = append(*buffer, second...)
	s.growingLists[0].key = record.NewList(*buffer)
	return *buffer, nil
}

// reserve replaces a buffer that cannot take length elements with an empty one that can.
// One that has been outgrown is likely to grow again, and gets room to spare.
func reserve[T any](s *State, buffer *[]T, length, elementSize int) error {
	if length <= cap(*buffer) {
		return nil
	}
	length = max(length, cap(*buffer)+cap(*buffer)/2)
	if err := s.charge(length * elementSize); err != nil {
		return err
	}
	*buffer = make([]T, 0, length)
	return nil
}

// setFields returns first with the given fields set. To change a field that first has, it makes a copy.
func (s *State) setFields(first, fields []record.Field) ([]record.Field, error) {
	object, known := recall(&s.shortcuts, &s.objects, record.NewObject(first))
	if !known {
		object.Fields = slices.Clip(first)
	}
	before, copied := cap(object.Fields), false
	for _, field := range fields {
		i, existed := object.Slot(field.Name)
		if existed && !copied {
			object.Fields, copied = slices.Clone(object.Fields), true
		}
		object.Fields[i].Value = field.Value
	}
	s.objects[0].key = record.NewObject(object.Fields)
	if !copied && cap(object.Fields) == before {
		return object.Fields, nil
	}
	return object.Fields, s.charge(cap(object.Fields) * record.FieldSize)
}
