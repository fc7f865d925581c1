package edi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/transform"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// NewAnsweringReader implements format.Answerer.
func (in *input) NewAnsweringReader(file io.Reader) format.Reader {
	return &answering{input: in, scanner: newScanner(in.dialect, in.encoding, file)}
}

// Prepare implements format.Answerer. A partner that sends EBCDIC expects it back.
func (in *input) Prepare(output format.Codec) {
	if out, ok := output.(*codec); ok && out.output.encoding.Charset == nil {
		out.output.encoding = in.encoding
	}
}

// answering gives, for each interchange, its rejected parts, then its accepted sets, and then its reply.
type answering struct {
	input   *input
	scanner *scanner
	spool   spool
	// ahead is the header of the next interchange, if it has been scanned in place of a trailer.
	ahead *segment

	// survey is nil between interchanges.
	survey   *survey
	line     int
	rejected []rejection
	sets     *reader
}

// Read implements format.Reader.
func (r *answering) Read(ctx context.Context, a *record.Arena) (read format.Record, err error) {
	defer func() {
		if err != nil {
			r.spool.reset()
		}
	}()
	if r.survey == nil {
		if err := r.surveyNext(); err != nil {
			return read, err
		}
	}
	s := r.survey
	if len(r.rejected) > 0 {
		part := r.rejected[0]
		r.rejected = r.rejected[1:]
		reason := fmt.Errorf("%w; the %s is rejected", part.flaw.err, r.input.dialect.levelAt(part.depth).noun)
		save := func(w io.Writer) error { return r.save(w, s.checker.syntax, part) }
		return format.Record{Verdict: &format.Verdict{Rejected: reason, Save: save}}, nil
	}
	read, err = r.sets.Read(ctx, a)
	if !errors.Is(err, io.EOF) {
		return read, err
	}
	r.survey = nil
	header := record.NewObject([]record.Field{{Name: r.input.dialect.interchange.header, Value: s.whole.header}})
	return format.Record{Value: header, Line: r.line, Verdict: &format.Verdict{Reply: s.reply}}, nil
}

// surveyNext spools the next interchange and checks all of its envelopes.
func (r *answering) surveyNext() error {
	r.spool.reset()
	s := &survey{builder: r.input.takeBuilder()}
	s.checker = checker{dialect: r.input.dialect, listener: s}
	for s.whole == nil || s.open[inInterchange] != nil {
		if err := r.surveySegment(s); err != nil {
			return err
		}
		if s.err != nil {
			return fault.Default(fault.BadInput, fmt.Errorf("%s: %w", s.checker.place(), s.err))
		}
	}
	r.input.builders.Put(s.builder)
	r.survey = s
	r.rejected = s.whole.rejections(nil)
	accepted := []span{s.whole.span}
	for _, part := range r.rejected {
		accepted[len(accepted)-1].to = part.from
		accepted = append(accepted, span{part.to, s.whole.to})
	}
	r.sets = r.input.newReader(r.spool.replay(s.checker.syntax, accepted...))
	r.sets.surveyed = true
	return nil
}

func (r *answering) surveySegment(s *survey) (err error) {
	seg := r.ahead
	r.ahead = nil
	if seg == nil {
		seg, err = r.scanner.next()
	}
	s.at = span{r.spool.size(), r.spool.size()}
	switch {
	case errors.Is(err, io.EOF) && s.whole != nil:
		s.checker.finish()
		return nil
	case err != nil:
		return err
	case s.whole == nil:
		r.line = seg.line
	case seg.tag == r.input.dialect.interchange.header:
		r.ahead = seg
		s.checker.abandon(inInterchange, seg.tag)
		return nil
	}
	if err := r.spool.add(seg); err != nil {
		return err
	}
	s.at.to = r.spool.size()
	s.acknowledges = s.acknowledges || seg.tag == "TA1"
	s.checker.take(seg)
	return nil
}

// save writes a rejected part within copies of the envelopes around it, in the encoding that it came in.
func (r *answering) save(w io.Writer, x *syntax, part rejection) error {
	var spans []span
	for _, outer := range part.around {
		spans = append(spans, span{outer.from, outer.headerEnd})
	}
	var pending []byte
	if charset := r.scanner.in.Charset; charset != nil && len(charset.Mark) > 0 {
		pending = []byte(textfile.UTF8Mark) // which comes before the card's encoding
	} else if x.converted {
		w = transform.NewWriter(w, charset.Encoding.NewEncoder())
	}
	pending = append(pending, x.advice...)
	for segments := r.spool.replay(x, append(spans, part.span)...); ; {
		seg, err := segments.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		pending = x.appendSegment(pending, seg.data)
		if len(pending) < spoolMemory {
			continue
		}
		if _, err := w.Write(pending); err != nil {
			return err
		}
		pending = pending[:0]
	}
	for _, outer := range slices.Backward(part.around) {
		trailer := r.input.dialect.levelAt(outer.depth).trailer + x.Element + "1" + x.Element + outer.control
		pending = x.appendSegment(pending, []byte(trailer))
	}
	_, err := w.Write(pending)
	return err
}
