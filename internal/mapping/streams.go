package mapping

import (
	"bytes"
	"cmp"
	"io"
	"strconv"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/schema"
)

// maxKeyVariable keeps KAFKA_KEY under every system's limit. Past that the
// program could not start, and one message would pass for an outage.
const maxKeyVariable = 16 << 10

// streamOptions is the shape in which a program gets the card's messages.
func (in *input) streamOptions(warn func(string)) header.Options {
	options := header.Options{Format: in.stream, Warn: warn}
	if settings := in.settings(); settings != nil {
		options.Layout, options.Nested = settings.Layout, schema.Nested(settings.Schemas)
	}
	return options
}

// verbatim reports whether a program gets the card's file as it is, not record by record.
func (in *input) verbatim() bool {
	return !in.hasMessages() && (in.format.Opaque && !plain.HasRecordLength(in.codec) || in.integral || in.number > 1)
}

// Input implements program.Burst.
func (b *burst) Input(card int, w io.Writer) error {
	switch {
	case card > len(b.inputs):
		return nil
	case card > 1:
		_, err := w.Write(b.tables[card-2].Load().stream)
		return err
	case b.inputs[0].verbatim():
		_, err := w.Write(b.messages[0].Value)
		return err
	case b.toProgram == nil:
		b.toProgram = header.NewWriter(w, b.inputs[0].streamOptions(b.warnText))
	}
	b.toProgram.Reset(w)
	for i := range b.messages {
		if err := b.toProgram.Write(&b.messages[i]); err != nil {
			return about(b.inputs[0], err)
		}
	}
	return b.toProgram.Flush()
}

// Output implements program.Burst.
func (b *burst) Output(card int, r io.Reader) error {
	if card > len(b.outputs) {
		_, _ = io.Copy(b.options.Stderr, r) // with no output card, what it prints is only a log
		return nil
	}
	i := card - 1
	out, to := b.outputs[i], &b.destinations[i]
	switch {
	case to.file != nil:
		written, err := io.Copy(fileWriter{b, to}, r)
		if written > 0 {
			b.tally[i].add(int(written))
			err = cmp.Or(err, b.unit.Write(to.file, b.origin(), nil))
		}
		return about(out, err)
	case to.target == nil:
		return nil
	case b.fromOutput[i] == nil:
		b.fromOutput[i] = header.NewReader(r, header.Options{Format: out.stream, Layout: out.producer.Layout, Warn: b.warnText, Nested: schema.Nested(out.producer.Schemas)})
	}
	var key []byte
	if !carriesKeys(out.stream, out.producer.Layout) {
		key = b.inheritedKey(out)
	}
	b.fromOutput[i].Reset(r)
	return about(out, b.sendAll(b.fromOutput[i], to.target, key, &b.tally[i]))
}

func carriesKeys(format header.Format, layout header.Layout) bool {
	return format == header.JSON || isRaw(format) && layout.Version != 0
}

func isRaw(format header.Format) bool { return format == "" || format == header.Raw }

// Env implements program.Burst.
func (b *burst) Env() []string {
	if len(b.messages) != 1 || !b.inputs[0].hasMessages() {
		return nil
	}
	m := &b.messages[0]
	env := []string{
		"KAFKA_TOPIC=" + m.Topic,
		"KAFKA_PARTITION=" + strconv.Itoa(int(m.Partition)),
		"KAFKA_OFFSET=" + strconv.FormatInt(m.Offset, 10),
		"KAFKA_TIMESTAMP=" + strconv.FormatInt(m.Timestamp, 10),
	}
	if m.Key != nil && len(m.Key) <= maxKeyVariable && bytes.IndexByte(m.Key, 0) < 0 {
		env = append(env, "KAFKA_KEY="+string(m.Key))
	}
	return env
}
