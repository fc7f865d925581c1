package edi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// input is the reading half of a codec.
type input struct {
	dialect  *dialect
	encoding text.Encoding
	// layouts are by the type of set, such as 850 or ORDERS.
	layouts map[string][]member
	lists   []string
	// builders outlast their readers, so that a message's names need not be spelled again.
	builders sync.Pool
}

var validListName = regexp.MustCompile(`^[A-Z][A-Z0-9]{1,2}(\d{2,3}(_\d+)?)?$`)

// newInput records mistakes in the card's file.
func newInput(d *dialect, encoding text.Encoding, c format.Card) *input {
	in := &input{dialect: d, encoding: encoding, layouts: map[string][]member{}}
	if c.Output {
		return in
	}
	if layouts := c.Get("layout"); layouts.Present() {
		for _, entry := range layouts.Entries() {
			layout, err := parseLayout(entry.Value.Required().Text())
			entry.Value.Check(err)
			if !d.setType.MatchString(entry.Key) {
				entry.Value.Fail("%s is no type of %s, such as %s", record.Excerpt(entry.Key), d.set.noun, d.exampleType)
			}
			in.layouts[entry.Key] = layout
		}
	}
	in.lists = c.Get("lists").Texts()
	for _, name := range in.lists {
		if !validListName.MatchString(name) {
			c.Get("lists").Fail("%s is neither a tag, such as REF, nor an element, such as REF02", record.Excerpt(name))
		}
	}
	return in
}

// Decode implements format.Codec. A message with several sets is a list of them.
func (in *input) Decode(ctx context.Context, a *record.Arena, data []byte) (record.Value, error) {
	var sets []record.Value
	for r := in.NewReader(bytes.NewReader(data), nil); ; {
		read, err := r.Read(ctx, a)
		switch {
		case err == nil:
			sets = append(sets, read.Value)
		case !errors.Is(err, io.EOF):
			return record.Value{}, err
		case len(sets) == 0:
			return record.Value{}, fault.New(fault.BadInput, "the message holds no %s", in.dialect.set.noun)
		case len(sets) == 1:
			return sets[0].AsLone(), nil
		default:
			return record.NewList(sets), nil
		}
	}
}

// NewReader implements format.Codec.
func (in *input) NewReader(file io.Reader, _ func(string)) format.Reader {
	return in.newReader(newScanner(in.dialect, in.encoding, file))
}

func (in *input) newReader(s segments) *reader {
	r := &reader{input: in, segments: s, builder: in.takeBuilder()}
	r.checker = checker{dialect: in.dialect, listener: r}
	return r
}

func (in *input) takeBuilder() *builder {
	if b, ok := in.builders.Get().(*builder); ok {
		return b
	}
	return &builder{splitter: splitter{lists: in.lists}}
}

// segments gives one segment after another, and then io.EOF.
type segments interface {
	next() (*segment, error)
}

// reader gives one set after another, each once its own trailer has been checked.
type reader struct {
	input    *input
	segments segments
	checker  checker
	builder  *builder
	// surveyed says that the envelopes are known to be sound, but for the sets and groups that were taken out.
	surveyed bool
	flaw     *flaw

	// envelope is the segments that go before the next set. The first outer of them are the interchange's.
	envelope []record.Field
	outer    int
	// bare says that the interchange has a TA1, and so far no set.
	bare bool
	raw  []byte
	line int
}

func (*reader) opened(depth, *segment) {}
func (*reader) closed(depth, *segment) {}

func (r *reader) flawed(f *flaw) {
	if r.flaw == nil && !r.surveyed {
		r.flaw = f
	}
}

// Read implements format.Reader.
func (r *reader) Read(_ context.Context, a *record.Arena) (format.Record, error) {
	for r.builder != nil {
		seg, err := r.segments.next()
		if err != nil {
			return format.Record{}, r.end(err)
		}
		r.checker.take(seg)
		if r.flaw != nil {
			return format.Record{}, r.flaw.err
		}
		complete, err := r.take(a, seg)
		if err != nil {
			return format.Record{}, fault.Default(fault.BadInput, fmt.Errorf("%s: %w", r.checker.place(), err))
		}
		if complete {
			return format.Record{Value: r.builder.finish(a), Raw: r.raw, Line: r.line}, nil
		}
	}
	return format.Record{}, io.EOF
}

// end returns what to report once the segments have ended in err.
func (r *reader) end(err error) error {
	r.input.builders.Put(r.builder)
	r.builder = nil
	if !errors.Is(err, io.EOF) {
		return err
	}
	r.checker.finish()
	if r.flaw != nil {
		return r.flaw.err
	}
	return err
}

// take builds on with a segment that the checker has passed, and reports whether that completes a record.
func (r *reader) take(a *record.Arena, seg *segment) (complete bool, err error) {
	if r.checker.isBody(seg) {
		return false, r.addToSet(a, seg)
	}
	d := r.input.dialect
	switch seg.tag {
	case d.interchange.header:
		return false, r.beginInterchange(seg)
	case d.interchange.trailer:
		if r.bare {
			r.beginRecord(nil)
		}
		return r.bare, nil
	case d.group.trailer:
		r.envelope = r.envelope[:r.outer]
		return false, nil
	case d.set.header:
		r.bare = false
		r.raw = r.raw[:0]
		r.line = seg.line
		r.beginRecord(r.layoutFor(seg))
	case d.set.trailer:
		r.raw = r.builder.appendSegment(r.raw, seg.data)
		return true, nil
	}
	if !r.checker.scopes[inSet].open {
		return false, r.addToEnvelope(seg)
	}
	return false, r.addToSet(a, seg)
}

func (r *reader) addToSet(a *record.Arena, seg *segment) error {
	r.raw = seg.syntax.appendSegment(r.raw, seg.data)
	if len(r.raw) > record.MaxSize {
		return fmt.Errorf("the %s is %s", r.input.dialect.set.noun, record.OverLimit)
	}
	return r.builder.add(a, seg)
}

func (r *reader) beginInterchange(seg *segment) error {
	header, err := r.builder.own(seg)
	header.Value = record.NewNotedSegment(header.Value.Fields(), r.builder.note())
	r.envelope = append(r.envelope[:0], header)
	r.outer = 1
	r.bare = false
	r.raw = r.raw[:0]
	r.line = seg.line
	return err
}

func (r *reader) addToEnvelope(seg *segment) error {
	const mostServices = 10_000
	if len(r.envelope) > mostServices {
		return errors.New("there are more segments before the first group than the limit of 10,000")
	}
	field, err := r.builder.own(seg)
	r.envelope = append(r.envelope, field)
	if seg.tag != r.input.dialect.group.header {
		r.outer = len(r.envelope)
		r.bare = r.bare || seg.tag == "TA1"
		r.raw = r.builder.appendSegment(r.raw, seg.data)
	}
	return err
}

func (r *reader) layoutFor(header *segment) []member {
	if len(r.input.layouts) == 0 {
		return nil
	}
	return r.input.layouts[string(r.input.dialect.typeOf(header))]
}

// typeOf returns the type of set that a header names.
func (d *dialect) typeOf(header *segment) []byte {
	x := header.syntax
	kind, _, _ := bytes.Cut(x.element(header.data, d.typeAt), []byte(x.Component))
	return kind
}

func (r *reader) beginRecord(layout []member) {
	b := r.builder
	b.begin(layout)
	for _, field := range r.envelope {
		b.attach(0, b.of(field.Name), field.Value)
	}
}
