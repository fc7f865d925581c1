package edi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

// envelope is the format.Envelope that puts sets into interchanges.
type envelope struct {
	*output
	// endless says that nothing will close the file, so that each record is an interchange of its own.
	endless bool
	// rolled says that records may be cut out. The file then has one group, whose count is the Tally.
	rolled bool
	file   interchange
}

// An interchange is how far the writing of one has come. The zero interchange has not begun.
type interchange struct {
	heading heading
	// closed says that it has its trailer.
	closed bool
	// group is the open group, if any.
	group                    opener
	groups                   int64
	sets                     int64 // in the group, or else in the interchange
	groupNumbers, setNumbers serial
}

// A serial keeps control numbers unique without a list of them: each is above all before it.
type serial struct {
	number int64  // the highest that is all digits
	text   string // the highest of the others
}

// take returns wanted if that cannot have been used, and otherwise the next number, in at least so many digits.
func (s *serial) take(wanted string, digits int) string {
	n, err := strconv.ParseUint(wanted, 10, 60)
	switch {
	case err == nil && (int64(n) > s.number || *s == serial{}):
		s.number = int64(n)
		s.text = cmp.Or(s.text, "\x00") // so that a first 0 counts as used
		return wanted
	case err != nil && wanted > s.text:
		s.text = wanted
		return wanted
	}
	s.number++
	return zeroPadded(strconv.FormatInt(s.number, 10), digits)
}

func zeroPadded(digits string, width int) string {
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}

// stateKind begins an envelope's state, and has its version.
func (e *envelope) stateKind() string {
	kind := e.dialect.name + " 1"
	if e.encoding.Charset != nil {
		kind += " " + e.encoding.Name
	}
	return kind
}

func (x *interchange) pack(p *packer) {
	x.heading.pack(p)
	p.flag(&x.closed)
	x.group.pack(p)
	p.number(&x.groups, &x.sets, &x.groupNumbers.number, &x.setNumbers.number)
	p.text(&x.groupNumbers.text, &x.setNumbers.text)
}

// State implements format.Envelope.
func (e *envelope) State() []byte {
	p, kind := new(packer), e.stateKind()
	p.text(&kind)
	e.file.pack(p)
	return p.data
}

// Restore implements format.Envelope.
func (e *envelope) Restore(state []byte) bool {
	p := &packer{data: bytes.Clone(state), unpacks: true}
	var kind string
	var file interchange
	p.text(&kind)
	file.pack(p)
	if p.failed || kind != e.stateKind() {
		return false
	}
	e.file = file
	return true
}

// Continue implements format.Envelope.
func (e *envelope) Continue(existing *io.SectionReader) ([]byte, error) {
	const reach = 256 // a trailer is far shorter, in any encoding
	last, err := io.ReadAll(io.NewSectionReader(existing, max(existing.Size()-reach, 0), reach))
	if err != nil {
		return nil, err
	}
	trailer := e.dialect.interchange.trailer
	if !e.endless || !bytes.Contains(last, e.put(nil, trailer)) {
		return nil, fault.Hint(errors.New("the file does not end in a whole interchange that another can follow"), "move it away, or write to a new file")
	}
	return nil, nil
}

// Number implements format.Numberer.
func (e *envelope) Number(queued []byte, next format.Counter) []byte {
	if e.numbers == (format.Range{}) || len(queued) == 0 {
		return queued
	}
	b := parseBody(queued)
	if e.begun() && (!e.standsAlone(b) || e.misfit(b) != nil) {
		return queued
	}
	b.Heading.Number = e.spell(next(e.dialect.name+" "+b.Heading.Partners, e.numbers.First, e.numbers.Last))
	return b.appendTo(nil)
}

// spell returns the control number of an interchange as its header has it.
func (o *output) spell(n int64) string {
	digits := strconv.FormatInt(n, 10)
	if o.dialect == x12 {
		return zeroPadded(digits, isaWidths[x12.interchange.control])
	}
	return digits
}

func (e *envelope) begun() bool { return !e.file.heading.isZero() }

func (e *envelope) standsAlone(b body) bool { return e.endless || b.Whole }

// Begin implements format.Envelope. The first group's header comes here too, so that it stays if the first set is cut out.
func (e *envelope) Begin(dst, queued []byte) ([]byte, error) {
	dst, err := e.encoding.Finish(dst, len(dst), len(queued) > 0)
	if err != nil || len(queued) == 0 {
		return dst, err
	}
	b := parseBody(bytes.Clone(queued))
	if e.standsAlone(b) {
		return dst, nil
	}
	dst = e.open(dst, &e.file, b.Heading)
	return e.enter(dst, &e.file, b.Sets[0].Group), nil
}

// Wrap implements format.Envelope.
func (e *envelope) Wrap(dst, queued []byte) ([]byte, error) {
	b := parseBody(queued)
	if err := e.misfit(b); err != nil {
		return nil, format.Misfit{Reason: err}
	}
	file := e.file
	return e.write(dst, &file, b), nil
}

// Add implements format.Envelope.
func (e *envelope) Add(queued []byte) {
	if e.endless {
		return
	}
	b := parseBody(queued)
	for i := range b.Sets {
		b.Sets[i].Content = ""
	}
	e.write(nil, &e.file, parseBody(b.appendTo(nil))) // a copy, as the file keeps parts of it
}

