// Package edi is the formats x12 and edifact. A record is one transaction set, which EDIFACT calls a message.
package edi

import (
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/text"
)

// X12 and EDIFACT are their rows in the table of formats.
var (
	X12     = x12.row()
	EDIFACT = edifact.row()
)

// A dialect is what the two standards call the parts of an envelope.
type dialect struct {
	name                    string
	interchange, group, set level
}

// A level is one of the three envelopes.
type level struct {
	noun            string
	header, trailer string
	// control is the position of the control number in the header. A trailer has its count and then that number.
	control int
}

var (
	x12 = &dialect{
		name:        "x12",
		interchange: level{"interchange", "ISA", "IEA", 13},
		group:       level{"group", "GS", "GE", 6},
		set:         level{"set", "ST", "SE", 2},
	}
	edifact = &dialect{
		name:        "edifact",
		interchange: level{"interchange", "UNB", "UNZ", 5},
		group:       level{"group", "UNG", "UNE", 5},
		set:         level{"message", "UNH", "UNT", 1},
	}
)

func (d *dialect) row() *format.Format {
	keys := []format.Key{
		text.EncodingKey,
		{Name: "layout", Side: "input", ForRules: true},
		{Name: "lists", Side: "input", ForRules: true},
	}
	return &format.Format{Name: d.name, Several: true, Keys: append(keys, outputKeys...), New: d.fromCard}
}

// codec reads with its input and writes with its output.
type codec struct {
	*input
	*output
}

func (d *dialect) fromCard(c format.Card) (format.Codec, error) {
	encoding, err := text.Named(c.Get("encoding").Text())
	if err != nil {
		return nil, err
	}
	in := newInput(d, encoding, c)
	out, err := newOutput(d, encoding, c)
	return &codec{in, out}, err
}
