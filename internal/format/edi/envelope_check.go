package edi

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// A depth is one of the three envelopes.
type depth int

const (
	inInterchange depth = iota
	inGroup
	inSet
)

func (d *dialect) levelAt(at depth) *level {
	return [...]*level{&d.interchange, &d.group, &d.set}[at]
}

// A cause is a kind of flaw. Acknowledgements have a code for each.
type cause int

const (
	noTrailer cause = iota
	numbersDiffer
	wrongCount
	noNumber
	repeatedNumber
	badSegment
	straySegment
	mixedContent
)

// A flaw is what is wrong with an envelope.
type flaw struct {
	depth depth
	cause cause
	err   error
}

// A listener follows a checker.
type listener interface {
	opened(at depth, header *segment)
	// closed is given no trailer if that is missing.
	closed(at depth, trailer *segment)
	// flawed is about the envelope that is open at the flaw's depth.
	flawed(f *flaw)
}

// A checker checks envelopes, and goes on after a flaw.
type checker struct {
	*dialect
	listener listener
	syntax   *syntax
	scopes   [3]scope
	// number is that of the latest segment within its interchange, and line is where that begins.
	number, line int
	// groups says that the interchange has some, and loose that it has messages outside any.
	groups, loose bool
	used          numberSet
}

// A scope is one envelope as far as it has been read.
type scope struct {
	open    bool
	control []byte
	// count is what its trailer must say.
	count int
}

// place names the latest segment.
func (c *checker) place() string {
	var place strings.Builder
	fmt.Fprintf(&place, "line %d: ", c.line)
	for at, s := range c.scopes {
		if s.open && len(s.control) > 0 {
			fmt.Fprintf(&place, "%s %.20s, ", c.levelAt(depth(at)).noun, strings.Trim(strconv.Quote(string(s.control)), `"`))
		}
	}
	number := c.number
	if c.scopes[inSet].open {
		number = c.scopes[inSet].count
	}
	fmt.Fprintf(&place, "segment %d", number)
	return place.String()
}

func (c *checker) report(at depth, why cause, format string, args ...any) {
	c.listener.flawed(&flaw{at, why, fault.New(fault.BadInput, "%s: %s", c.place(), fmt.Sprintf(format, args...))})
}

// take checks the next segment.
func (c *checker) take(seg *segment) {
	c.line = seg.line
	c.number++
	c.scopes[inSet].count++
	if c.isBody(seg) {
		return
	}
	switch seg.tag {
	case c.interchange.header:
		c.abandon(inInterchange, seg.tag)
		c.syntax = seg.syntax
		c.number = 1
		c.groups = false
		c.loose = false
		c.used.clear()
		c.begin(inInterchange, seg)
	case c.group.header:
		c.abandon(inGroup, seg.tag)
		c.groups = true
		c.used.clear()
		c.scopes[inInterchange].count++
		c.begin(inGroup, seg)
		c.checkMix()
	case c.set.header:
		c.abandon(inSet, seg.tag)
		c.beginSet(seg)
	case c.set.trailer:
		c.end(inSet, seg)
	case c.group.trailer:
		c.end(inGroup, seg)
	case c.interchange.trailer:
		c.end(inInterchange, seg)
	default:
		c.takeOther(seg)
	}
}

// isBody is quick to tell most of the segments that are within a set.
func (c *checker) isBody(seg *segment) bool {
	return c.scopes[inSet].open && seg.tag != "" && !c.isSpecial(seg.tag)
}

func (c *checker) takeOther(seg *segment) {
	switch within := c.scopes[inSet].open; {
	case within && seg.defect != "":
		c.report(inSet, badSegment, "%s", seg.defect)
	case within:
	case seg.defect != "":
		c.report(c.around(), straySegment, "%s", seg.defect)
	case c.dialect != x12 || c.groups || !slices.Contains(serviceTags, seg.tag):
		c.report(c.around(), straySegment, "%s stands outside any %s: there is no %s before it", seg.tag, c.set.noun, c.set.header)
	}
}

