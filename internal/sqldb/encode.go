package sqldb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// Row is encoded cells, one after another: a Type, a length as a uvarint, and the data.
type Row []byte

// Next returns the first cell, and the others.
func (r Row) Next() (Cell, Row) {
	length, n := binary.Uvarint(r[1:])
	end := 1 + n + int(length)
	return Cell{Type(r[0]), r[1+n : end : end]}, r[end:]
}

// Cells appends the row's cells to dst. They share the row's memory.
func (r Row) Cells(dst []Cell) []Cell {
	for len(r) > 0 {
		var cell Cell
		cell, r = r.Next()
		dst = append(dst, cell)
	}
	return dst
}

// appendCell appends v to a Row, or says why the column would not keep it as it is.
func appendCell(dst []byte, c *Column, v record.Value, zone *time.Location) ([]byte, error) {
	start := len(dst)
	dst, t, err := appendData(append(dst, 0, 0), c, v, zone)
	if err != nil {
		return nil, err
	}
	dst[start] = byte(t)
	length := len(dst) - start - 2
	if length < 0x80 {
		dst[start+1] = byte(length)
		return dst, nil
	}
	return slices.Replace(dst, start+1, start+2, binary.AppendUvarint(nil, uint64(length))...), nil
}

func appendData(dst []byte, c *Column, v record.Value, zone *time.Location) ([]byte, Type, error) {
	if c.Type != JSON {
		v = v.Content()
	}
	t := c.Type
	switch {
	case c.noTime && t == Any && v.Kind() == record.Time:
		err := errors.New("the statement does not show whether this time is meant for a DATETIME or a TIMESTAMP, which differ outside UTC")
		return nil, t, fault.Hint(err, "put the parameter right beside its column, as in created > :since, and calculate in the rule")
	case t == Any:
		t = typeOf(v)
	case c.compared:
		t = comparedType(t, v)
	}
	// An empty cell of a CSV file is no number and no date.
	if v.IsNil() || t != Text && t != Bytes && v.Untyped() && v.Text() == "" {
		return dst, Null, nil
	}
	start := len(dst)
	var err error
	switch t {
	case Integer, Decimal, Float:
		dst, err = appendNumber(dst, c, t, v)
	case Bool:
		dst, err = appendBool(dst, v)
	case Date, Timestamp, Instant:
		dst, err = appendTime(dst, c, t, v, zone)
	case Clock:
		dst, err = appendClock(dst, c, v)
	case JSON:
		dst, err = appendJSON(dst, v)
	case Bytes:
		dst, err = appendBytes(dst, c, v)
	case Array:
		dst, err = appendArray(dst, c, v, zone)
	default:
		dst, err = appendText(dst, c, v)
	}
	if err == nil && c.Check != nil {
		err = c.Check(dst[start:])
	}
	return dst, t, err
}

// typeOf is the type of a value for which the database names none.
func typeOf(v record.Value) Type {
	switch v.Kind() {
	case record.Bool:
		return Bool
	case record.Number:
		if _, scale, ok := v.Scaled(); ok && scale == 0 {
			return Integer
		}
		return Decimal
	case record.Time:
		return Timestamp
	case record.Text:
		if !utf8.ValidString(v.Text()) {
			return Bytes
		}
	}
	return Text
}

// comparedType is the type of a value that is compared with a column of type t, and so need not fit into it.
func comparedType(t Type, v record.Value) Type {
	switch {
	case (t == Integer || t == Float) && v.Kind() != record.Bool:
		return Decimal
	case t == Date && v.Kind() == record.Time && !IsMidnight(v.Time()):
		return Timestamp
	case t == Timestamp && v.Kind() == record.Number: // SQLite's may hold seconds since 1970
		return Decimal
	}
	return t
}

// shown words a value for an error.
func shown(v record.Value) string {
	text, err := record.AppendText(nil, v)
	if err != nil {
		return v.Kind().String()
	}
	if v.Kind() == record.Text || len(text) > 60 {
		return record.Excerpt(string(text))
	}
	return string(text)
}

func appendText(dst []byte, c *Column, v record.Value) (_ []byte, err error) {
	start := len(dst)
	if v.Kind() == record.List || v.Kind() == record.Object {
		dst, err = json.Append(dst, v)
	} else {
		dst, err = record.AppendText(dst, v)
	}
	if err != nil {
		return nil, err
	}
	text := dst[start:]
	if !utf8.Valid(text) {
		return nil, fault.Hint(fmt.Errorf("%s is not UTF-8", shown(v)), "name the input's encoding, or use a column for bytes")
	}
	// A server drops spaces that do not fit, and says nothing.
	if c.Length > 0 && len(text) > c.Length && utf8.RuneCount(text) > c.Length {
		return nil, fmt.Errorf("%s has %d characters, and there is room for %d", shown(v), utf8.RuneCount(text), c.Length)
	}
	return dst, nil
}

// appendJSON takes a CSV cell that holds an object or a list for that JSON, as a database's own loader does.
func appendJSON(dst []byte, v record.Value) ([]byte, error) {
	if text := strings.TrimSpace(v.Text()); v.Untyped() && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		var err error
		v, err = json.Parse(nil, text)
		if err != nil {
			return nil, err
		}
	}
	return json.Append(dst, v)
}

func appendBytes(dst []byte, c *Column, v record.Value) ([]byte, error) {
	if v.Kind() != record.Text {
		return nil, fmt.Errorf("%s is not bytes or text", shown(v))
	}
	// JSON, Avro and Protobuf give bytes as Base64, whose letters must not be stored in their place.
	if !v.Binary() && !v.Untyped() && !c.compared && v.Text() != "" && utf8.ValidString(v.Text()) {
		return nil, fault.Hint(fmt.Errorf("%s is text, which may or may not be Base64", shown(v)), `give fromBase64(x), or encode(x, "utf-8")`)
	}
	return append(dst, v.Text()...), nil
}

func appendBool(dst []byte, v record.Value) ([]byte, error) {
	word, _ := v.Key()
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "t", "yes", "y", "1":
		return append(dst, '1'), nil
	case "false", "f", "no", "n", "0":
		return append(dst, '0'), nil
	}
	return nil, fmt.Errorf("%s is not true or false", shown(v))
}
