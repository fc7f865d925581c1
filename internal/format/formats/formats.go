// Package formats is the table of data formats.
package formats

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/format/xml"
)

// All lists the formats. The first is the default.
var All = []*format.Format{plain.Bytes, plain.Text, json.Format, xml.Format, csv.Format}

// Keys returns the keys that formats give the cards of one side, "input" or "output".
func Keys(side string) []string {
	names := []string{"format"}
	for _, f := range All {
		for _, key := range keysOf(f, side) {
			if !slices.Contains(names, key.Name) {
				names = append(names, key.Name)
			}
		}
	}
	return names
}

func keysOf(f *format.Format, side string) []format.Key {
	return slices.DeleteFunc(slices.Clone(f.Keys), func(key format.Key) bool { return cmp.Or(key.Side, side) != side })
}

// Read returns a card's format and codec. It records mistakes in the card's file,
// such as a key that the format has no use for.
func Read(card yamlfile.Fields, side string) (*format.Format, format.Codec) {
	var names []string
	for _, f := range All {
		names = append(names, f.Name)
	}
	chosen := All[max(slices.Index(names, card.Get("format").Choice(names...)), 0)]
	options := format.Options{Format: chosen}
	for _, key := range keysOf(chosen, side) {
		key.Read(&options, card.Get(key.Name))
	}
	codec, err := chosen.New(options)
	for _, f := range All {
		for _, key := range keysOf(f, side) {
			var given format.Options
			key.Read(&given, card.Get(key.Name))
			switch {
			case reflect.ValueOf(given).IsZero(), slices.ContainsFunc(chosen.Keys, func(own format.Key) bool { return own.Name == key.Name }):
			case key.Name == text.EncodingKey.Name:
				err = fault.Hint(errors.New("bytes have no encoding"), "set format to text, json, xml or csv")
			default:
				err = fmt.Errorf("%s needs format %s, and this card's format is %s", key.Name, f.Name, chosen.Name)
			}
		}
	}
	card.Check(err)
	return chosen, codec
}

// Converted returns the format and the codec of what a schema has converted.
func Converted() (*format.Format, format.Codec) {
	codec, _ := json.Format.New(format.Options{Format: json.Format}) // only an encoding can be wrong
	return json.Format, codec
}
