package datum

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

var errNotUTF8 = errors.New("a string is not UTF-8")

// NewText returns the bytes of a string.
func NewText(a *record.Arena, data []byte) (record.Value, error) {
	if !utf8.Valid(data) {
		return record.Value{}, errNotUTF8
	}
	return record.NewText(a.Borrow(data)), nil
}

// Text returns text, or a date as text.
func Text(v record.Value) (string, error) {
	switch v = v.Content(); {
	case v.Kind() == record.Time:
		text, err := record.AppendText(nil, v)
		return string(text), err
	case v.Kind() != record.Text:
		return "", Mismatch(v, "text")
	case !utf8.ValidString(v.Text()):
		return "", errNotUTF8
	}
	return v.Text(), nil
}

// Bool returns true or false.
func Bool(v record.Value) (bool, error) {
	switch v = v.Content(); {
	case v.Kind() == record.Bool:
		return v.Bool(), nil
	case v.Untyped() && strings.EqualFold(v.Text(), "true"):
		return true, nil
	case v.Untyped() && strings.EqualFold(v.Text(), "false"):
		return false, nil
	}
	return false, Mismatch(v, "true or false")
}

// NewBytes returns data in base64.
func NewBytes(a *record.Arena, data []byte) record.Value {
	return record.NewText(jsonscan.View(base64.StdEncoding.AppendEncode(a.Room(base64.StdEncoding.EncodedLen(len(data))), data)))
}

// Bytes returns what base64 text stands for, in either alphabet and with or
// without padding, as protojson has it. A rule's own bytes stand for themselves.
func Bytes(v record.Value) ([]byte, error) {
	if v = v.Content(); v.Binary() {
		return []byte(v.Text()), nil
	}
	alphabet := base64.RawStdEncoding
	if strings.ContainsAny(v.Text(), "-_") {
		alphabet = base64.RawURLEncoding
	}
	data, err := alphabet.DecodeString(strings.TrimRight(v.Text(), "="))
	if err != nil || v.Kind() != record.Text {
		return nil, Mismatch(v, "bytes in base64")
	}
	return data, nil
}

// UUID spells 16 bytes in the usual groups.
func UUID(b []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
