package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// sampleSize is how much of a file is searched for bytes of another encoding.
const sampleSize = 1 << 20

// Writer is the writing half of a format.Codec that has a record on each line.
type Writer struct {
	Encoding
	AppendValue func(dst []byte, v record.Value) ([]byte, error)
	// AnyBytes says that lines may hold bytes that are not UTF-8.
	AnyBytes bool
	CRLF     bool
}

// LineEndKey chooses how a card ends the lines that it writes.
var LineEndKey = format.Key{Name: "line_end", Side: "output", Default: "lf"}

// WantsCRLF reads a card's LineEndKey.
func WantsCRLF(c format.Card) bool {
	return c.Output && c.Get(LineEndKey.Name).Choice("lf", "crlf") == "crlf"
}

// LineEnd returns what ends a line.
func LineEnd(crlf bool) string {
	if crlf {
		return "\r\n"
	}
	return "\n"
}

// Encode implements format.Codec.
func (w Writer) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	out, err := w.AppendValue(dst, v)
	if err != nil {
		return nil, err
	}
	return w.Finish(out, len(dst), true)
}

// AppendBody implements format.Codec.
func (w Writer) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	out, err := w.AppendValue(dst, v)
	if err != nil {
		return nil, err
	}
	if lines := out[len(dst):]; w.CRLF && bytes.IndexByte(lines, '\n') >= 0 { // a text of several lines
		lines = bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n"))
		out = append(out[:len(dst)], bytes.ReplaceAll(lines, []byte("\n"), []byte("\r\n"))...)
	}
	return w.Finish(append(out, LineEnd(w.CRLF)...), len(dst), false)
}

// AppendLine implements format.Liner.
func (w Writer) AppendLine(dst []byte, text string) ([]byte, error) {
	return w.Finish(append(append(dst, text...), LineEnd(w.CRLF)...), len(dst), false)
}

// ByteOrderMark implements format.Liner.
func (e Encoding) ByteOrderMark() []byte {
	mark, _ := e.Finish(nil, 0, true) // no text, no failure
	return mark
}

// NewEnvelope implements format.Codec.
func (w Writer) NewEnvelope(format.File) format.Envelope { return w.Frame() }

// Frame returns the envelope of a file of lines.
func (w Writer) Frame() format.Frame {
	return format.Frame{Head: w.ByteOrderMark(), Kind: "lines " + cmp.Or(w.Charset, plainUTF8).Name, Check: w.check}
}

func (w Writer) check(existing *io.SectionReader) ([]byte, error) {
	if _, err := w.Reopen(existing); err != nil {
		return nil, err
	}
	return w.MissingLineEnd(existing)
}

// MissingLineEnd returns the line end that a file's last line lacks, or nil. Without it the next line would run into that one.
func (w Writer) MissingLineEnd(existing *io.SectionReader) ([]byte, error) {
	// Every encoding has these characters.
	mark, _ := w.Finish(nil, 0, true)
	feed, _ := w.Finish([]byte("\n"), 0, false)
	size := existing.Size()
	if size <= int64(len(mark)) {
		return nil, nil
	}
	last := make([]byte, min(size, int64(len(feed))))
	_, err := existing.ReadAt(last, size-int64(len(last)))
	if err != nil || bytes.Equal(last, feed) {
		return nil, err
	}
	return w.Finish([]byte(LineEnd(w.CRLF)), 0, false)
}

// Reopen refuses a file that is in another encoding, and returns its text.
func (w Writer) Reopen(existing io.Reader) (*Scanner, error) {
	sample, err := io.ReadAll(io.LimitReader(existing, sampleSize))
	if err != nil {
		return nil, err
	}
	in := w.NewScanner(io.MultiReader(bytes.NewReader(sample), existing))
	own := cmp.Or(w.Charset, plainUTF8)
	found, _, err := Encoding{own}.of(sample)
	if err != nil {
		return nil, err
	}
	if found.Encoding != own.Encoding {
		return nil, fault.Hint(errors.New("the file is "+found.Name+", and the card writes another encoding"),
			"set encoding: on the card to the file's own, such as utf-16 or utf-16be, or write to a new file")
	}
	if len(sample) == sampleSize {
		sample = sample[:bytes.LastIndexByte(sample, '\n')+1] // the cut may fall inside a character
	}
	// UTF-16 without a byte order mark can pass for UTF-8, but for its NULs.
	if own.Encoding == nil && !w.AnyBytes && bytes.IndexByte(sample, 0) >= 0 {
		return nil, fault.Hint(errors.New("the file holds NUL bytes, so it is not the UTF-8 text that the card writes"), NameEncoding)
	}
	if own.Encoding == nil && !w.AnyBytes && !utf8.Valid(sample) {
		if endsInCharacter(sample) {
			return nil, fault.Hint(errors.New("the file ends in the middle of a character, or is not UTF-8"),
				"remove its last line if a crash cut that short, or else %s", NameEncoding)
		}
		return nil, fault.Hint(errors.New("the file is not UTF-8, which the card writes"), NameEncoding)
	}
	return in, nil
}

// endsInCharacter reports whether data is UTF-8 that was cut off within its last character.
func endsInCharacter(data []byte) bool {
	last := len(data) - 1
	for last > 0 && !utf8.RuneStart(data[last]) {
		last--
	}
	return !utf8.FullRune(data[last:]) && utf8.Valid(data[:last])
}

// Finish puts what follows start into the encoding, if asked behind its byte order mark.
func (e Encoding) Finish(dst []byte, start int, marked bool) ([]byte, error) {
	if e.Charset != nil {
		encoded, err := e.encode(dst[start:])
		if err != nil {
			return nil, err
		}
		dst = dst[:start]
		if marked {
			dst = append(dst, e.Mark...)
		}
		dst = append(dst, encoded...)
	}
	if len(dst)-start > record.MaxSize {
		return nil, record.ErrOutputTooLarge
	}
	return dst, nil
}

// encode returns a copy of text in the charset. It never substitutes a character.
func (e Encoding) encode(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, NotText(e.Name)
	}
	if e.Encoding == nil {
		return bytes.Clone(text), nil
	}
	encoder := e.Encoding.NewEncoder()
	encoded, err := encoder.Bytes(text)
	if err == nil {
		return encoded, nil
	}
	for _, r := range jsonscan.View(text) {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fault.Hint(fault.New(fault.BadOutput, "%s has no character %q", e.Name, r),
				"use encoding: utf-8, or replace the character in the rule")
		}
	}
	return nil, fault.New(fault.BadOutput, "cannot write %s: %w", e.Name, err)
}

// NotText is the error for bytes that target cannot hold.
func NotText(target string) error {
	return fault.Hint(fault.New(fault.BadOutput, "bytes that are not UTF-8 text cannot be written as %s", target),
		"wrap binary data in toBase64, or give the input card a format and an encoding")
}
