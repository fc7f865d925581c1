// Package edi is the formats x12 and edifact. A record is one transaction set, which EDIFACT calls a message.
package edi

import (
	"regexp"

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
	// typeAt is the position of a set's type in its header.
	typeAt      int
	setType     *regexp.Regexp
	exampleType string
	// answers are the types of set that acknowledge others.
	answers []string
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
		typeAt:      1,
		setType:     regexp.MustCompile(`^\d{3}$`),
		exampleType: "850",
		answers:     []string{"997", "999"},
	}
	edifact = &dialect{
		name:        "edifact",
		interchange: level{"interchange", "UNB", "UNZ", 5},
		group:       level{"group", "UNG", "UNE", 5},
		set:         level{"message", "UNH", "UNT", 1},
		typeAt:      2,
		setType:     regexp.MustCompile(`^[A-Z0-9]{1,6}$`),
		exampleType: "ORDERS",
		answers:     []string{"CONTRL"},
	}
)

func (d *dialect) row() *format.Format {
	keys := []format.Key{
		text.EncodingKey,
		{Name: "layout", Side: "input", ForRules: true},
		{Name: "lists", Side: "input", ForRules: true},
	}
	if d == x12 {
		keys = append(keys, ackKey)
	}
	return &format.Format{Name: d.name, Several: true, Keys: append(keys, outputKeys...), New: d.fromCard}
}

// codec reads with its input and writes with its output.
type codec struct {
	*input
	*output
	wants999 bool
}

func (d *dialect) fromCard(c format.Card) (format.Codec, error) {
	encoding, err := text.Named(c.Get("encoding").Text())
	if err != nil {
		return nil, err
	}
	in := newInput(d, encoding, c)
	out, err := newOutput(d, encoding, c)
	made := &codec{input: in, output: out}
	if c.Output && c.Get(ackKey.Name).Present() {
		made.wants999 = c.Get(ackKey.Name).Choice("997", "999") == "999"
		if !c.Get("acknowledge").Present() {
			c.Get(ackKey.Name).Fail("ack belongs to an output with acknowledge")
		}
	}
	return made, err
}
