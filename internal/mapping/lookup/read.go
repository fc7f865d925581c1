package lookup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
)

// Try reads a table to find its mistakes, and keeps nothing. It calls progress for each message or record.
func Try(ctx context.Context, env *card.Env, in *mapping.InputCard, progress func()) error {
	_, err := read(ctx, env, in, progress)
	return err
}

// reading fills one table.
type reading struct {
	*table
	env      *card.Env
	in       *mapping.InputCard
	progress func()
}

func read(ctx context.Context, env *card.Env, in *mapping.InputCard, progress func()) (*table, error) {
	r := &reading{table: &table{asOf: time.Now()}, env: env, in: in, progress: progress}
	var err error
	switch source := in.Card.(type) {
	case card.Table:
		err = r.fromMessages(ctx, func(ctx context.Context, visit func(*header.Message) error) (err error) {
			r.consumed, err = source.Scan(ctx, env, !in.Rules, visit) // rows decodes them for rules, with no JSON in between
			return err
		})
	case card.Opener:
		err = r.fromContent(ctx, source)
	default:
		err = fault.New(fault.Usage, "it cannot be a look-up table")
	}
	if err == nil && r.tally.Messages == 0 {
		err = env.NoData(in.Spec)
	}
	if err != nil && r.consumed != nil {
		err = errors.Join(err, r.consumed.Close())
	}
	return r.table, err
}

func (r *reading) fromMessages(ctx context.Context, source func(context.Context, func(*header.Message) error) error) error {
	each := func(visit func(*header.Message) error) error {
		return source(ctx, func(m *header.Message) error {
			r.progress()
			r.tally.Add(len(m.Value))
			return visit(m)
		})
	}
	if !r.in.Rules {
		var stream bytes.Buffer
		writer := header.NewWriter(&stream, r.in.StreamOptions(r.env.WarnOnce))
		err := errors.Join(each(writer.Write), writer.Flush())
		r.stream = stream.Bytes()
		return err
	}
	decoder, err := r.in.Decoder(r.env)
	if err != nil {
		return err
	}
	rows := newRows(r.env, r.in, decoder)
	if err := each(func(m *header.Message) error { return rows.addMessage(ctx, m) }); err != nil {
		return err
	}
	r.value, err = rows.finish()
	return err
}

func (r *reading) fromContent(ctx context.Context, source card.Opener) error {
	content, err := source.Open(ctx, r.env, nil)
	if err != nil {
		return err
	}
	if content.Close != nil {
		defer content.Close() //nolint:errcheck // it was only read
	}
	content, err = r.in.Unzip(r.env, content)
	switch {
	case err != nil:
		return err
	case r.in.Captured:
		return r.fromMessages(ctx, r.in.ReadCaptured(content).Each)
	case r.in.Rules:
		return r.fromRecords(ctx, content)
	}
	r.stream, err = io.ReadAll(content.Bytes)
	if len(r.stream) > 0 {
		r.tally.Add(len(r.stream))
	}
	return fault.Default(fault.SourceDown, err)
}

func (r *reading) fromRecords(ctx context.Context, content *card.Content) (err error) {
	in := r.in
	warn := func(text string) { r.env.WarnOnce(fmt.Sprintf("%s: %s: %s", in, content.Location, text)) }
	rows := newRows(r.env, in, nil)
	reader, unit := content.Rows, "row"
	if reader == nil {
		reader, unit = in.Codec.NewReader(content.Bytes, warn), "line"
	}
	checker := in.NewChecker(r.env, content)
	for {
		rows.arena.Reset()
		row, err := reader.Read(ctx, rows.arena)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return mapping.ReadError(content, err)
		}
		r.progress()
		if checker != nil {
			m := &header.Message{Topic: content.Name, Offset: r.tally.Messages, Value: row.Raw}
			if err := checker.Add(row.Value, record.Message(rows.arena, m, row.Value), row.Line); err != nil {
				return err
			}
		}
		r.tally.Add(len(row.Raw))
		if err := rows.add(row.Value); err != nil {
			return fmt.Errorf("%s: %s %d: %w", content.Location, unit, row.Line, err)
		}
	}
	if r.tally.Messages == 0 {
		var wanted format.Wanted
		if in.Index != "" {
			wanted.Needed = []string{in.Index}
		}
		if err := format.CheckRowless(reader, wanted); err != nil {
			return mapping.ReadError(content, err)
		}
	}
	if err := checker.Finish(); err != nil {
		return err
	}
	if rows.padded != "" {
		warn(fmt.Sprintf("the %s %s is found only by that very text; remove its spaces or final zeros if they mean nothing", in.Index, rows.padded))
	}
	r.value, err = rows.finish()
	return err
}
