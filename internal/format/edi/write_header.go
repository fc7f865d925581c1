package edi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/record"
)

// isaWidths has the width of each element of an ISA, by its position.
var isaWidths = [...]int{1: 2, 10, 2, 10, 2, 15, 2, 15, 6, 4, 1, 5, 9, 1, 1, 1}

// maxReference is the most characters in an EDIFACT control reference.
const maxReference = 14

// text returns what a header's cell holds, or "".
func (c cells) text(position, component int) string {
	i, found := slices.BinarySearchFunc(c, cell{position: position, component: component}, comparePlaces)
	if !found {
		return ""
	}
	spelled, _ := record.AppendText(nil, c[i].repeat(0)) // writing the cell says what is wrong with it
	return string(spelled)
}

func (c *cells) set(position, component int, data string) {
	own := cell{name: "the header", position: position, component: component, value: record.NewText(data)}
	if i, found := slices.BinarySearchFunc(*c, own, comparePlaces); found {
		(*c)[i].value = own.value
	} else {
		*c = slices.Insert(*c, i, own)
	}
}

// fill sets a cell that the rule has left empty.
func (c *cells) fill(position, component int, data string) {
	i, found := slices.BinarySearchFunc(*c, cell{position: position, component: component}, comparePlaces)
	if !found || !(*c)[i].isFilled() {
		c.set(position, component, data)
	}
}

// headerCells returns none for nil.
func (w *setWriter) headerCells(tag string, v record.Value) cells {
	if v.IsNil() {
		return nil
	}
	for _, field := range v.Fields() {
		if namesSegment(field.Name) {
			w.fail("put it beside "+tag, "%s cannot stand inside %s", record.Excerpt(field.Name), tag)
		}
	}
	return w.collect(nil, tag, v)
}

func (w *setWriter) require(tag string, own cells, names ...string) {
	for _, name := range names {
		position, component, _ := placeOf(tag, name)
		if strings.TrimSpace(own.text(position, component)) == "" {
			w.fail("the rule must give "+tag+" with "+strings.Join(names, ", "), "%s is missing", name)
		}
	}
}

// elements returns a header's tag and then its elements as they are written, at least up to a position.
func (w *setWriter) elements(tag string, own cells, least int) []string {
	written := []string{tag}
	for len(own) > 0 {
		var element cells
		element, own = own.cut()
		if data := w.appendElement(nil, element); len(data) > 0 {
			written = append(written, make([]string, element[0].position-len(written))...)
			written = append(written, string(data))
		}
	}
	return append(written, make([]string, max(least+1-len(written), 0))...)
}

// opener cuts a header's elements at the control number. The dates are at the given positions.
func (w *setWriter) opener(of level, elements []string, dates ...int) opener {
	separator := w.marks.Element
	o := opener{Before: strings.Join(elements[:of.control], separator) + separator, Number: elements[of.control]}
	elements[of.control] = ""
	o.After = strings.Join(elements[of.control:], separator) + w.ending()
	for _, position := range dates {
		elements[position] = ""
	}
	o.Identity = strings.Join(elements, separator)
	return o
}

// heading also settles the delimiters and the character set, so it comes before all else is written.
func (w *setWriter) heading(p parts) heading {
	own := w.headerCells(w.dialect.interchange.header, p.interchange)
	var h heading
	if w.dialect == x12 {
		h = w.isa(own, p)
	} else {
		h = w.unb(own, p)
	}
	h.Separator, h.Ending = w.marks.Element, w.ending()
	h.Identity += w.marks.note()
	given := h.Number
	h.Number = w.controlNumber(given)
	// The groups of a copy keep their numbers only together with the interchange.
	w.keepsNumbers = w.numbers.First == 0 && strings.TrimLeft(given, "0") == strings.TrimLeft(h.Number, "0") && given != ""
	return h
}

