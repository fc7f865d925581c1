package edi

import (
	"errors"
	"slices"
	"strconv"

	"kafka-adapter/internal/format/record"
)

const (
	// mostListed is how many accepted sets a reply names. Past that it names only those that are rejected.
	mostListed = 10_000
	// mostVerdicts is the limit on an interchange's groups and rejected sets, which bounds the memory of its reply.
	mostVerdicts = 50_000
)

var errTooManyVerdicts = errors.New("the interchange has more groups and rejected sets than the limit of 50,000")

// A verdict is what was found of one envelope.
type verdict struct {
	span
	// headerEnd is where the header's segment ends in the spool.
	headerEnd int64
	header    record.Value
	control   string
	flaw      *flaw // the first
	// parts are an interchange's groups, and the sets that are to be named.
	parts []*verdict
	depth depth
	// declared is what the trailer counts, or -1. The others count sets.
	declared, received, accepted int
}

// A survey is the listener that finds the verdicts of one interchange.
type survey struct {
	checker checker
	builder *builder
	// at is the span of the latest segment.
	at   span
	open [3]*verdict
	// whole is the interchange's verdict.
	whole *verdict
	// setHeader is that of the open set, which becomes a value only if the set is named.
	setHeader segment
	set       verdict
	sets      int
	kept      int
	// answerable says that the interchange has a set that is no acknowledgement, and acknowledges that it has one that is.
	answerable, acknowledges bool
	err                      error
}

func (s *survey) opened(at depth, header *segment) {
	v := &s.set
	if at == inSet {
		s.sets++
		s.setHeader = segment{data: append(s.setHeader.data[:0], header.data...), tag: s.checker.set.header, syntax: header.syntax}
		isAnswer := slices.Contains(s.checker.answers, string(s.checker.typeOf(header)))
		s.acknowledges = s.acknowledges || isAnswer
		s.answerable = s.answerable || !isAnswer
	} else {
		v = new(verdict)
	}
	*v = verdict{span: s.at, headerEnd: s.at.to, depth: at, declared: -1}
	s.open[at] = v
	if at == inSet {
		return
	}
	v.header = s.valueOf(header)
	v.control = string(s.checker.scopes[at].control)
	if at == inInterchange {
		s.whole = v
	} else {
		s.whole.parts = append(s.whole.parts, v)
		s.count()
	}
}

func (s *survey) valueOf(header *segment) record.Value {
	field, err := s.builder.own(header)
	if s.err == nil {
		s.err = err
	}
	return field.Value
}

func (s *survey) count() {
	s.kept++
	if s.kept > mostVerdicts && s.err == nil {
		s.err = errTooManyVerdicts
	}
}

func (s *survey) flawed(f *flaw) {
	if v := s.open[f.depth]; v.flaw == nil {
		v.flaw = f
	}
}

func (s *survey) closed(at depth, trailer *segment) {
	v := s.open[at]
	s.open[at] = nil
	v.to = s.at.from
	if trailer != nil {
		v.to = s.at.to
		if declared, err := strconv.Atoi(string(trailer.syntax.element(trailer.data, 1))); err == nil {
			v.declared = declared
		}
	}
	if at != inSet {
		return
	}
	around := s.open[s.checker.around()]
	around.received++
	if v.flaw == nil {
		around.accepted++
	} else {
		s.count()
	}
	if v.flaw != nil || s.sets <= mostListed {
		named := *v
		named.header = s.valueOf(&s.setHeader)
		around.parts = append(around.parts, &named)
	}
}

// A rejection is a part that is rejected, with the envelopes around it from the outside in.
type rejection struct {
	*verdict
	around []*verdict
}

// rejections returns the outermost rejected parts of v, in order.
func (v *verdict) rejections(around []*verdict) (found []rejection) {
	if v.flaw != nil {
		return []rejection{{v, around}}
	}
	around = append(slices.Clip(around), v)
	for _, part := range v.parts {
		found = append(found, part.rejections(around)...)
	}
	return found
}
