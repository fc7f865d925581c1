package edi

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// A cell is one element of a segment, or one component of it. Both count from 1.
type cell struct {
	name                string
	position, component int
	// value is a list for an element that repeats.
	value record.Value
	// kept says that it is written even if it is empty: an X12 composite was read with it.
	kept bool
}

func (c cell) isFilled() bool {
	for i := range c.repeats() {
		if v := c.repeat(i); !v.IsNil() && (v.Kind() != record.Text || v.Text() != "") {
			return true
		}
	}
	return c.kept
}

func (c cell) repeats() int {
	if c.value.Kind() == record.List {
		return len(c.value.Items())
	}
	return 1
}

// repeat returns nil past the last.
func (c cell) repeat(i int) record.Value {
	switch {
	case i >= c.repeats():
		return record.Value{}
	case c.value.Kind() == record.List:
		return c.value.Items()[i]
	}
	return c.value
}

// cells are those of one segment, in the order of their places.
type cells []cell

func comparePlaces(a, b cell) int { return cmp.Or(a.position-b.position, a.component-b.component) }

// collect appends the cells of a segment, and passes over the members of its loop.
func (w *setWriter) collect(dst cells, tag string, v record.Value) cells {
	if v.Kind() != record.Object {
		w.fail("name its elements, as in "+tag+": {"+tag+"01: ...}", "%s is %s, and a segment is an object", tag, v.Kind())
	}
	for _, field := range v.Fields() {
		if namesSegment(field.Name) {
			continue
		}
		position, component, ok := placeOf(tag, field.Name)
		if !ok {
			w.fail("its elements are "+tag+"01, "+tag+"02 and so on, and "+tag+"01_2 is a component", "%s is not an element of %s", record.Excerpt(field.Name), tag)
			return dst
		}
		kept := w.dialect == x12 && v.IsSegment() && component > 1 && field.Value.IsNil()
		dst = append(dst, cell{field.Name, position, component, field.Value, kept})
	}
	slices.SortFunc(dst, comparePlaces)
	for i := 1; i < len(dst); i++ {
		if comparePlaces(dst[i-1], dst[i]) == 0 {
			w.fail("give only one of them", "%s and %s are the same element", dst[i-1].name, dst[i].name)
		}
	}
	return dst
}

// placeOf reads a name such as DTM01_2. A plain element is its own first component.
func placeOf(tag, name string) (position, component int, ok bool) {
	place, tagged := strings.CutPrefix(name, tag)
	first, second, composite := strings.Cut(place, "_")
	if !composite {
		second = "1"
	}
	p, positionErr := strconv.ParseUint(first, 10, 16)
	c, componentErr := strconv.ParseUint(second, 10, 16)
	spelled := len(first) == 2 || len(first) == 3 && first[0] != '0'
	return int(p), int(c), tagged && spelled && len(second) <= 3 && positionErr == nil && componentErr == nil && p > 0 && c > 0
}

// binaryPositions has the element that holds counted bytes, for the X12 segments with one. The count precedes it.
var binaryPositions = map[string]int{"BIN": 2, "BDS": 3}

// segment adds one segment to the content.
func (w *setWriter) segment(tag string, own cells) {
	start := len(w.content)
	if position := binaryPositions[tag]; position > 0 && w.dialect == x12 {
		w.startBinary(tag, own, position)
		start = len(w.content)
	} else {
		w.content = w.appendSegment(w.content, tag, own)
	}
	w.content = w.encode(append(w.content, w.ending()...), start)
	w.segments++
	if len(w.content) > record.MaxSize {
		w.err = cmp.Or(w.err, record.ErrOutputTooLarge)
	}
}

// startBinary writes a segment of counted bytes up to its terminator. They may hold delimiters, and keep their encoding.
func (w *setWriter) startBinary(tag string, own cells, position int) {
	at := len(own) - 1
	if at < 0 || own[at].position != position || own[at].component != 1 || own[at].value.Kind() != record.Text {
		w.fail("give it text or bytes there, and nothing after", "%s must end with its data in %s", tag, elementName(tag, position, 0))
		return
	}
	data, start := own[at].value.Text(), len(w.content)
	own = own[:at]
	if given, _ := strconv.Atoi(own.text(position-1, 1)); given != len(data) || given == 0 {
		own.set(position-1, 1, strconv.Itoa(len(data)))
	}
	w.content = append(w.appendSegment(w.content, tag, own), w.marks.Element...)
	w.content = append(w.encode(w.content, start), data...)
}

// ending returns what follows each segment.
func (w *setWriter) ending() string { return w.marks.Terminator + w.marks.LineEnd }

// encode puts what follows start into the card's encoding.
func (w *setWriter) encode(data []byte, start int) []byte {
	if !w.encoding.Converts() {
		return data
	}
	encoded, err := w.encoding.Finish(data, start, false)
	w.err = cmp.Or(w.err, err)
	return encoded
}

