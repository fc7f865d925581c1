package fixed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/window"
)

// descriptorSize is that of a record descriptor word: a length that counts these bytes too, and two zeros.
const descriptorSize = 4

// endOfFile is the mark with which DOS ends a text.
const endOfFile = "\x1a"

type reader struct {
	*codec
	in window.Window
	// number is that of the current record, or of its line.
	number  int
	afterCR bool
	// start is a copy of the file's first bytes, which may explain an error.
	start []byte
}

func (c *codec) NewReader(file io.Reader, _ func(string)) format.Reader {
	return &reader{codec: c, in: window.Window{Source: file}}
}

func (r *reader) Read(_ context.Context, a *record.Arena) (format.Record, error) {
	isFirst := r.number == 0
	if isFirst {
		r.begin()
	}
	raw, err := r.next()
	if err == nil && isFirst {
		err = r.checkEncoding(raw)
	}
	var v record.Value
	if err == nil {
		v, err = r.decode(a, raw)
	}
	switch {
	case err == nil:
		return format.Record{Value: v, Raw: raw, Line: r.number}, nil
	case !fault.IsData(err):
		return format.Record{}, err
	case r.framing == lines:
		err = fmt.Errorf("line %d: %w", r.number, err)
	default:
		err = fmt.Errorf("record %d: %w", r.number, err)
	}
	return format.Record{}, withCause(err, cmp.Or(r.encodingCause(r.start), r.framingCause(r.start)))
}

func (r *reader) begin() {
	in := &r.in
	if r.framing == oneLength {
		in.Need(r.root.Size)
	}
	in.Need(descriptorSize)
	if r.binary == nil && !r.charset.Converts() {
		in.Data = bytes.TrimPrefix(in.Data, []byte(textfile.UTF8Mark))
	}
	r.start = bytes.Clone(in.Data)
}

// next returns the bytes of a record.
func (r *reader) next() ([]byte, error) {
	r.number++
	switch r.framing {
	case lines:
		return r.nextLine()
	case rdw:
		return r.nextDescribed()
	}
	if r.binary == nil && !r.in.Need(r.root.Size) && r.number > 1 && string(r.in.Data) == endOfFile {
		return nil, r.in.Err
	}
	raw, err := r.take(r.root.Size)
	if err != nil {
		return nil, err
	}
	// Lines that are taken for records slip by a byte each time, which text alone would not show.
	slipped := r.number == 2 && r.binary == nil && r.charset.ends[raw[0]]
	if slipped || r.forbidsLineEnds() && r.charset.indexLineEnd(raw) >= 0 {
		return nil, fault.Hint(fault.New(fault.BadInput, "it holds a line end"), linesCause)
	}
	return raw, nil
}

// forbidsLineEnds reports whether a line end in a record must be a mistake. Mainframes keep any bytes in text.
func (c *codec) forbidsLineEnds() bool {
	return c.framing == lines || c.framing == oneLength && c.binary == nil && !c.charset.ebcdic
}

// take returns io.EOF if there is no byte at all.
func (r *reader) take(size int) ([]byte, error) {
	in := &r.in
	if in.Need(size) {
		raw := in.Data[:size]
		in.Data = in.Data[size:]
		return raw, nil
	}
	if in.Failure() != nil || len(in.Data) == 0 {
		return nil, in.Err
	}
	return nil, fault.Hint(fault.New(fault.BadInput, "the file ends after %d of its %d bytes", len(in.Data), size),
		"check whether the file was cut short, and compare the record's length with what validate prints")
}

func (r *reader) nextDescribed() ([]byte, error) {
	length := descriptorSize
	if r.in.Need(descriptorSize) {
		word := r.in.Data[:descriptorSize]
		var ok bool
		length, ok = describedLength(word)
		if !ok {
			return nil, fault.Hint(fault.New(fault.BadInput, "% X is not a record descriptor word", word),
				"one has a length that counts its own four bytes, high byte first, and two zeros; spanned records are not supported")
		}
	}
	raw, err := r.take(length)
	if err != nil {
		return nil, err
	}
	return raw[descriptorSize:], nil
}

// describedLength reads the descriptor word that data starts with.
func describedLength(data []byte) (length int, ok bool) {
	if len(data) < descriptorSize {
		return 0, false
	}
	length = int(binary.BigEndian.Uint16(data))
	return length, length > descriptorSize && data[2] == 0 && data[3] == 0
}