// controlNumber returns that of the interchange. Under a counter it only holds the place.
func (w *setWriter) controlNumber(given string) string {
	number := w.stamp.Number
	if !w.ruled {
		if given == "" || w.numbers.First != 0 {
			return w.spell(max(w.numbers.First, 1))
		}
		number = record.NewText(given)
	}
	if number.Kind() != record.Text && number.Kind() != record.Number {
		w.fail("it must give the interchange's number", "control gives %s", number.Kind())
		return ""
	}
	spelled, _ := record.AppendText(nil, number) // text and numbers have one
	if w.dialect == edifact {
		if length := utf8.RuneCount(spelled); length == 0 || length > maxReference {
			w.fail("a control reference has 1 to 14 characters", "control gives %s", record.Excerpt(string(spelled)))
		}
		return string(w.appendData(nil, "control", string(spelled)))
	}
	n, err := strconv.ParseUint(string(spelled), 10, 32)
	if err != nil || n > maxControl {
		w.fail("a control number is a whole number of up to 9 digits", "control gives %s", record.Excerpt(string(spelled)))
	}
	return w.spell(int64(n))
}

// settleDelimiters prefers the card's, then those that the header was read with, and then the fallback.
func (w *setWriter) settleDelimiters(header record.Value, fallback Delimiters, repeats bool) {
	read, copied := delimitersOf(header)
	if copied {
		fallback = w.inEncoding(read)
	}
	w.marks, w.copied = w.chosen.over(fallback), copied
	if w.choosesLineEnd {
		w.marks.LineEnd = w.chosen.LineEnd
	}
	if w.marks.Terminator == "\n" || w.marks.Terminator == "\r" && w.marks.LineEnd != "\n" {
		w.marks.LineEnd = ""
	}
	if !repeats {
		w.marks.Repeat = ""
	}
	w.err = cmp.Or(w.err, w.marks.checkDistinct())
	w.special = [256]bool{'\n': true, '\r': true}
	for _, mark := range w.marks.reserved() {
		if mark != "" {
			w.special[mark[0]] = true
		}
	}
}

// inEncoding turns delimiters that were read as single bytes into the characters that the card's encoding writes as those bytes.
func (w *setWriter) inEncoding(d Delimiters) Delimiters {
	if !w.encoding.Converts() {
		return d
	}
	for _, mark := range []*string{&d.Element, &d.Component, &d.Repeat, &d.Terminator, &d.Release} {
		if !utf8.ValidString(*mark) {
			*mark, _ = w.encoding.Encoding.NewDecoder().String(*mark) // writing it says if the encoding lacks it
		}
	}
	return d
}

func (w *setWriter) isa(own cells, p parts) heading {
	w.require("ISA", own, "ISA05", "ISA06", "ISA07", "ISA08")
	if release := w.headerCells("GS", p.group).text(8, 1); len(release) >= 5 && strings.Trim(release[:5], "0123456789") == "" {
		own.fill(12, 1, release[:5])
	} else if own.text(12, 1) == "" {
		w.fail(`give GS08 as text, such as "004010", or give ISA12 itself`, "the version for ISA12 is not known")
	}
	// ISA11 names the standard before version 00402, and with some partners after it too.
	standard := own.text(11, 1)
	repeats := own.text(12, 1) >= "00402" && (standard == "" || w.chosen.Repeat != "" || !isCode(standard))
	fallback := x12.usualDelimiters()
	if component := own.text(16, 1); canDelimit(component) {
		fallback.Component = component
	}
	if canDelimit(standard) {
		fallback.Repeat = standard
	}
	w.settleDelimiters(p.interchange, fallback, repeats)

	own = slices.DeleteFunc(own, func(c cell) bool { return c.position == 11 || c.position == 16 })
	now := w.stamp.Time
	for position, data := range [...]string{1: "00", 3: "00", 9: now.Format("060102"), 10: now.Format("1504"), 14: "0", 15: "P"} {
		if data != "" {
			own.fill(position, 1, data)
		}
	}
	elements := w.elements("ISA", own, 16)
	elements[11], elements[16] = cmp.Or(w.marks.Repeat, standard, "U"), w.marks.Component
	partners := func(at int) string { return elements[at] + ":" + strings.TrimRight(elements[at+1], " ") }
	h := heading{Partners: partners(5) + " to " + partners(7)}
	w.padISA(elements)
	h.opener = w.opener(x12.interchange, elements, 9, 10)
	return h
}

