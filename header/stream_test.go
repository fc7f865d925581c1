package header_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

var errDisk = errors.New("disk trouble")

func TestEmptyInputHoldsNoMessage(t *testing.T) {
	wantMessages(t, header.Options{}, strings.NewReader(""))
	for _, o := range streams {
		wantMessages(t, o, strings.NewReader(""))
	}
}

func TestBareInputIsOneExactMessage(t *testing.T) {
	text := "\ufeff" + strings.Repeat("a\r\n", 200_000)
	wantMessages(t, header.Options{}, strings.NewReader(text), payloads(text)...)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestReadingWaitsForNoMoreThanOneMessage(t *testing.T) {
	for name, o := range streams {
		stalled := readerFunc(func([]byte) (int, error) {
			t.Errorf("%s: asked for input past the message", name)
			return 0, io.EOF
		})
		one := bytes.NewReader(encode(t, o, payloads("a")...))
		var m header.Message
		if err := header.NewReader(io.MultiReader(iotest.OneByteReader(one), stalled), o).Read(&m); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFailedReadGivesNoPartOfAMessage(t *testing.T) {
	check := func(name string, o header.Options) {
		data := encode(t, o, order())
		got, err := decode(o, io.MultiReader(bytes.NewReader(data[:len(data)-5]), iotest.ErrReader(errDisk)))
		if len(got) != 0 || !errors.Is(err, errDisk) || fault.KindOf(err) != fault.SourceDown {
			t.Errorf("%s: got %d messages and %v", name, len(got), err)
		}
	}
	check("bare", header.Options{})
	for name, o := range streams {
		check(name, o)
	}
}

func TestResetStartsAfresh(t *testing.T) {
	want := map[string]string{"version 3": "frame 2 at byte 47", "logical": "message 2 at byte 7", "lines": "line 2", "json": "line 2"}
	for name, position := range want {
		r := header.NewReader(iotest.ErrReader(errDisk), streams[name])
		var m header.Message
		_ = r.Read(&m)
		r.Reset(bytes.NewReader(encode(t, streams[name], payloads("one", "two")...)))
		if err := errors.Join(r.Read(&m), r.Read(&m)); err != nil || string(m.Value) != "two" || r.Position() != position {
			t.Errorf("%s: got %q at %q, %v", name, m.Value, r.Position(), err)
		}
	}
}

type brokenWriter struct{ calls int }

func (b *brokenWriter) Write([]byte) (int, error) {
	b.calls++
	return 0, errDisk
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	var broken brokenWriter
	w, m := header.NewWriter(&broken, lines), &payloads("a")[0]
	_ = w.Write(m)
	for _, err := range []error{w.Flush(), w.Write(m), w.Flush()} {
		if !errors.Is(err, errDisk) || fault.KindOf(err) != fault.TargetDown || broken.calls != 1 {
			t.Fatalf("got %v after %d writes", err, broken.calls)
		}
	}
	var out bytes.Buffer
	w.Reset(&out)
	if err := errors.Join(w.Write(m), w.Flush()); err != nil || out.String() != "a\n" {
		t.Fatalf("after Reset: %q, %v", out.String(), err)
	}
}

func TestLossesAreWarnedOfOnce(t *testing.T) {
	for _, c := range []struct {
		options header.Options
		value   []byte
		want    string
	}{
		{frames(3), nil, ""},
		{logical, nil, ""},
		{header.Options{}, nil, "tombstone"},
		{lines, []byte("a\nb"), "line break"},
		{lines, []byte{}, "empty line"},
		{header.Options{Layout: header.Layout{Version: 3, KeepNulls: true}}, nil, ""},
		{frames(3), []byte{}, ""},
		{jsonl, nil, ""},
	} {
		var warnings []string
		c.options.Warn = func(text string) { warnings = append(warnings, text) }
		encode(t, c.options, header.Message{Value: c.value}, header.Message{Value: c.value})
		if len(warnings) != min(len(c.want), 1) || !strings.Contains(strings.Join(warnings, ""), c.want) {
			t.Errorf("value %q: got warnings %q, want %q", c.value, warnings, c.want)
		}
	}
}

func TestDoubtfulLinesAreWarnedOf(t *testing.T) {
	for input, want := range map[string]string{"a\rb\r": "no line feed", "a\x00\n\x00": "UTF-16"} {
		var warning string
		o := header.Options{Format: header.Lines, Warn: func(text string) { warning = text }}
		if _, err := decode(o, strings.NewReader(input)); err != nil || !strings.Contains(warning, want) {
			t.Errorf("%q: got warning %q and %v", input, warning, err)
		}
	}
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestALyingLengthAllocatesLittle(t *testing.T) {
	input := append([]byte{0x07, 0xff, 0xff, 0xff}, make([]byte, 10_000)...)
	if n := allocatedBy(func() {
		_, err := decode(logical, bytes.NewReader(input))
		wantBadInput(t, err, "cut short")
	}); n > 1<<20 {
		t.Errorf("allocated %d bytes for %d of input", n, len(input))
	}
}

func TestAnOversizedFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(header.MaxMessageSize + 1); err != nil {
		t.Fatal(err)
	}
	if n := allocatedBy(func() {
		_, err := decode(header.Options{}, file)
		wantBadInput(t, err, "128 MiB")
	}); n > 1<<20 {
		t.Errorf("allocated %d bytes", n)
	}
}

func TestEndlessInputIsRefusedAtTheLimit(t *testing.T) {
	zeros := readerFunc(func(p []byte) (int, error) { return len(p), nil })
	for _, o := range []header.Options{{}, lines} {
		_, err := decode(o, zeros)
		wantBadInput(t, err, "128 MiB")
	}
}

func TestAnOversizedMessageIsRefusedWhole(t *testing.T) {
	var out bytes.Buffer
	w := header.NewWriter(&out, frames(1))
	err := w.Write(&header.Message{Value: make([]byte, header.MaxMessageSize)})
	if fault.KindOf(err) != fault.BadOutput || w.Flush() != nil || out.Len() != 0 {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	if format, err := header.ParseFormat("JSON"); format != header.JSON || err != nil {
		t.Errorf("got %q, %v", format, err)
	}
	_, parseErr := header.ParseFormat("xml")
	_, readErr := decode(frames(4), strings.NewReader("x"))
	writeErr := header.NewWriter(io.Discard, header.Options{Format: "xml"}).Write(&header.Message{})
	for _, err := range []error{parseErr, readErr, writeErr} {
		if fault.KindOf(err) != fault.Usage {
			t.Errorf("got %v, want a usage error", err)
		}
	}
}
