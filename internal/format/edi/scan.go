package edi

import (
	"bytes"
	"io"
	"strconv"

	"golang.org/x/text/encoding/charmap"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// maxSegment is the limit on a segment, not counting the bytes of a BIN or a BDS.
const maxSegment = 1 << 20

// A segment is valid until the next one is scanned.
type segment struct {
	// data has neither the terminator nor the line ends that wrapped it.
	data []byte
	// tag is "" if the segment begins with none.
	tag  string
	line int
	// binary is where the counted bytes of a BIN or a BDS begin, or 0.
	binary int
	// defect says why the segment cannot be read, or is "".
	defect string
	// syntax is that of its interchange.
	syntax *syntax
}

// A scanner cuts a stream into segments, by the delimiters of each interchange.
type scanner struct {
	*dialect
	in *text.Scanner
	// named says that the card has an encoding. If that is a charset, elements are converted one by one.
	named   bool
	charset *charmap.Charmap

	// syntax is that of the latest interchange, and open says that its trailer is yet to come.
	syntax *syntax
	open   bool

	segment   segment
	unwrapped []byte
	peeked    [20]byte
}

func newScanner(d *dialect, encoding text.Encoding, file io.Reader) *scanner {
	s := &scanner{dialect: d, named: encoding.Charset != nil}
	if encoding.Converts() {
		// Converting the whole stream would spoil the bytes of a BIN.
		if charset, ok := encoding.Encoding.(*charmap.Charmap); ok && charset.DecodeByte('I') == 'I' {
			s.charset = charset
			encoding = text.Encoding{}
		}
	}
	s.in = encoding.NewScanner(file)
	return s
}

// next returns the next segment, or io.EOF.
func (s *scanner) next() (*segment, error) {
	if s.open && s.scanUsual() {
		return &s.segment, nil
	}
	if !s.skipFiller() {
		return nil, s.end()
	}
	s.segment = segment{line: s.in.Line}
	var err error
	switch {
	case s.in.Data[0] == s.interchange.header[0] && s.atHeader():
		err = s.scanHeader()
	case !s.open:
		err = s.noHeader()
	default:
		err = s.scanSegment()
		s.open = s.segment.tag != s.interchange.trailer
	}
	s.segment.syntax = s.syntax
	return &s.segment, err
}

// scanUsual scans, in one pass, a segment that has arrived whole and needs no care. It reports false for any other.
func (s *scanner) scanUsual() bool {
	x, data, line := s.syntax, s.in.Data, s.in.Line
	for len(data) > 0 && isLineEnd(data[0]) {
		if data[0] == '\n' {
			line++
		}
		data = data[1:]
	}
	end := x.skipWords(data)
	for end < len(data) && !x.stops[data[end]] {
		end++
	}
	if end == len(data) || end > maxSegment || len(x.scanned) > 1 || data[end] != x.scanned[0] {
		return false
	}
	tag := x.tagOf(data[:end])
	if tag == "" || s.isSpecial(tag) && tag != s.set.header && tag != s.set.trailer {
		return false
	}
	seg := &s.segment
	seg.data = data[:end]
	seg.tag = tag
	seg.line = line
	seg.binary = 0
	seg.defect = ""
	if data[end] == '\n' {
		line++
	}
	s.in.Data = data[end+1:]
	s.in.Line = line
	return true
}

// isSpecial reports whether a tag may be that of an envelope, or of counted bytes.
func (d *dialect) isSpecial(tag string) bool {
	if d == edifact {
		return tag[0] == 'U' && tag[1] == 'N'
	}
	switch tag {
	case "ISA", "IEA", "GS", "GE", "ST", "SE", "BIN", "BDS":
		return true
	}
	return false
}

func (s *scanner) end() error {
	if err := s.in.Failure(); err != nil {
		return err
	}
	return io.EOF
}

// skipFiller drops what editors and transfers put between segments, and reports whether anything follows.
func (s *scanner) skipFiller() bool {
	in := s.in
	for in.Has(0) {
		switch c := in.Data[0]; {
		case isAlphanumeric(c):
			return true
		case c == '\n':
			in.Line++
		case c == '\r', c == ' ', c == '\t':
		case !s.open && (c == 0 || c == 0x1a): // a block's padding, and the end-of-file mark of DOS
		case s.hasAt(0, textfile.UTF8Mark): // files that were joined have one at each seam
			in.Data = in.Data[len(textfile.UTF8Mark)-1:]
		default:
			return true
		}
		in.Data = in.Data[1:]
	}
	return false
}

func (s *scanner) hasAt(i int, prefix string) bool {
	return s.in.Has(i+len(prefix)-1) && string(s.in.Data[i:i+len(prefix)]) == prefix
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || c|0x20-'a' < 26 }

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *scanner) scanSegment() error {
	end, terminated := s.findTerminator()
	if !terminated && s.in.Failure() != nil {
		return s.in.Err
	}
	if end > maxSegment && !s.atBinary() {
		return fault.Hint(record.BadLine(s.in.Line, "a segment is larger than the limit of 1 MiB"),
			"the interchange's header says that segments end in %q", s.syntax.Terminator)
	}
	seg := &s.segment
	seg.data = s.unwrap(s.in.Data[:end])
	seg.tag = s.syntax.tagOf(seg.data)
	if s.dialect == x12 && (seg.tag == "BIN" || seg.tag == "BDS") {
		if s.scanBinary() {
			return nil
		}
		seg.tag = s.syntax.tagOf(seg.data)
	}
	switch {
	case terminated:
		end += len(s.syntax.scanned)
	case seg.tag == s.interchange.trailer: // its control number shows whether it is whole
		seg.data = bytes.TrimRight(seg.data, "\x00\x1a \t")
	default:
		seg.tag = ""
		seg.defect = "the data ends within the segment " + record.Excerpt(string(seg.data)) + ", so it is cut short"
	}
	if seg.tag == "" && seg.defect == "" {
		seg.defect = record.Excerpt(string(seg.data)) + " does not begin with a segment's tag"
	}
	s.consume(end)
	return nil
}

