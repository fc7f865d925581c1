package edi

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// maxHeader bounds the search for the end of an ISA or a UNA, with the line ends that may wrap it.
const maxHeader = 1024

// peek returns the first n bytes that are not line ends, or fewer.
func (s *scanner) peek(n int) []byte {
	start := s.peeked[:0]
	for i := 0; len(start) < n && i < maxHeader && s.in.Has(i); i++ {
		if c := s.in.Data[i]; !isLineEnd(c) {
			start = append(start, c)
		}
	}
	return start
}

// atHeader reports whether an interchange begins here.
func (s *scanner) atHeader() bool { return s.beginsInterchange(s.peek(4)) }

func (d *dialect) beginsInterchange(start []byte) bool {
	if len(start) < 4 || isAlphanumeric(start[3]) {
		return false
	}
	return string(start[:3]) == d.interchange.header || d == edifact && string(start[:3]) == "UNA"
}

// noHeader is the error for data where an interchange should begin.
func (s *scanner) noHeader() error {
	start := bytes.Clone(s.peek(len(s.peeked)))
	if err := s.in.Failure(); err != nil && len(start) < len(s.peeked) {
		return err
	}
	err := record.BadLine(s.in.Line, "expected %s, which begins an interchange, but found %s", s.interchange.header, record.Excerpt(string(start)))
	for _, d := range []*dialect{x12, edifact} {
		if d.beginsInterchange(start) {
			return fault.Hint(err, "set format: %s on the card", d.name)
		}
	}
	if bytes.HasPrefix(start, []byte("\xc9\xe2\xc1")) || bytes.HasPrefix(start, []byte("\xe4\xd5")) {
		return fault.Hint(err, "it looks like EBCDIC: set encoding: ibm037 on the card, or the sender's own code page")
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return fault.Hint(err, "if it is UTF-16, set encoding: utf-16le or utf-16be on the card")
	}
	return err
}

// A cursor reads the characters of a header, whose delimiters are not known yet.
type cursor struct {
	*scanner
	at int
}

// char returns the next character that is no line end, or "" if there is none.
func (c *cursor) char() string {
	for c.at < maxHeader && c.in.Has(c.at) {
		start := c.at
		c.at++
		first := c.in.Data[start]
		if isLineEnd(first) {
			continue
		}
		if first >= utf8.RuneSelf && c.charset == nil {
			c.in.Has(start + utf8.UTFMax - 1)
			_, size := utf8.DecodeRune(c.in.Data[start:])
			c.at = start + size
		}
		return string(c.in.Data[start:c.at])
	}
	return ""
}

// terminator reads a header's last character into d. A line end is that only if a segment follows it.
func (c *cursor) terminator(d *Delimiters) {
	from := c.at
	d.Terminator = c.char()
	for d.Terminator == " " {
		d.Terminator = c.char()
	}
	if d.Terminator != "" && isAlphanumeric(d.Terminator[0]) {
		between := bytes.TrimLeft(c.in.Data[from:c.at-1], " ")
		if len(between) == 0 {
			return
		}
		c.at--
		d.Terminator = string(between[:1])
		if bytes.Contains(between, []byte("\r\n")) {
			d.LineEnd = "\n"
		}
		return
	}
	d.LineEnd = c.lineEndAt(c.at)
}

func (s *scanner) lineEndAt(i int) string {
	for _, end := range []string{"\n", "\r\n"} {
		if s.hasAt(i, end) {
			return end
		}
	}
	return ""
}

func (c *cursor) finish() {
	c.in.Line += text.CountLines(c.in.Data[:c.at])
	c.in.Data = c.in.Data[c.at:]
}

func (s *scanner) scanHeader() error {
	if s.in.Charset != nil { // the stream is UTF-8 by now, whatever its header says
		s.named = true
		s.charset = nil
	}
	s.open = true
	if s.dialect == x12 {
		return s.scanISA()
	}
	return s.scanUNB()
}