// isCode reports whether ISA11 is a letter or a digit, and so no delimiter.
func isCode(standard string) bool {
	return len(standard) == 1 && standard[0] < utf8.RuneSelf && !canDelimit(standard)
}

// padISA gives each element its width, since readers find the delimiters by counting.
func (w *setWriter) padISA(elements []string) {
	if len(elements) > len(isaWidths) {
		w.fail("remove those after ISA16", "an ISA has 16 elements")
		return
	}
	for position := 1; position < len(elements); position++ {
		width, data := isaWidths[position], elements[position]
		spare := width - utf8.RuneCountInString(data)
		switch {
		case position == x12.interchange.control:
		case spare < 0 || spare > 0 && width < 10:
			w.fail("give text that fits, with any zeros that it begins with", "%s is %s, and has room for %d characters", elementName("ISA", position, 0), record.Excerpt(data), width)
		default:
			elements[position] += strings.Repeat(" ", spare)
		}
	}
}

func (w *setWriter) unb(own cells, p parts) heading {
	w.require("UNB", own, "UNB02_1", "UNB03_1")
	own.fill(1, 1, "UNOC")
	own.fill(1, 2, "3")
	w.syntax = own.text(1, 1)
	w.charset = charsets[w.syntax]
	w.settleDelimiters(p.interchange, edifact.usualDelimiters(), own.text(1, 2) >= "4")
	w.fillDate(&own, p)
	partners := func(at int) string { return strings.TrimSuffix(own.text(at, 1)+":"+own.text(at, 2), ":") }
	h := heading{opener: w.opener(edifact.interchange, w.elements("UNB", own, 5), 4), Partners: partners(2) + " to " + partners(3)}
	m := w.marks
	h.Before = "UNA" + m.Component + m.Element + cmp.Or(m.Decimal, ".") + cmp.Or(m.Release, " ") + cmp.Or(m.Repeat, " ") + w.ending() + h.Before
	return h
}

// fillDate dates a UNB or a UNG. The century came with syntax version 4.
func (w *setWriter) fillDate(own *cells, p parts) {
	layout := "060102"
	if w.headerCells("UNB", p.interchange).text(1, 2) >= "4" {
		layout = "20060102"
	}
	own.fill(4, 1, w.stamp.Time.Format(layout))
	own.fill(4, 2, w.stamp.Time.Format("1504"))
}

func (w *setWriter) groupOpener(p parts) (o opener) {
	own := w.headerCells(w.dialect.group.header, p.group)
	switch {
	case w.dialect == x12:
		o = w.gs(own, p)
	case !p.group.IsNil():
		w.fillDate(&own, p)
		o = w.opener(edifact.group, w.elements("UNG", own, 5), 4)
	}
	if !w.keepsNumbers {
		o.Number = ""
	}
	return o
}

func (w *setWriter) gs(own cells, p parts) opener {
	w.require("GS", own, "GS01", "GS08")
	isa := w.headerCells("ISA", p.interchange)
	layout := "20060102"
	if release := own.text(8, 1); strings.HasPrefix(release, "00") && release < "004" {
		layout = "060102"
	}
	own.fill(2, 1, strings.TrimRight(isa.text(6, 1), " "))
	own.fill(3, 1, strings.TrimRight(isa.text(8, 1), " "))
	own.fill(4, 1, w.stamp.Time.Format(layout))
	own.fill(5, 1, w.stamp.Time.Format("1504"))
	own.fill(7, 1, "X")
	return w.opener(x12.group, w.elements("GS", own, 8), 4, 5)
}

func (w *setWriter) setOpener(p parts) opener {
	of := w.dialect.set
	own := w.headerCells(of.header, p.set)
	if w.dialect == x12 {
		w.require("ST", own, "ST01")
	} else {
		w.require("UNH", own, "UNH02_1", "UNH02_2", "UNH02_3", "UNH02_4")
	}
	o := w.opener(of, w.elements(of.header, own, 2))
	if w.dialect == x12 && o.Number != "" {
		o.Number = zeroPadded(o.Number, x12.setDigits())
	}
	o.Identity = "" // no two sets share a header
	return o
}