// around returns the innermost envelope that is open around sets.
func (c *checker) around() depth {
	if c.scopes[inGroup].open {
		return inGroup
	}
	return inInterchange
}

func (c *checker) begin(at depth, header *segment) {
	s, l := &c.scopes[at], c.levelAt(at)
	s.open = true
	s.control = append(s.control[:0], c.syntax.element(header.data, l.control)...)
	s.count = 0
	if at == inSet {
		s.count = 1
	}
	c.listener.opened(at, header)
	if len(s.control) == 0 {
		c.report(at, noNumber, "%s, the control number, is empty", elementName(l.header, l.control, 0))
	}
}

func (c *checker) beginSet(header *segment) {
	around := c.around()
	c.scopes[around].count++
	c.begin(inSet, header)
	if c.used.add(jsonscan.View(c.scopes[inSet].control)) {
		c.report(inSet, repeatedNumber, "an earlier %s of the %s has the same %s", c.set.noun, c.levelAt(around).noun, elementName(c.set.header, c.set.control, 0))
	}
	if around == inGroup {
		return
	}
	if c.dialect == x12 {
		c.report(inInterchange, straySegment, "ST stands outside any group: there is no GS before it")
		return
	}
	c.loose = true
	c.checkMix()
}

func (c *checker) checkMix() {
	if c.groups && c.loose {
		c.report(inInterchange, mixedContent, "the interchange has messages both within groups and outside them")
	}
}

func (c *checker) end(at depth, trailer *segment) {
	s, l := &c.scopes[at], c.levelAt(at)
	c.abandon(at+1, trailer.tag)
	if !s.open {
		c.report(c.around(), straySegment, "%s has no %s before it", l.trailer, l.header)
		return
	}
	count, control := c.syntax.element(trailer.data, 1), c.syntax.element(trailer.data, 2)
	if declared, err := strconv.Atoi(jsonscan.View(count)); err != nil || declared != s.count {
		c.report(at, wrongCount, "%s01 is %s, but the count of %ss is %d", l.trailer, record.Excerpt(string(count)), c.counted(at), s.count)
	}
	if !c.sameNumber(at, control, s.control) {
		c.report(at, numbersDiffer, "%s02 is %s, but %s is %s", l.trailer, record.Excerpt(string(control)),
			elementName(l.header, l.control, 0), record.Excerpt(string(s.control)))
	}
	s.open = false
	c.listener.closed(at, trailer)
}

// counted names what a trailer counts.
func (c *checker) counted(at depth) string {
	switch {
	case at == inSet:
		return "segment"
	case at == inInterchange && !c.loose:
		return c.group.noun
	}
	return c.set.noun
}

// sameNumber compares control numbers. Only those of X12's groups and interchanges are numbers, and the others text.
func (c *checker) sameNumber(at depth, a, b []byte) bool {
	if c.dialect == x12 && at != inSet && len(a) > 0 {
		return bytes.Equal(bytes.TrimLeft(a, "0"), bytes.TrimLeft(b, "0"))
	}
	return bytes.Equal(a, b)
}

// abandon closes the envelopes from a depth inwards, whose trailers are missing. Instead is the tag that came, or "" at the end.
func (c *checker) abandon(from depth, instead string) {
	for at := inSet; at >= from; at-- {
		s, l := &c.scopes[at], c.levelAt(at)
		if !s.open {
			continue
		}
		if instead == "" {
			c.report(at, noTrailer, "the data is cut short: the %s has no %s", l.noun, l.trailer)
		} else {
			c.report(at, noTrailer, "the %s has no %s before %s", l.noun, l.trailer, instead)
		}
		s.open = false
		c.listener.closed(at, nil)
	}
}

// finish checks the end of the data.
func (c *checker) finish() { c.abandon(inInterchange, "") }