// scanISA counts separators and not columns, since some senders do not pad.
func (s *scanner) scanISA() error {
	const elements = 16
	c := cursor{scanner: s}
	data := s.unwrapped[:0]
	data = append(data, c.char()+c.char()+c.char()...)
	d := Delimiters{Element: c.char()}
	data = append(data, d.Element...)
	for separators := 1; separators < elements; {
		char := c.char()
		if char == "" {
			return s.badHeader("ISA is cut short: it has %d of its 16 elements", separators)
		}
		if char == d.Element {
			separators++
		}
		data = append(data, char...)
	}
	d.Component = c.char()
	data = append(data, d.Component...)
	c.terminator(&d)
	if d.Terminator == "" {
		return s.badHeader("ISA is cut short: it has no terminator")
	}
	parts := strings.Split(string(data), d.Element)
	if repeat := parts[11]; parts[12] >= "00402" && utf8.RuneCountInString(repeat) == 1 && repeat != " " && !isAlphanumeric(repeat[0]) {
		d.Repeat = repeat
	}
	if !d.usable() {
		return s.badHeader("ISA does not have 16 elements that end in a component separator and a terminator, or two of its delimiters are the same")
	}
	c.finish()
	s.unwrapped = data
	s.syntax = s.newSyntax(d)
	s.segment.data = data
	s.segment.tag = "ISA"
	return nil
}

func (s *scanner) badHeader(format string, args ...any) error {
	if err := s.in.Failure(); err != nil {
		return err
	}
	return record.BadLine(s.segment.line, format, args...)
}

// scanUNB scans the UNB, after a UNA if there is one.
func (s *scanner) scanUNB() error {
	d := Delimiters{Element: "+", Component: ":", Repeat: "*", Terminator: "'", Release: "?"}
	advice := ""
	if start := s.peek(4); string(start) == "UNB\x1d" {
		d = Delimiters{Element: "\x1d", Component: "\x1f", Terminator: "\x1c"}
	} else if start[2] == 'A' {
		advice = s.scanUNA(&d)
	}
	repeat := d.Repeat
	d.Repeat = ""
	if !d.usable() {
		return s.badHeader("UNA needs six characters, of which the delimiters must differ and be neither letters nor digits")
	}
	s.syntax = s.newSyntax(d)
	if !s.skipFiller() || !strings.HasPrefix(string(s.peek(3+len(d.Element))), "UNB"+d.Element) {
		return s.badHeader("expected UNB%s, but found %s", d.Element, record.Excerpt(string(s.peek(len(s.peeked)))))
	}
	if end, terminated := s.findTerminator(); !terminated {
		return s.badHeader("UNB is cut short, or does not end in %q", d.Terminator)
	} else if advice == "" {
		d.LineEnd = s.lineEndAt(end + len(d.Terminator))
	}
	if err := s.scanSegment(); err != nil {
		return err
	}
	identifier, version, _ := strings.Cut(string(s.syntax.element(s.segment.data, 1)), d.Component)
	if version >= "4" {
		d.Repeat = repeat
	}
	if !d.usable() {
		return s.badHeader("UNA's repetition separator %q is a letter, a digit or another delimiter too", repeat)
	}
	s.syntax = s.newSyntax(d)
	s.syntax.advice = advice
	s.syntax.allowComma(d.Decimal == "," && version < "4", d.Decimal != "." || version >= "4")
	if s.named {
		return nil
	}
	if identifier == "UNOX" {
		return fault.Hint(s.badHeader("UNOX does not say which character sets the interchange uses"), "name them with encoding: on the card, such as iso-2022-jp")
	}
	s.syntax.charset = charsets[identifier]
	s.syntax.identifier = identifier
	return nil
}

// scanUNA reads d from a UNA, which it returns.
func (s *scanner) scanUNA(d *Delimiters) (advice string) {
	c := cursor{scanner: s}
	advice = c.char() + c.char() + c.char()
	for _, delimiter := range []*string{&d.Component, &d.Element, &d.Decimal, &d.Release, &d.Repeat} {
		*delimiter = c.char()
		advice += *delimiter
	}
	d.Release = strings.TrimSpace(d.Release)
	d.Repeat = strings.TrimSpace(d.Repeat)
	c.terminator(d)
	c.finish()
	return advice + d.Terminator + d.LineEnd
}
