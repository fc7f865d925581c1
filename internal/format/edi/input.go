package edi

import (
	"context"
	"errors"
	"io"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

type input struct{}

func newInput(*dialect, text.Encoding, format.Card) *input { return nil }

func (*input) Decode(context.Context, *record.Arena, []byte) (record.Value, error) {
	return record.Value{}, errors.ErrUnsupported
}

func (*input) NewReader(io.Reader, func(string)) format.Reader { return &text.Whole{} }
