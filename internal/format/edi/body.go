package edi

import (
	"encoding/binary"
	"strconv"

	"kafka-adapter/internal/format/jsonscan"
)

// A body is what a burst makes of a rule's result: all but the counts, and the numbers that depend on its neighbours.
type body struct {
	Heading heading
	// Whole says that it shares its interchange with no other body.
	Whole bool
	Sets  []writtenSet
}

// An opener is the first segment of an envelope, around its control number. It is not yet in the card's encoding.
type opener struct {
	Before, Number, After string
	// Identity is the segment without its date and its number. Sets can share an envelope only if it is equal.
	Identity string
}

// isZero reports whether there is no such envelope.
func (o *opener) isZero() bool { return o.Before == "" }

// A heading opens an interchange.
type heading struct {
	opener
	// Partners names the sender and the receiver.
	Partners string
	// Separator stands between elements, and Ending after each segment.
	Separator, Ending string
}

// A writtenSet is a set without its trailer.
type writtenSet struct {
	// Group is zero for an EDIFACT message outside any group.
	Group, Header opener
	// Content is the segments after the header, as the file gets them, and Segments counts those.
	Content  string
	Segments int64
}

// A packer turns fields into bytes, or back, so that one method lists them for both ways.
type packer struct {
	data    []byte
	unpacks bool
	failed  bool
}

// text unpacks a string that shares the data.
func (p *packer) text(fields ...*string) {
	for _, field := range fields {
		if !p.unpacks {
			p.data = append(binary.AppendUvarint(p.data, uint64(len(*field))), *field...)
			continue
		}
		size, width := binary.Uvarint(p.data)
		if width <= 0 || size > uint64(len(p.data)-width) {
			p.failed = true
			return
		}
		*field = jsonscan.View(p.data[width:][:size])
		p.data = p.data[width+int(size):]
	}
}

func (p *packer) number(fields ...*int64) {
	for _, field := range fields {
		digits := strconv.FormatInt(*field, 10)
		p.text(&digits)
		*field, _ = strconv.ParseInt(digits, 10, 64) // we wrote them
	}
}

func (p *packer) flag(field *bool) {
	word := strconv.FormatBool(*field)
	p.text(&word)
	*field = word == "true"
}

func (o *opener) pack(p *packer) { p.text(&o.Before, &o.Number, &o.After, &o.Identity) }

func (h *heading) pack(p *packer) {
	h.opener.pack(p)
	p.text(&h.Partners, &h.Separator, &h.Ending)
}

func (s *writtenSet) pack(p *packer) {
	s.Group.pack(p)
	s.Header.pack(p)
	p.text(&s.Content)
	p.number(&s.Segments)
}

func (b *body) appendTo(dst []byte) []byte {
	p := &packer{data: dst}
	b.Heading.pack(p)
	p.flag(&b.Whole)
	for i := range b.Sets {
		b.Sets[i].pack(p)
	}
	return p.data
}

// parseBody undoes appendTo. The body shares queued.
func parseBody(queued []byte) (b body) {
	p := &packer{data: queued, unpacks: true}
	b.Heading.pack(p)
	p.flag(&b.Whole)
	for len(p.data) > 0 && !p.failed {
		var s writtenSet
		s.pack(p)
		b.Sets = append(b.Sets, s)
	}
	return b
}
