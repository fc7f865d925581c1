// Package header holds the message type and turns messages into streams of
// bytes and back: frames with a version 1, 2 or 3 header, logical messages,
// lines and JSON Lines.
//
// Start with [NewWriter] and [NewReader]. Both work in buffers that they
// reuse, so neither allocates for each message.
package header

import (
	"strings"

	"kafka-adapter/internal/fault"
)

// MaxMessageSize is the size in bytes of the largest message, or of the
// largest frame with its header, that is read or written.
const MaxMessageSize = 128 << 20

// Options chooses the shape of a stream. The zero value is bare payloads.
type Options struct {
	Format Format
	// Layout applies to the Raw format only.
	Layout Layout
	// Warn, if set, hears once of each way in which the stream's shape loses
	// something, such as a tombstone among bare payloads.
	Warn func(string)
	// Nested applies to the JSON format only.
	Nested Nested
}

// Nested says that keys or values are JSON themselves, so that the JSON format
// holds them as they are and not in strings.
type Nested struct {
	Key, Value bool
	// Unsure has a Writer check each one, and put in a string what is not JSON.
	Unsure bool
}

// ParseFormat returns the format of that name, in any letter case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case Raw, Lines, JSON:
		return format, nil
	}
	return "", fault.Hint(fault.New(fault.Usage, "unknown format %q", name), "use raw, lines or json")
}

// shape is the one of five encodings that Options come down to.
type shape int

const (
	bareShape shape = iota
	sizedShape
	frameShape
	linesShape
	jsonShape
)

func (o Options) shape() (shape, error) {
	switch {
	case o.Format == Lines:
		return linesShape, nil
	case o.Format == JSON:
		return jsonShape, nil
	case o.Format != Raw && o.Format != "":
		return 0, fault.New(fault.Usage, "unknown format %q", o.Format)
	case o.Layout.Version < 0 || o.Layout.Version > lastVersion:
		return 0, fault.New(fault.Usage, "there is no header version %d", o.Layout.Version)
	case o.Layout.Version > 0:
		return frameShape, nil
	case o.Layout.Logical:
		return sizedShape, nil
	}
	return bareShape, nil
}

// warner passes on each distinct warning once.
type warner struct {
	warn  func(string)
	given []string
}

func (w *warner) once(text string) {
	if w.warn == nil {
		return
	}
	for _, given := range w.given {
		if given == text {
			return
		}
	}
	w.given = append(w.given, text)
	w.warn(text)
}
