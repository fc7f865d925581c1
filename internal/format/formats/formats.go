// Package formats is the table of data formats.
package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/edi"
	"kafka-adapter/internal/format/fixed"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/format/xml"
)

// All lists the formats. The first is the default.
var All = []*format.Format{plain.Bytes, plain.Text, json.Format, xml.Format, csv.Format, fixed.Format, edi.X12, edi.EDIFACT}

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

// RuleKeys returns the keys of an input's format that only a map with rules has a use for.
func RuleKeys() (names []string) {
	for _, f := range All {
		for _, key := range keysOf(f, "input") {
			if key.ForRules {
				names = append(names, key.Name)
			}
		}
	}
	return names
}

// Read returns a card's format and codec. Its paths start from dir. It records
// mistakes in the card's file, such as a key that the format has no use for.
func Read(card yamlfile.Fields, side, dir string) (*format.Format, format.Codec) {
	var names []string
	for _, f := range All {
		names = append(names, f.Name)
	}
	chosen := All[max(slices.Index(names, card.Get("format").Choice(names...)), 0)]
	return chosen, ReadAs(chosen, card, side, dir)
}

// foreignKey refuses a key that only other formats than the chosen one have.
func foreignKey(card yamlfile.Fields, side string, chosen *format.Format) (err error) {
	for _, f := range All {
		for _, key := range keysOf(f, side) {
			own := slices.ContainsFunc(keysOf(chosen, side), func(own format.Key) bool { return own.Name == key.Name })
			switch {
			case own || isIdle(card.Get(key.Name), key):
			case key.Name == text.EncodingKey.Name:
				err = fault.Hint(errors.New("bytes have no encoding"), "set format to text, json, xml or csv")
			default:
				err = fmt.Errorf("%s needs format %s, and this card's format is %s", key.Name, formatsWith(key.Name, side), chosen.Name)
			}
		}
	}
	return err
}

// formatsWith names the formats that have a key.
func formatsWith(name, side string) string {
	var names []string
	for _, f := range All {
		if slices.ContainsFunc(keysOf(f, side), func(key format.Key) bool { return key.Name == name }) {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, " or ")
}

// isIdle reports whether a key's value would change nothing.
func isIdle(value yamlfile.Value, key format.Key) bool {
	switch {
	case value.IsList() || value.IsMapping():
		return len(value.List()) == 0
	case key.Default == "false":
		return !value.Bool(false)
	}
	return value.Text() == "" || strings.EqualFold(value.Text(), key.Default)
}

// Converted returns the format and the codec of what a schema has converted.
func Converted() (*format.Format, format.Codec) { return json.Format, json.Codec }

// Verbatim returns the codec that reads a whole file as it is.
func Verbatim() format.Codec { return plain.Raw }
