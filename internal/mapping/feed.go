package mapping

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// feed gives a run the events of input 1, and then io.EOF. An event is valid
// until the next call, and its values until the arena is reset.
type feed interface {
	next(ctx context.Context, arena *record.Arena) (event, error)
}

// singleFeed runs a map that has no input once.
type singleFeed struct{ done bool }

func (f *singleFeed) next(context.Context, *record.Arena) (event, error) {
	if f.done {
		return event{}, io.EOF
	}
	f.done = true
	return event{}, nil
}

type kafkaFeed struct {
	*Runner
	source *work.Reader
	tally  *traffic
}

func (f *kafkaFeed) next(ctx context.Context, _ *record.Arena) (e event, err error) {
	err = f.retrying(ctx, f.inputs[0].retry, func() error {
		e.messages, err = f.source.Next(ctx)
		return err
	})
	for i := range e.messages {
		f.tally.add(len(e.messages[i].Value))
	}
	return e, err
}

// fileFeed gives a file's records the shape of messages: the topic is the
// file's name, the offset counts from 0, and the timestamp is the run's start.
type fileFeed struct {
	in      *input
	reader  *record.Reader
	rules   bool
	message [1]header.Message
	tally   *traffic
}

func (r *Runner) newFileFeed(file io.Reader, tally *traffic) (_ *fileFeed, err error) {
	in := r.inputs[0]
	codec := in.codec
	if r.logic == byProgram && in.verbatim() {
		if codec, err = record.NewCodec(record.Options{Format: record.Bytes}); err != nil {
			return nil, err
		}
	}
	f := &fileFeed{in: in, reader: r.newReader(in, codec, file), rules: r.logic == byRules, tally: tally}
	f.message[0] = header.Message{Offset: -1, Timestamp: time.Now().UnixMilli()}
	if in.medium == inFile {
		f.message[0].Topic = filepath.Base(in.path)
	}
	return f, nil
}

func (f *fileFeed) next(_ context.Context, arena *record.Arena) (event, error) {
	value, err := f.reader.Read(arena)
	if err != nil {
		return event{}, f.in.readError(err)
	}
	m := &f.message[0]
	m.Offset, m.Value = m.Offset+1, f.reader.Raw()
	f.tally.add(len(m.Value))
	var e event
	if format := f.in.format; format != record.Bytes && format != record.XML && (f.rules || !f.in.verbatim()) {
		e.line = f.reader.Line()
	}
	if f.rules {
		e.value = record.Message(arena, m, value)
	} else {
		e.messages = f.message[:]
	}
	return e, nil
}

func (r *Runner) newReader(in *input, codec *record.Codec, file io.Reader) *record.Reader {
	reader := codec.NewReader(file)
	reader.Warn = func(text string) { r.warnAboutFile(in, text) }
	return reader
}

func (r *Runner) warnAboutFile(in *input, text string) {
	r.warnOnce(fmt.Sprintf("%s: %s: %s", in, in.location(), text))
}

// readError names the file, unless err is its end or came from a commit on the way.
func (in *input) readError(err error) error {
	if fromCommit(err) || errors.Is(err, io.EOF) {
		return err
	}
	return fault.Default(fault.SourceDown, fmt.Errorf("%s: %w", in.location(), err))
}

// integralFeed makes one event of all that another feed gives.
type integralFeed struct {
	feed
	done bool
}

func (f *integralFeed) next(ctx context.Context, _ *record.Arena) (event, error) {
	var whole event
	var values []record.Value
	for !f.done {
		e, err := f.feed.next(ctx, nil)
		if f.done = errors.Is(err, io.EOF); err != nil && !f.done {
			return event{}, err
		}
		for i := range e.messages {
			whole.messages = append(whole.messages, e.messages[i].Clone())
		}
		if !e.value.IsNil() {
			values = append(values, e.value)
		}
	}
	if len(whole.messages)+len(values) == 0 {
		return event{}, io.EOF
	}
	whole.value = record.NewList(values)
	return whole, nil
}

// openFile opens an input that is not on Kafka. If reading it can block, idle
// is called, unless it is nil, before each wait.
func (r *Runner) openFile(ctx context.Context, in *input, idle func() error) (io.ReadCloser, error) {
	switch {
	case in.medium == inline:
		return io.NopCloser(strings.NewReader(in.data)), nil
	case in.medium == onStream && r.options.Stdin == nil:
		return nil, fault.Hint(fault.New(fault.Usage, "there is no standard input here"), "name a file")
	case in.medium == onStream:
		return newPipe(ctx, io.NopCloser(r.options.Stdin), idle), nil
	}
	file, err := os.Open(in.path)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return newPipe(ctx, file, idle), nil
	}
	return file, nil
}
