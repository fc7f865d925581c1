package edi

import (
	"cmp"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// A setWriter makes the body of one result. It keeps its first failure, and what it makes after that counts for nothing.
type setWriter struct {
	*output
	stamp format.Stamp
	marks Delimiters
	// special has the first byte of each delimiter, and the line ends.
	special [256]bool
	// syntax is an EDIFACT interchange's identifier, such as UNOC, and charset is what that calls for, or nil.
	syntax  string
	charset *charmap.Charmap
	// copied says that the interchange's header is one that was read, and keepsNumbers that its control number is too.
	copied, keepsNumbers bool

	content  []byte
	segments int64
	cells    cells // kept from one segment to the next
	err      error
}

// fail takes a hint, and then the message.
func (w *setWriter) fail(hint, format string, args ...any) {
	w.err = cmp.Or(w.err, fault.Hint(fault.New(fault.BadOutput, format, args...), "%s", hint))
}

// compose makes the body of a set, or of a list of sets that each have their interchange's header.
func (o *output) compose(v record.Value, stamp format.Stamp) (b body, _ error) {
	w := &setWriter{output: o, stamp: stamp}
	values := []record.Value{v}
	if items := v.Items(); len(items) > 0 && !slices.ContainsFunc(items, o.lacksHeader) {
		values, b.Whole = items, true
	}
	var services string
	for i, value := range values {
		p := w.sortOut(value)
		h := w.heading(p)
		switch {
		case i == 0:
			b.Heading = h
		case h.Identity != b.Heading.Identity:
			w.fail("set split: true to make each item a document of its own",
				"a list of documents is one interchange, and item %d has another %s than the first", i+1, o.dialect.interchange.header)
		}
		if own := w.services(p); own != services { // each set of a copy has those of its interchange
			b.Heading.After += own
			services = own
		}
		if w.err != nil {
			return b, w.err
		}
		if services == "" || !p.group.IsNil() || !p.set.IsNil() || len(p.content) > 0 {
			b.Sets = append(b.Sets, w.writtenSet(p))
		}
	}
	b.Heading.Identity += services
	b.Whole = b.Whole || len(b.Sets) == 0
	w.checkSets(b)
	return b, w.err
}

func (o *output) lacksHeader(v record.Value) bool {
	if items := v.Items(); len(items) > 0 {
		v = items[0]
	}
	return !slices.ContainsFunc(v.Fields(), func(f record.Field) bool { return f.Name == o.dialect.interchange.header })
}

// checkSets refuses what no envelope could write.
func (w *setWriter) checkSets(b body) {
	w.encode([]byte(b.Heading.Before+b.Heading.Number+b.Heading.After), 0)
	for _, s := range b.Sets {
		if s.Group.isZero() != b.Sets[0].Group.isZero() {
			w.fail("give all of them a UNG, or none", "an interchange cannot have messages both in a group and outside one")
		}
		if w.encoding.Converts() {
			w.encode([]byte(s.Group.Before+s.Group.Number+s.Group.After+s.Header.Before+s.Header.Number+s.Header.After), 0)
		}
	}
}

// parts is a set as a rule gives it, sorted by where each segment goes.
type parts struct {
	interchange, group, set record.Value
	// services follow an ISA directly.
	services, content []record.Field
}

var serviceTags = []string{"ISX", "ISB", "ISE", "TA1"}

func (w *setWriter) sortOut(v record.Value) (p parts) {
	d := w.dialect
	headers := map[string]*record.Value{d.interchange.header: &p.interchange, d.group.header: &p.group, d.set.header: &p.set}
	for _, piece := range flattened(nil, v) {
		if piece.Kind() != record.Object || piece.IsMessage() {
			w.fail("give an object with a field for each segment, such as "+d.interchange.header+" and "+d.set.header+"; of an input, that is its value",
				"%s cannot be written as %s", describeKind(piece), d.name)
			continue
		}
		for _, field := range inWrittenOrder(piece) {
			switch header := headers[field.Name]; {
			case header != nil:
				w.takeHeader(header, field)
			case d == x12 && slices.Contains(serviceTags, field.Name):
				p.services = append(p.services, field)
			default:
				p.content = append(p.content, field)
			}
		}
	}
	return p
}

func (w *setWriter) takeHeader(header *record.Value, field record.Field) {
	for _, v := range flattened(nil, field.Value) {
		if !header.IsNil() {
			w.fail("for several documents, give a list of them and set split: true", "the document has %s twice", field.Name)
		}
		*header = v
	}
}

func describeKind(v record.Value) string {
	if v.IsMessage() {
		return "a whole message"
	}
	return v.Kind().String()
}

// flattened appends v, or the items of its lists, without those that are nil.
func flattened(dst []record.Value, v record.Value) []record.Value {
	if v.Kind() != record.List && !v.IsNil() {
		return append(dst, v)
	}
	for _, item := range v.Items() {
		dst = flattened(dst, item)
	}
	return dst
}

func (w *setWriter) writtenSet(p parts) writtenSet {
	s := writtenSet{Group: w.groupOpener(p), Header: w.setOpener(p)}
	w.content, w.segments = w.content[:0], 0
	for _, field := range p.content {
		w.segmentsOf(field.Name, field.Value)
	}
	s.Content, s.Segments = string(w.content), w.segments
	return s
}

// services returns the segments that follow an ISA.
func (w *setWriter) services(p parts) string {
	var written []byte
	for _, field := range p.services {
		for _, v := range flattened(nil, field.Value) {
			written = append(w.appendSegment(written, field.Name, w.headerCells(field.Name, v)), w.ending()...)
		}
	}
	return string(written)
}

// segmentsOf writes a segment with the members of its loop, or a list of those.
func (w *setWriter) segmentsOf(tag string, v record.Value) {
	switch {
	case w.err != nil || v.IsNil():
		return
	case !w.checkTag(tag):
		return
	case v.Kind() == record.List:
		for _, item := range v.Items() {
			w.segmentsOf(tag, item)
		}
		return
	}
	w.cells = w.collect(w.cells[:0], tag, v)
	isLoop := slices.ContainsFunc(v.Fields(), func(f record.Field) bool { return namesSegment(f.Name) && len(flattened(nil, f.Value)) > 0 })
	// A rule's segment whose elements all came out empty is not wanted. One that was read has none.
	if isLoop || len(w.cells) == 0 || slices.ContainsFunc(w.cells, cell.isFilled) {
		w.segment(tag, w.cells)
	}
	if !isLoop {
		return
	}
	for _, field := range inWrittenOrder(v) {
		if namesSegment(field.Name) {
			w.segmentsOf(field.Name, field.Value)
		}
	}
}

// namesSegment tells a tag from an element's name, which is longer.
func namesSegment(name string) bool { return len(name) <= 3 }

func (w *setWriter) checkTag(tag string) bool {
	valid := len(tag) >= 2 && namesSegment(tag) && tag[0] >= 'A'
	for _, c := range []byte(tag) {
		valid = valid && (c >= 'A' && c <= 'Z' || c >= '0' && c <= '9')
	}
	if !valid {
		w.fail("a tag has two or three capitals or digits, and holds its elements, as in REF: {REF01: \"PO\"}", "%s is not the tag of a segment", record.Excerpt(tag))
	}
	d := w.dialect
	for _, of := range []level{d.interchange, d.group, d.set} {
		if tag == of.header || tag == of.trailer || d == edifact && tag == "UNA" {
			w.fail("give each header once, at the top; the trailers are added", "%s cannot stand inside a %s", tag, d.set.noun)
		}
	}
	return w.err == nil
}

// inWrittenOrder returns an object's fields, with one for each occurrence if it remembers their order.
func inWrittenOrder(v record.Value) []record.Field {
	if !v.HasOrder() {
		return v.Fields()
	}
	return record.InOrder(v.Fields(), v.Order())
}
