package burst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/work"
)

// MaxFiles is how many files one commit may have to hold open.
const MaxFiles = 10_000

// ErrTooManyFiles means that PUT calls have gone past that.
var ErrTooManyFiles = fault.New(fault.BadOutput, "PUT has made more than the limit of %d files for one commit", MaxFiles)

// Events gives the events of input 1, and then io.EOF. An event is valid
// until the next call, and its values until the arena is reset.
type Events interface {
	Next(ctx context.Context, arena *record.Arena) (Event, error)
}

// Records returns the events in some content of input 1, and counts its records in tally.
func (r *Runner) Records(content *card.Content, tally *card.Traffic) (Events, error) {
	in := r.Map.First()
	content, err := in.Unzip(r.Env, content)
	if err != nil {
		return nil, err
	}
	records := r.newRecords(content, tally)
	var events Events = records
	switch {
	case in.Integral:
		events = r.Integral(records)
	case in.Listed():
		events = &batches{records: records}
	}
	if r.audit != nil {
		events = account(events, records)
	}
	return events, nil
}

// Unpack has run build each event of the file that m stands for, with b.
func (b *Burst) Unpack(ctx context.Context, u *work.Unit, from card.Unpacker, m *header.Message, tally *card.Traffic, run func(Event) error) error {
	return from.Unpack(u, m, func(content *card.Content) (int64, error) {
		before := tally.Messages
		b.Subject.Delivery = content.Delivery
		err := b.eachIn(ctx, content, tally, run)
		return tally.Messages - before, err
	})
}

func (b *Burst) eachIn(ctx context.Context, content *card.Content, tally *card.Traffic, run func(Event) error) error {
	events, err := b.runner.Records(content, tally)
	if err != nil {
		return err
	}
	opened := time.Now() // lets all misses in a followed table share one check
	for files := 0; ctx.Err() == nil; {
		b.State.Reset()
		e, err := events.Next(ctx, &b.State.Arena)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return card.About(b.first, err)
		}
		e.Fetched = opened
		if err := run(e); err != nil {
			return err
		}
		files += b.NewFiles
		if files > MaxFiles {
			return e.Locate(ErrTooManyFiles)
		}
	}
	return ctx.Err()
}

// records gives a file's records the shape of messages: the topic is the
// file's name, the offset counts from 0, and the timestamp is when it was opened.
type records struct {
	m        *mapping.Map
	in       *mapping.InputCard
	content  *card.Content
	reader   format.Reader
	captured *mapping.CapturedReader // in place of reader, under messages: json
	numbered bool                    // the file has several records, so that errors give a line
	message  [1]header.Message
	tally    *card.Traffic
	checker  *mapping.Checker
}

func (r *Runner) newRecords(content *card.Content, tally *card.Traffic) *records {
	in := r.Map.First()
	f := &records{m: r.Map, in: in, content: content, tally: tally, checker: in.NewChecker(r.Env, content)}
	if in.Captured {
		f.captured = in.ReadCaptured(content)
		return f
	}
	f.message[0] = header.Message{Topic: content.Name, Offset: -1, Timestamp: r.Env.Now().UnixMilli()}
	if content.Rows != nil {
		f.reader, f.numbered = content.Rows, true
		return f
	}
	open := in.NewReader
	if !in.Rules && in.Verbatim() {
		open = formats.Verbatim().NewReader
	} else {
		f.numbered = !in.Format.Document || format.Cuts(in.Codec)
	}
	// Each file is read once, and a watch must not remember every file's name.
	var warned []string
	f.reader = open(content.Bytes, func(text string) {
		if !slices.Contains(warned, text) {
			warned = append(warned, text)
			r.Env.Warn(fmt.Sprintf("%s: %s: %s", in, content.Location, text))
		}
	})
	return f
}

func (f *records) Next(ctx context.Context, arena *record.Arena) (Event, error) {
	m, e := &f.message[0], Event{Location: f.content.Location, Rows: f.content.Rows != nil}
	if f.captured != nil {
		line, err := f.readCaptured(ctx, arena)
		if err != nil {
			return Event{}, err
		}
		f.tally.Add(len(m.Value))
		e.Messages, e.Line = f.message[:], line
		return e, nil
	}
	read, err := f.reader.Read(ctx, arena)
	if errors.Is(err, io.EOF) && m.Offset < 0 {
		err = cmp.Or(format.CheckRowless(f.reader, f.m.WantedFields()), err)
	}
	if errors.Is(err, io.EOF) {
		return Event{}, cmp.Or(f.checker.Finish(), err)
	}
	if err != nil {
		return Event{}, mapping.ReadError(f.content, err)
	}
	if read.Verdict != nil {
		e.Verdict = read.Verdict
		e.keep = f.content.Keep
		e.Value = record.Message(arena, m, read.Value)
		return e, nil
	}
	m.Offset++
	m.Value = read.Raw
	f.tally.Add(len(m.Value))
	if f.numbered {
		e.Line = read.Line
	}
	if f.in.Rules {
		e.Value = record.Message(arena, m, read.Value)
	} else {
		e.Messages = f.message[:]
	}
	return e, f.checker.Add(read.Value, e.Value, read.Line)
}

// readCaptured reads the next message. A test may give those in place of the records of a file that has a check.
func (f *records) readCaptured(ctx context.Context, arena *record.Arena) (line int, err error) {
	m := &f.message[0]
	line, err = f.captured.Read(m)
	if errors.Is(err, io.EOF) {
		return 0, cmp.Or(f.checker.Finish(), err)
	}
	if err != nil || f.checker == nil {
		return line, err
	}
	value, err := f.in.Decode(ctx, arena, m.Value)
	if err != nil {
		return 0, mapping.ReadError(f.content, err)
	}
	return line, f.checker.Add(value, record.Message(arena, m, value), line)
}
