package protobuf

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// AppendJSON implements datum.Transcoder.
func (m *Message) AppendJSON(dst []byte, a *record.Arena, data []byte, style datum.Style) ([]byte, bool) {
	if !m.isPlain() {
		return nil, false
	}
	d := decoder{arena: a, style: style, budget: style.BudgetFor(data), depth: datum.TranscoderDepth}
	dst, err := d.appendObject(dst, m, data)
	return dst, err == nil
}

// isPlain reports whether a message, which may be nil, appears as an object of its fields.
func (m *Message) isPlain() bool {
	return m != nil && m.known == nil && m.special == nil && !m.entry
}

// appendObject is object followed by json.Append.
func (d *decoder) appendObject(dst []byte, m *Message, data []byte) ([]byte, error) {
	var room [16]occurrence
	found, err := d.enter(m, data, room[:0])
	if err != nil {
		return nil, err
	}
	start := len(dst)
	for i := range m.fields {
		f, count := &m.fields[i], leading(found, i)
		if count == 0 && f.required {
			return nil, errRequired
		}
		if f.prefix == "" {
			return nil, jsonscan.ErrNotUTF8
		}
		if count == 0 && f.presence {
			continue
		}
		dst, err = d.appendField(append(dst, f.prefix...), f, found[:count])
		if err != nil {
			return nil, err
		}
		found = found[count:]
	}
	d.depth--
	return datum.Enclose(dst, start, '{', '}')
}

func (d *decoder) appendField(dst []byte, f *field, found []occurrence) (_ []byte, err error) {
	switch {
	case f.list:
		start := len(dst)
		for i := range found {
			dst, err = d.appendValue(append(dst, ','), f, &found[i])
			if err != nil {
				return nil, err
			}
			if len(dst) > record.MaxSize {
				return nil, record.ErrOutputTooLarge
			}
		}
		return datum.Enclose(dst, start, '[', ']')
	case len(found) == 1 && !f.isMap:
		return d.appendValue(dst, f, &found[0])
	}
	v, err := d.field(f, found)
	if err != nil {
		return nil, err
	}
	return json.Append(dst, v)
}

func (d *decoder) appendValue(dst []byte, f *field, o *occurrence) ([]byte, error) {
	if f.kind == protoreflect.StringKind {
		if quoted, ok := jsonscan.AppendShort(dst, jsonscan.View(o.data)); ok {
			return quoted, nil
		}
	} else if f.message.isPlain() {
		return d.appendObject(dst, f.message, o.data)
	}
	v, err := d.value(f, o)
	if err != nil {
		return nil, err
	}
	return json.Append(dst, v)
}
