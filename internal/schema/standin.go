package schema

import (
	"context"
	"log/slog"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// Filter holds values to a schema file, away from Kafka and from any registry. It is safe for concurrent use.
type Filter struct {
	// OnFailure is the card's -DFM.
	OnFailure string

	part *part
	// checksOnly says that reading is as strict as writing, and changes nothing.
	checksOnly bool
}

// LoadJSON returns the filter for a card's key schema.
func LoadJSON(file string) (*Filter, error) {
	loaded, err := Load(context.Background(), file, "json")
	if err != nil {
		return nil, err
	}
	p := &part{Conversion: commands.Conversion{File: file}, name: "value", local: loaded, codec: loaded.json}
	return &Filter{part: p, checksOnly: true}, nil
}

// LoadStandIn returns the filter for a file that stands in for a topic with -VSCHEMA.
func LoadStandIn(s commands.Schemas) (*Filter, error) {
	p, err := localPart("value", s.Value, s, slog.New(slog.DiscardHandler))
	return &Filter{OnFailure: s.OnFailure, part: p}, err
}

// StandInDecoder returns the decoder for messages that stand in for a topic's, and hold JSON in place of datums.
// It converts the keys and the values that have a schema file, and is nil if neither have.
func StandInDecoder(s commands.Schemas, log *slog.Logger) (*Decoder, error) {
	key, err := localPart("key", s.Key, s, log)
	if err != nil {
		return nil, err
	}
	value, err := localPart("value", s.Value, s, log)
	if err != nil || key == nil && value == nil {
		return nil, err
	}
	return &Decoder{key: newReader(key), value: newReader(value), onFailure: s.OnFailure, log: log}, nil
}

// localPart returns nil for a conversion that has no file.
func localPart(name string, conversion commands.Conversion, s commands.Schemas, log *slog.Logger) (*part, error) {
	if conversion.File == "" {
		return nil, nil
	}
	s.Registry = commands.Registry{}
	p, err := (&Catalog{Log: log}).part(name, conversion, s)
	if p != nil {
		p.standsIn = true
	}
	return p, err
}

// datumOf returns what a topic would hold for the JSON that stands in for it.
func (p *part) datumOf(a *record.Arena, text []byte) ([]byte, error) {
	var encoded []byte
	v, err := json.Parse(a, jsonscan.View(text))
	switch {
	case err == nil && isJSON(p.codec):
		return text, nil
	case err == nil:
		encoded, err = p.codec.Encode([]byte{}, v, p.style)
	}
	if err != nil && p.name == "key" { // as in key: acme, without JSON's quotes
		if plain, notText := p.codec.Encode([]byte{}, record.NewUntyped(string(text)), p.style); notText == nil {
			return plain, nil
		}
	}
	return encoded, p.misfit(fault.BadInput, err)
}

func (p *part) misfit(kind fault.Kind, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(kind, "the %s does not fit %s: %w", p.name, p.File, err)
}

// Files returns the schema's file, and those that it refers to.
func (f *Filter) Files() []string { return f.part.local.files }

// Write returns an error unless an output may write v.
func (f *Filter) Write(v record.Value) error {
	_, err := f.part.codec.Encode(nil, v, f.part.style)
	return f.part.misfit(fault.BadOutput, err)
}

// Read returns v as rules would get it from a topic, with its dates, decimals and defaults.
func (f *Filter) Read(a *record.Arena, v record.Value) (record.Value, error) {
	p := f.part
	var encoded []byte
	var err error
	if isJSON(p.codec) && !f.checksOnly {
		encoded, err = json.Append(nil, v) // reading a topic does not assert formats
	} else {
		encoded, err = p.codec.Encode([]byte{}, v, p.style)
	}
	if err == nil && !f.checksOnly {
		v, err = p.codec.Decode(a, encoded, withDates(p.style))
	}
	return v, p.misfit(fault.BadInput, err)
}

func withDates(style datum.Style) datum.Style {
	style.Dates = true
	return style
}
