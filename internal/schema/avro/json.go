package avro

import (
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// AppendJSON implements datum.Transcoder.
func (s *Schema) AppendJSON(dst []byte, a *record.Arena, data []byte, style datum.Style) ([]byte, bool) {
	if s.onlyBytes {
		return nil, false
	}
	d := decoder{arena: a, rest: data, style: style, budget: style.BudgetFor(data), depth: datum.TranscoderDepth}
	dst, err := d.appendJSON(dst, s)
	return dst, err == nil && len(d.rest) == 0
}

// appendJSON writes records, arrays, short strings and plain integers as it reads them. The rest goes by way of its value.
func (d *decoder) appendJSON(dst []byte, s *Schema) ([]byte, error) {
	rest := d.rest
	switch s.kind {
	case stringKind:
		data, err := d.sized()
		if err != nil {
			return nil, err
		}
		if quoted, ok := jsonscan.AppendShort(dst, jsonscan.View(data)); ok {
			return quoted, nil
		}
	case nullKind:
		return append(dst, "null"...), nil
	case intKind, longKind:
		if s.logical.unit == 0 {
			v, err := d.integer(s)
			return record.AppendNumber(dst, v), err
		}
	case unionKind:
		at, err := d.index(len(s.branches), "branch")
		if err != nil {
			return nil, err
		}
		if b := &s.branches[at]; !b.ambiguous && !b.ambiguousAsText && !d.style.Strict {
			return d.appendJSON(dst, b.schema)
		}
	case recordKind:
		if s.inOrder && d.depth < record.MaxDepth {
			return d.appendRecord(dst, s)
		}
	case arrayKind:
		if d.depth < record.MaxDepth {
			return d.appendArray(dst, s)
		}
	default:
	}
	d.rest = rest
	v, err := d.value(s)
	if err != nil {
		return nil, err
	}
	return json.Append(dst, v)
}

func (d *decoder) appendRecord(dst []byte, s *Schema) ([]byte, error) {
	err := d.budget.Spend(int64(len(s.fields)), record.FieldSize)
	if err != nil {
		return nil, err
	}
	start := len(dst)
	d.depth++
	for i := range s.fields {
		f := &s.fields[i]
		dst, err = d.appendJSON(append(dst, f.prefix...), f.schema)
		if err != nil {
			return nil, err
		}
	}
	d.depth--
	return datum.Enclose(dst, start, '{', '}')
}

func (d *decoder) appendArray(dst []byte, s *Schema) ([]byte, error) {
	start := len(dst)
	d.depth++
	for {
		count, err := d.block(record.ItemSize)
		if err != nil {
			return nil, err
		}
		if count == 0 {
			d.depth--
			return datum.Enclose(dst, start, '[', ']')
		}
		for range count {
			dst, err = d.appendJSON(append(dst, ','), s.items)
			if err != nil {
				return nil, err
			}
			if len(dst) > record.MaxSize {
				return nil, record.ErrOutputTooLarge
			}
		}
	}
}

// prepareJSON notes whether a record's fields can be written in the order in which they are read.
func (s *Schema) prepareJSON() {
	s.inOrder = len(s.added) == 0
	for i := range s.fields {
		f := &s.fields[i]
		f.prefix = datum.MemberPrefix(f.name)
		s.inOrder = s.inOrder && f.at == i && f.prefix != ""
	}
}