// appendSegment appends a segment without its ending, and without the empty elements at its end.
func (w *setWriter) appendSegment(dst []byte, tag string, own cells) []byte {
	dst = append(dst, tag...)
	end, position := len(dst), 0
	for len(own) > 0 {
		var element cells
		element, own = own.cut()
		for ; position < element[0].position; position++ {
			dst = append(dst, w.marks.Element...)
		}
		start := len(dst)
		dst = w.appendElement(dst, element)
		if len(dst) > start {
			end = len(dst)
		}
	}
	return dst[:end]
}

// cut returns the cells of the first element, and the rest.
func (c cells) cut() (first, rest cells) {
	n := 1
	for n < len(c) && c[n].position == c[0].position {
		n++
	}
	return c[:n], c[n:]
}

func (w *setWriter) appendElement(dst []byte, element cells) []byte {
	repeats := w.countRepeats(element)
	end := len(dst)
	for i := range repeats {
		if i > 0 {
			dst = append(dst, w.marks.Repeat...)
		}
		filled, component := len(dst), 1
		for _, c := range element {
			for ; component < c.component; component++ {
				dst = append(dst, w.marks.Component...)
			}
			start := len(dst)
			dst = w.appendValue(dst, c.name, c.repeat(i))
			if len(dst) > start || c.kept {
				filled, end = len(dst), len(dst)
			}
		}
		dst = dst[:filled]
	}
	return dst[:end]
}

func (w *setWriter) countRepeats(element cells) int {
	most := slices.MaxFunc(element, func(a, b cell) int { return a.repeats() - b.repeats() })
	if most.repeats() <= 1 {
		return 1
	}
	if w.marks.Repeat == "" {
		w.fail("elements repeat from X12's version 00402 and from EDIFACT's syntax version 4; to repeat a segment, give a list of segments",
			"%s is a list, and this interchange has no separator for repeats", most.name)
	}
	for _, c := range element {
		if c.value.Kind() != record.List && !c.value.IsNil() {
			w.fail("give each component a list, with an item for each repeat", "%s is a list, and %s is not", most.name, c.name)
		}
	}
	return most.repeats()
}

func (w *setWriter) appendValue(dst []byte, name string, v record.Value) []byte {
	switch v.Kind() {
	case record.Nil:
		return dst
	case record.Text:
		return w.appendData(dst, name, w.textOf(v))
	case record.Number:
		digits := string(record.AppendNumber(nil, v))
		if exact, ok := v.Decimal(); ok && strings.ContainsAny(digits, "eE") {
			digits = exact.String()
		}
		return w.appendData(dst, name, strings.Replace(digits, ".", cmp.Or(w.marks.Decimal, "."), 1))
	case record.Time:
		w.fail(`say how it is written, as in .Format("yyyyMMdd")`, "%s is a date", name)
	default:
		w.fail("an element is text or a number; "+name+"_1 and "+name+"_2 would be its components", "%s is %s", name, v.Kind())
	}
	return dst
}

// textOf gives a number that was read with a decimal comma the mark of an interchange that is not a copy.
func (w *setWriter) textOf(v record.Value) string {
	if w.copied && w.chosen.Decimal == "" || !v.DecimalComma() {
		return v.Text()
	}
	if _, isNumber := v.ParseNumber(); !isNumber {
		return v.Text()
	}
	return strings.Replace(v.Text(), ",", cmp.Or(w.marks.Decimal, "."), 1)
}

// appendData appends users' text so that it stays text.
func (w *setWriter) appendData(dst []byte, name, data string) []byte {
	plain := true
	for _, c := range []byte(data) {
		plain = plain && c < utf8.RuneSelf && !w.special[c]
	}
	if plain {
		return append(dst, data...)
	}
	if !utf8.ValidString(data) {
		w.err = cmp.Or(w.err, text.NotText(name))
	}
	for _, r := range data {
		char := w.spellRune(name, r)
		switch delimits := w.delimits(char); {
		case r == '\n' || r == '\r':
			w.fail("readers drop those, so replace it in the rule", "%s has a line end: %s", name, record.Excerpt(data))
		case delimits && w.marks.Release == "":
			w.fail("replace it in the rule, or choose another under delimiters", "%s has the delimiter %q: %s", name, r, record.Excerpt(data))
		case delimits:
			dst = append(dst, w.marks.Release...)
		}
		dst = append(dst, char...)
	}
	return dst
}

// spellRune returns a character in the interchange's character set.
func (w *setWriter) spellRune(name string, r rune) []byte {
	switch {
	case r < utf8.RuneSelf || w.encoding.Charset != nil:
	case w.charset != nil:
		if c, ok := w.charset.EncodeRune(r); ok {
			return []byte{c}
		}
		fallthrough
	case !w.copied && (w.syntax == "UNOA" || w.syntax == "UNOB"):
		w.fail("replace it in the rule, or choose another character set in UNB01_1, such as UNOY", "%s has %q, which %s lacks", name, r, w.syntax)
	}
	return utf8.AppendRune(nil, r)
}

// delimits reports whether a reader would find a delimiter in a character.
func (w *setWriter) delimits(char []byte) bool {
	return slices.ContainsFunc(w.marks.reserved(), func(mark string) bool { return mark != "" && bytes.Contains(char, []byte(mark)) })
}