// misfit returns why a body cannot stand next in the file, or nil.
func (e *envelope) misfit(b body) error {
	file, first := &e.file, e.dialect.interchange.header
	refuse := func(format string, args ...any) error {
		return fault.Hint(fault.New(fault.BadOutput, format, args...), "add roll:, which begins a new file then")
	}
	switch {
	case !e.begun():
		return nil
	case b.Heading.Partners != file.heading.Partners:
		return refuse("the file goes from %s, and this document from %s", file.heading.Partners, b.Heading.Partners)
	case b.Whole && file.closed && !e.rolled:
		return nil
	case b.Whole || file.closed:
		return refuse("a whole interchange cannot share its file with other documents")
	case b.Heading.Identity != file.heading.Identity:
		return refuse("the file is one interchange, and this document has another %s or other delimiters", first)
	}
	group := b.Sets[0].Group
	switch {
	case group.isZero() != file.group.isZero():
		return refuse("an interchange cannot have documents both in a group and outside one")
	case e.rolled && group.Identity != file.group.Identity:
		return refuse("a rolled file has one group")
	case e.dialect == x12 && max(file.setNumbers.number, file.groupNumbers.number) >= maxControl:
		return refuse("the interchange has used up its control numbers")
	}
	return nil
}

// write appends a body that fits x.
func (e *envelope) write(dst []byte, x *interchange, b body) []byte {
	if e.standsAlone(b) || x.heading.isZero() {
		dst = e.open(dst, x, b.Heading)
	}
	for _, s := range b.Sets {
		// A copy of a file keeps its groups apart, even if only their numbers differ.
		renumbered := !e.rolled && s.Group.Number != "" && s.Group.Number != x.group.Number && x.isAbove(s.Group.Number)
		if s.Group.Identity != x.group.Identity || renumbered {
			dst = e.enter(dst, x, s.Group)
		}
		s.Header.Number = x.setNumbers.take(s.Header.Number, e.dialect.setDigits())
		dst = append(e.put(dst, s.Header.Before, s.Header.Number, s.Header.After), s.Content...)
		dst = e.trailer(dst, x, e.dialect.set, s.Segments+2, s.Header.Number)
		x.sets++
	}
	if e.standsAlone(b) {
		dst = e.close(dst, x)
	}
	return dst
}

// isAbove reports whether a new group could keep this number.
func (x *interchange) isAbove(number string) bool {
	trial := x.groupNumbers
	return trial.take(number, 1) == number
}

// setDigits is the least width of a set's control number.
func (d *dialect) setDigits() int {
	if d == x12 {
		return 4
	}
	return 1
}

func (e *envelope) open(dst []byte, x *interchange, h heading) []byte {
	*x = interchange{heading: h}
	return e.put(dst, h.Before, h.Number, h.After)
}

// enter closes the open group, and opens another unless that is zero.
func (e *envelope) enter(dst []byte, x *interchange, group opener) []byte {
	if group.isZero() {
		return dst
	}
	dst = e.leave(dst, x)
	group.Number = x.groupNumbers.take(cmp.Or(group.Number, x.nextGroupNumber()), 1)
	x.group, x.sets, x.setNumbers = group, 0, serial{}
	x.groups++
	return e.put(dst, group.Before, group.Number, group.After)
}

// groupStride lies between the numbers of one interchange's groups, to keep them from those of the next interchanges.
const groupStride = 1_000_000

// nextGroupNumber starts from the number of the interchange.
func (x *interchange) nextGroupNumber() string {
	n, err := strconv.ParseUint(x.heading.Number, 10, 60)
	switch {
	case err != nil:
		return x.heading.Number
	case x.groups > 0:
		n = (n + uint64(x.groups)*groupStride) % maxControl
	}
	return strconv.FormatUint(n, 10)
}

func (e *envelope) leave(dst []byte, x *interchange) []byte {
	if x.group.isZero() {
		return dst
	}
	return e.trailer(dst, x, e.dialect.group, x.sets, x.group.Number)
}

func (e *envelope) close(dst []byte, x *interchange) []byte {
	x.closed = true
	return e.trailer(e.leave(dst, x), x, e.dialect.interchange, cmp.Or(x.groups, x.sets), x.heading.Number)
}

// End implements format.Envelope.
func (e *envelope) End(dst []byte, held format.Tally) []byte {
	if !e.begun() || e.file.closed {
		return dst
	}
	file := e.file
	if e.rolled {
		file.sets = held.Records
	}
	return e.close(dst, &file)
}

func (e *envelope) trailer(dst []byte, x *interchange, of level, count int64, number string) []byte {
	h := &x.heading
	return e.put(dst, of.trailer, h.Separator, strconv.FormatInt(count, 10), h.Separator, number, h.Ending)
}

// put appends parts of an envelope in the card's encoding.
func (e *envelope) put(dst []byte, parts ...string) []byte {
	start := len(dst)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	if !e.encoding.Converts() {
		return dst
	}
	dst, _ = e.encoding.Finish(dst, start, false) // the burst has tried all but letters and digits
	return dst
}
