package edi

import (
	"context"
	"errors"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var outputKeys []format.Key

type output struct{}

func newOutput(*dialect, text.Encoding, format.Card) (*output, error) { return &output{}, nil }

func (*output) Encode(context.Context, []byte, record.Value) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

func (*output) AppendBody([]byte, record.Value) ([]byte, error) { return nil, errors.ErrUnsupported }

func (*output) NewEnvelope(format.File) format.Envelope { return format.Frame{} }
