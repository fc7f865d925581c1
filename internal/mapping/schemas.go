package mapping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema"
)

// settleSchemas puts a schema on the codec of each card that has the key schema, or that stands in for one with -VSCHEMA.
func (m *Map) settleSchemas() error {
	for _, in := range m.Inputs {
		if err := settleSchema(in.Entry, in.Shape); err != nil {
			return err
		}
	}
	for _, out := range m.Outputs {
		if err := settleSchema(out.Entry, out.shape()); err != nil {
			return err
		}
	}
	return nil
}

// shape is that of the card's messages, or of those that its file stands in for. It may be nil.
func (out *OutputCard) shape() *card.Shape {
	if own := out.Traits().Shape; own != nil || !out.Spec.Rules {
		return own
	}
	return kinds.StandIn(out.Spec)
}

func settleSchema(e card.Entry, shape *card.Shape) error {
	key := e.Fields.Get("schema")
	if !key.Present() {
		return e.Blame(standIn(e, shape))
	}
	switch json, _ := formats.Converted(); {
	case !e.Rules:
		return key.Wrap(fault.Hint(errors.New("schema belongs to a map with rules"), "for a program's topic, use -VHM json -VSCHEMA FILE"))
	case shape != nil && shape.Schemas.Value.Mode != "":
		return key.Wrap(fault.Hint(errors.New("-VHM gives this card its schema"), "remove schema, and name the file with -VSCHEMA"))
	case e.Format != json:
		return key.Wrap(fault.Hint(fmt.Errorf("schema needs format json, and this card's format is %s", e.Format.Name), "set format: json"))
	}
	key.Conceal(e.Resources)
	path, err := e.Resources.ExpandOrFail(key.Text())
	if _, missing := errors.AsType[*commands.MissingError](err); missing && e.Resources.Missing != nil {
		return nil // validate goes on without it
	}
	if err != nil {
		return key.Wrap(err)
	}
	_, err = os.Stat(e.InDir(path))
	if err := key.Reword(err, "file that can be read", "give the schema's path, from the map's folder"); err != nil {
		return key.Wrap(err)
	}
	filter, err := schema.LoadJSON(e.InDir(path))
	if err != nil {
		return key.Wrap(err)
	}
	e.Codec = &checkedCodec{Codec: e.Codec, filter: filter}
	return nil
}

// standIn has the records of a file go through the -VSCHEMA of the topic that it replaces.
func standIn(e card.Entry, shape *card.Shape) error {
	if !e.Rules || e.Traits().Shape != nil || shape == nil || shape.Schemas.Value.File == "" {
		return nil
	}
	filter, err := schema.LoadStandIn(shape.Schemas)
	if err != nil {
		return err
	}
	e.Codec = &checkedCodec{Codec: Unchecked(e.Codec), filter: filter, filesOnly: true}
	return nil
}

// Unchecked returns a card's codec without its schema.
func Unchecked(codec format.Codec) format.Codec {
	if checked, ok := codec.(*checkedCodec); ok {
		return checked.Codec
	}
	return codec
}

// checkedCodec holds what a card reads, or what it writes, to a schema.
type checkedCodec struct {
	format.Codec
	filter *schema.Filter
	// filesOnly says that the card's Decoder sees to its messages.
	filesOnly bool
}

// Files implements card.Dependent.
func (c *checkedCodec) Files() []string {
	if inner, ok := c.Codec.(card.Dependent); ok {
		return slices.Concat(inner.Files(), c.filter.Files())
	}
	return c.filter.Files()
}

func (c *checkedCodec) Decode(ctx context.Context, a *record.Arena, data []byte) (record.Value, error) {
	v, err := c.Codec.Decode(ctx, a, data)
	if err != nil || c.filesOnly {
		return v, err
	}
	return c.filter.Read(a, v)
}

func (c *checkedCodec) Encode(ctx context.Context, dst []byte, v record.Value) ([]byte, error) {
	if err := c.filter.Write(v); err != nil {
		return dst, err
	}
	return c.Codec.Encode(ctx, dst, v)
}

func (c *checkedCodec) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	if err := c.filter.Write(v); err != nil {
		return dst, err
	}
	return c.Codec.AppendBody(dst, v)
}

func (c *checkedCodec) NewReader(file io.Reader, warn func(string)) format.Reader {
	return &checkedReader{Reader: c.Codec.NewReader(file, warn), filter: c.filter, warn: warn}
}

type checkedReader struct {
	format.Reader
	filter  *schema.Filter
	warn    func(string)
	skipped func(line int) // may be nil
}

// OnSkip has a card's reader tell of each record that -DFM skip passes over. The reader may be nil.
func OnSkip(reader format.Reader, skipped func(line int)) {
	if checked, ok := reader.(*checkedReader); ok {
		checked.skipped = skipped
	}
}

func (r *checkedReader) Read(ctx context.Context, a *record.Arena) (format.Record, error) {
	for {
		read, err := r.Reader.Read(ctx, a)
		if err != nil {
			return read, err
		}
		converted, err := r.filter.Read(a, read.Value)
		if err == nil {
			read.Value = converted
			return read, nil
		}
		switch r.filter.OnFailure {
		case "skip":
			r.warn("a record is skipped: " + err.Error())
			if r.skipped != nil {
				r.skipped(read.Line)
			}
		case "bytes":
			r.warn("a record passes unchanged: " + err.Error())
			return read, nil
		default:
			return format.Record{}, fmt.Errorf("line %d: %w", read.Line, err)
		}
	}
}

// Unchecked implements format.Checking.
func (c *checkedCodec) Unchecked() format.Codec { return c.Codec }