func (s *scanner) consume(n int) {
	if s.syntax.scanned == "\n" || len(s.unwrapped) > 0 {
		s.in.Line += text.CountLines(s.in.Data[:n])
	}
	s.in.Data = s.in.Data[n:]
}

// findTerminator returns where the segment ends. It gives up soon after maxSegment.
func (s *scanner) findTerminator() (end int, terminated bool) {
	in, terminator := s.in, s.syntax.scanned
	for from := 0; from <= maxSegment && in.Has(from); {
		i := bytes.IndexByte(in.Data[from:], terminator[0])
		if i < 0 {
			from = len(in.Data)
			continue
		}
		from += i
		if (len(terminator) == 1 || s.hasAt(from, terminator)) && !s.syntax.releases(in.Data[:from]) {
			return from, true
		}
		from++
	}
	return len(in.Data), false
}

// unwrap returns data without its line ends.
func (s *scanner) unwrap(data []byte) []byte {
	s.unwrapped = s.unwrapped[:0]
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	for _, c := range data {
		if !isLineEnd(c) {
			s.unwrapped = append(s.unwrapped, c)
		}
	}
	return s.unwrapped
}

func (s *scanner) atBinary() bool {
	start := string(s.peek(3))
	return s.dialect == x12 && (start == "BIN" || start == "BDS")
}

// scanBinary scans a segment whose last element is counted bytes. If it cannot, it notes the defect.
func (s *scanner) scanBinary() bool {
	seg := &s.segment
	position := 1
	if seg.tag == "BDS" {
		position = 2
	}
	name := elementName(seg.tag, position, 0)
	spelled := string(s.syntax.element(seg.data, position))
	// Reading on moves the bytes that the segment points to.
	seg.data = bytes.Clone(seg.data)
	count, err := strconv.Atoi(spelled)
	switch {
	case err != nil || count < 0:
		seg.defect = name + " is " + record.Excerpt(spelled) + ", which is no count of bytes"
		return false
	case count > record.MaxSize-maxSegment:
		seg.defect = name + " counts more than the limit of 127 MiB"
		return false
	case s.in.Converts():
		seg.defect = "counted bytes cannot be read in the encoding " + s.in.Name
		return false
	}
	start := 0
	for range position + 1 {
		i := bytes.Index(s.in.Data[start:], []byte(s.syntax.Element))
		if i < 0 {
			seg.defect = "the bytes that " + name + " counts are missing"
			return false
		}
		start += i + len(s.syntax.Element)
	}
	end := start + count
	for s.in.Has(end) && isLineEnd(s.in.Data[end]) && !s.hasAt(end, s.syntax.scanned) {
		end++
	}
	if !s.hasAt(end, s.syntax.scanned) {
		seg.defect = name + " counts " + spelled + " bytes, but the segment does not end after them"
		return false
	}
	head := bytes.Clone(s.unwrap(s.in.Data[:start]))
	seg.binary = len(head)
	s.unwrapped = append(append(s.unwrapped[:0], head...), s.in.Data[start:start+count]...)
	seg.data = s.unwrapped
	seg.tag = jsonscan.View(seg.data[:3])
	s.consume(end + len(s.syntax.scanned))
	return true
}