// nextLine passes over empty lines.
func (r *reader) nextLine() ([]byte, error) {
	const most = copybook.MaxRecord + 1
	in := &r.in
	for searched := 0; ; {
		end := r.charset.indexLineEnd(in.Data[searched:])
		if end < 0 {
			searched = len(in.Data)
			if searched >= most {
				return nil, fault.New(fault.BadInput, "it is longer than the limit of 1 MiB")
			}
			if !in.Fill(most) {
				return r.lastLine()
			}
			continue
		}
		end += searched
		line, isCR := in.Data[:end], r.charset.ascii[in.Data[end]] == '\r'
		in.Data = in.Data[end+1:]
		if end == 0 && !r.afterCR {
			r.number++
		}
		r.afterCR = isCR
		if end == 0 {
			continue
		}
		if !r.isBlankLine(line) {
			return line, nil
		}
		r.number++
		searched = 0
	}
}

// isBlankLine reports whether a line has only spaces, and too few for a record.
func (c *codec) isBlankLine(line []byte) bool {
	return len(c.charset.trim(line)) == 0 && len(line) < c.shortest()
}

// lastLine returns a line without an end, unless it may have been cut.
func (r *reader) lastLine() ([]byte, error) {
	in := &r.in
	line := bytes.TrimSuffix(in.Data, []byte(endOfFile))
	in.Data = nil
	if in.Failure() != nil || len(line) == 0 || r.isBlankLine(line) {
		return nil, in.Err
	}
	if len(line) < r.shortest() {
		return nil, fault.Hint(fault.New(fault.BadInput, "it has only %d of %d bytes, and no line end", len(line), r.shortest()),
			"check whether the file was cut short; if it is whole, end its last line")
	}
	return line, nil
}

// shortest returns a length that no whole record is below.
func (c *codec) shortest() int {
	least := c.root.Size
	c.layout.Root.Walk(func(it *copybook.Item) {
		if it.Counter != nil && !c.keepsMax {
			least = min(least, it.Offset)
		}
		if c.layout.Several && it.Parent == c.layout.Root {
			least = min(least, it.Span())
		}
	})
	return least
}

func (c *codec) AppendBody(dst []byte, v record.Value) ([]byte, error) {
	start := len(dst)
	if c.framing == rdw {
		dst = append(dst, make([]byte, descriptorSize)...)
	}
	dst, err := c.encode(dst, v)
	switch length := len(dst) - start; {
	case err != nil:
		return nil, err
	case c.framing == lines:
		dst = append(dst, c.lineEnd...)
	case c.framing == rdw && length > math.MaxUint16:
		return nil, unfit("the record has %d bytes, and a descriptor word cannot count more than %d", length, math.MaxUint16)
	case c.framing == rdw:
		binary.BigEndian.PutUint16(dst[start:], uint16(length))
	}
	return dst, nil
}

func (c *codec) NewEnvelope(format.File) format.Envelope {
	return format.Frame{Kind: fmt.Sprintf("fixed %s %d %s", c.framing, c.root.Size, c.charset.name), Check: c.checkExisting}
}

// checkExisting refuses to append to a file whose records are not whole, or not like the card's.
func (c *codec) checkExisting(existing *io.SectionReader) (missing []byte, err error) {
	r := &reader{codec: c, in: window.Window{Source: existing}}
	r.begin()
	if cause := c.encodingCause(r.start); cause != "" {
		return nil, fault.Hint(fmt.Errorf("the file is not in %s, which the card writes", c.charset.name), "%s", cause)
	}
	if c.framing == lines {
		last := make([]byte, 1)
		if _, err := existing.ReadAt(last, existing.Size()-1); err != nil || c.charset.ends[last[0]] {
			return nil, err
		}
		missing = c.lineEnd
	}
	for err == nil {
		_, err = r.next()
	}
	switch {
	case errors.Is(err, io.EOF):
		return missing, nil
	case fault.IsData(err): // no message is to blame, so the class must go
		return nil, fault.Hint(fmt.Errorf("record %d of the file is not whole: %s", r.number, err.Error()), "repair the file, or write to a new one")
	}
	return nil, err
}
