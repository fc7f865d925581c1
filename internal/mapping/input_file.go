package mapping

import (
	"cmp"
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
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/window"
)

// fileInput gives a file's records the shape of messages: the topic is the
// file's name, the offset counts from 0, and the timestamp is the run's start.
type fileInput struct {
	in       *input
	reader   format.Reader
	captured *capturedReader // in place of reader, under messages: json
	rules    bool
	numbered bool // the file has several records, so that errors give a line
	message  [1]header.Message
	tally    *traffic
	wanted   func() format.Wanted
}

func (r *Runner) newFileInput(file io.Reader, tally *traffic) (*fileInput, error) {
	return r.recordsOf(r.inputs[0], file, tally)
}

// recordsOf reads input 1 as in describes it, which for a folder has the path of one file.
func (r *Runner) recordsOf(in *input, file io.Reader, tally *traffic) (_ *fileInput, err error) {
	if in.captured {
		return &fileInput{in: in, captured: newCapturedReader(in, file), tally: tally}, nil
	}
	codec := in.codec
	if r.logic == byProgram && in.verbatim() {
		if codec, err = plain.Bytes.New(format.Options{}); err != nil {
			return nil, err
		}
	}
	f := &fileInput{in: in, reader: r.newReader(in, codec, file), rules: r.logic == byRules, tally: tally, wanted: r.wantedFields}
	f.numbered = !in.format.Document || plain.HasRecordLength(in.codec)
	f.message[0] = header.Message{Offset: -1, Timestamp: time.Now().UnixMilli()}
	if in.medium == inFile {
		f.message[0].Topic = filepath.Base(in.path)
	}
	return f, nil
}

func (f *fileInput) next(ctx context.Context, arena *record.Arena) (event, error) {
	if f.captured != nil {
		return f.nextCaptured()
	}
	read, err := f.reader.Read(ctx, arena)
	if errors.Is(err, io.EOF) && f.message[0].Offset < 0 {
		err = cmp.Or(checkRowless(f.reader, f.wanted()), err)
	}
	if err != nil {
		return event{}, f.in.readError(err)
	}
	m := &f.message[0]
	m.Offset, m.Value = m.Offset+1, read.Raw
	f.tally.add(len(m.Value))
	var e event
	if f.numbered && (f.rules || !f.in.verbatim()) {
		e.line = read.Line
	}
	if f.rules {
		e.value = record.Message(arena, m, read.Value)
	} else {
		e.messages = f.message[:]
	}
	return e, nil
}

func (r *Runner) newReader(in *input, codec format.Codec, file io.Reader) format.Reader {
	return codec.NewReader(file, func(text string) { r.warnAboutFile(in, text) })
}

func (r *Runner) warnAboutFile(in *input, text string) {
	text = fmt.Sprintf("%s: %s: %s", in, in.location(), text)
	if in.folder != nil {
		r.options.Log.Warn(text) // a watch must not remember every file's name
		return
	}
	r.warnOnce(text)
}

// readError names the file, unless err is its end or came from a commit on the way.
func (in *input) readError(err error) error {
	if fromCommit(err) || errors.Is(err, io.EOF) {
		return err
	}
	return fault.Default(fault.SourceDown, fmt.Errorf("%s: %w", in.location(), err))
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
		return window.Pipe{ReadCloser: io.NopCloser(r.options.Stdin), Context: ctx, Idle: idle}, nil
	}
	file, err := os.Open(in.path)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return window.Pipe{ReadCloser: file, Context: ctx, Idle: idle}, nil
	}
	return file, nil
}
