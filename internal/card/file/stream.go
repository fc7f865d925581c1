package file

import (
	"context"
	"io"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/window"
)

// stream is standard input or standard output.
type stream struct{ spec *card.Spec }

// NewStreamCard returns the card for the standard stream on the spec's side.
func NewStreamCard(spec *card.Spec) card.Card { return &stream{spec} }

func (s *stream) location() string { return "standard " + string(s.spec.Side) }

func (s *stream) Traits() card.Traits {
	return card.Traits{Location: s.location(), Prints: s.spec.Side == card.Output}
}

func (*stream) Check(context.Context, *card.Env) error { return nil }

// Review implements card.Reviewer.
func (s *stream) Review(d *card.Deck) error {
	switch {
	case s.spec.Side == card.Output:
		return nil
	case card.Own[*stream](d)[0] != s:
		return s.spec.Blame(fault.Refuse("an earlier card reads standard input already", "give one of them a file"))
	case s.spec.Fields.Get("refresh").Duration(0) > 0:
		return s.spec.Blame(fault.Refuse("standard input cannot be read again", "remove refresh, or name a file"))
	}
	return nil
}

// Open implements card.Opener.
func (s *stream) Open(ctx context.Context, env *card.Env, idle func() error) (*card.Content, error) {
	if env.Stdin == nil {
		return nil, fault.Hint(fault.New(fault.Usage, "there is no standard input here"), "name a file")
	}
	pipe := window.Pipe{ReadCloser: io.NopCloser(env.Stdin), Context: ctx, Idle: idle}
	return &card.Content{Location: s.location(), Delivery: deliveryOf(env.Stdin), Bytes: pipe}, nil
}

// Writer implements card.Writable.
func (s *stream) Writer(_ context.Context, env *card.Env) (card.Writer, error) {
	w := newWriter(s.spec, env)
	w.use(NewStream(s.location(), env.Stdout, w.envelopes(true)))
	return w, nil
}
