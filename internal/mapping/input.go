package mapping

import (
	"context"
	"errors"
	"io"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema"
)

// KeyIndex as a card's index stands for the message key.
const KeyIndex = "$key"

// InputCard is one of the inputs of a map.
type InputCard struct {
	card.Entry
	// Shape is that of its messages, or of those that its file stands in for. It may be nil.
	Shape    *card.Shape
	Integral bool
	// Captured says that its file holds what get --format json writes.
	Captured bool
	// Answered says that some output acknowledges it.
	Answered bool
	// Unique is nil unless duplicates are passed over.
	Unique *Unique
	// Index, Refresh and Follow are the keys of a look-up table.
	Index   string
	Refresh time.Duration
	Follow  bool

	ownMessages bool
	fileCheck   *fileCheck // nil without the key check
}

// Replace has c stand in for the card. Its data is in the shape of get --format json if captured is set.
func (in *InputCard) Replace(c card.Card, captured bool) error {
	former := in.Shape
	in.Captured = captured
	in.use(c)
	if in.standsIn() {
		in.Shape = former
	}
	return in.Blame(standIn(in.Entry, in.Shape))
}

func (in *InputCard) use(c card.Card) {
	in.Card, in.Shape = c, c.Traits().Shape
	in.ownMessages = in.Shape != nil
}

// standsIn reports whether the card's records take the shape of the messages that they replace.
// A program gets an ordinary file byte for byte, so there they do not.
func (in *InputCard) standsIn() bool { return !in.ownMessages && (in.Rules || in.Captured) }

// OwnMessages reports whether the card's kind gives messages.
func (in *InputCard) OwnMessages() bool { return in.ownMessages }

// HasMessages reports whether the card gives messages, and not a file's records.
func (in *InputCard) HasMessages() bool { return in.ownMessages || in.Captured }

// Listed reports whether rules see a list of messages where there would be one.
func (in *InputCard) Listed() bool { return in.Integral || in.Shape != nil && in.Shape.Layout.Logical }

// Follows is false for a card that an override has pointed at a file, which is then read once.
func (in *InputCard) Follows() bool {
	_, can := in.Card.(card.Follower)
	return in.Follow && can
}

// Verbatim reports whether a program gets the card's file as it is, not record by record.
func (in *InputCard) Verbatim() bool {
	return !in.HasMessages() && (in.Format.Opaque && !format.Cuts(in.Codec) || in.Integral || in.Number > 1)
}

// StreamOptions is the shape in which a program gets the card's messages.
func (in *InputCard) StreamOptions(warn func(string)) header.Options {
	options := header.Options{Format: in.Stream, Warn: warn}
	if in.Shape != nil {
		options.Layout, options.Nested = in.Shape.Layout, schema.Nested(in.Shape.Schemas)
	}
	return options
}

// Decoder returns what converts the card's messages, or nil if they stay bytes.
func (in *InputCard) Decoder(env *card.Env) (*schema.Decoder, error) {
	if converter, ok := in.Card.(card.Converter); ok {
		return converter.Decoder(env)
	}
	if in.Captured && in.Shape != nil {
		return schema.StandInDecoder(in.Shape.Schemas, env.Log)
	}
	return nil, nil
}

// Decode reads the value of a message in the card's format. It names -VHM where that fails on what looks like a registry's message.
func (in *InputCard) Decode(ctx context.Context, a *record.Arena, data []byte) (record.Value, error) {
	value, err := format.Decode(ctx, in.Codec, a, data)
	if err != nil && fault.IsData(err) && schema.HasPrefix(data) {
		err = fault.Hint(err, "%s", schema.PrefixHint)
	}
	return value, err
}

// ReadError names the content, unless err is its end or came from a commit on the way.
func ReadError(content *card.Content, err error) error {
	if card.FromCommit(err) || errors.Is(err, io.EOF) {
		return err
	}
	return fault.Default(fault.SourceDown, &card.LocatedError{Place: content.Location, Err: err})
}

// Unzip returns the content as the card's format reads it, which is unpacked if its name ends in .gz.
// A format that does not look into its files gets their bytes as they are.
func (in *InputCard) Unzip(env *card.Env, content *card.Content) (*card.Content, error) {
	if !gz.Named(content.Name) || in.Format.Opaque && !format.Cuts(in.Codec) && !in.Captured {
		return content, nil
	}
	allowance := int64(gz.Streamed)
	if in.Integral || in.Number > 1 {
		allowance = gz.Held
	}
	if file, ok := content.Bytes.(io.ReadSeeker); ok && in.Number == 1 && env.Deck.BurstScope && !in.Traits().Unpacks {
		if err := gz.Verify(file, allowance); err != nil {
			return nil, ReadError(content, err)
		}
	}
	unpacked := *content
	unpacked.Bytes = gz.NewReader(content.Bytes, allowance)
	return &unpacked, nil
}
