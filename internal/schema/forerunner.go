package schema

import (
	"context"
	"errors"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/record"
)

// Forerunner converts messages to JSON before their turn. Their turn may never come, so it leaves
// no trace: it asks no registry, logs nothing and counts nothing. It serves one goroutine at a time.
type Forerunner struct {
	key, value *reader
	arena      record.Arena
	wouldWarn  bool
}

var errNotFetched = errors.New("the schema has not been fetched")

// Forerunner returns a Forerunner that knows the same schemas as d.
func (d *Decoder) Forerunner() *Forerunner {
	f := new(Forerunner)
	f.key = f.follow(d.key)
	f.value = f.follow(d.value)
	return f
}

func (f *Forerunner) follow(r *reader) *reader {
	if r == nil {
		return nil
	}
	quiet := *r.part
	quiet.style.Frugal = true
	quiet.style.Warn = func(text string) {
		if _, given := quiet.warned.Load(text); !given {
			f.wouldWarn = true
		}
	}
	return &reader{part: &quiet, writers: r.writers, knownOnly: true}
}

// Convert makes m what Decode with ToJSON would give. It appends the JSON to text, and m then points into that.
// If it reports false, m is spoilt, and the original is for Decode to convert.
func (f *Forerunner) Convert(text []byte, m *header.Message) (_ []byte, ok bool) {
	f.arena.Reset()
	f.wouldWarn = false
	text, ok = f.convert(text, f.key, m, &m.Key)
	if !ok {
		return text, false
	}
	return f.convert(text, f.value, m, &m.Value)
}

func (f *Forerunner) convert(text []byte, r *reader, m *header.Message, data *[]byte) ([]byte, bool) {
	if r == nil || *data == nil {
		return text, true
	}
	_, err := r.convert(context.Background(), &f.arena, m, data, ToJSON, true)
	if err != nil || f.wouldWarn {
		return text, false
	}
	start := len(text)
	text = append(text, *data...)
	*data = text[start:len(text):len(text)]
	return text, true
}
