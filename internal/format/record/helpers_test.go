package record_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	textFormat = record.Options{Format: record.Lines}
	jsonFormat = record.Options{Format: record.JSON}
	xmlFormat  = record.Options{Format: record.XML}
	csvFormat  = record.Options{Format: record.CSV}
)

func newCodec(t testkit.T, o record.Options) *record.Codec {
	t.Helper()
	codec, err := record.NewCodec(o)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return codec
}

func parse(t testkit.T, text string) record.Value {
	t.Helper()
	v, err := record.ParseJSON(nil, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func show(t testkit.T, v record.Value) string {
	t.Helper()
	text, err := record.AppendJSON(nil, v)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

// readAll returns each record as LINE:JSON. It shows them only at the end, to
// prove that later reads leave earlier values alone.
func readAll(t testkit.T, o record.Options, from io.Reader) (string, error) {
	var arena record.Arena
	var values []record.Value
	var shown []string
	reader := newCodec(t, o).NewReader(from)
	for {
		v, err := reader.Read(&arena)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		values, shown = append(values, v), append(shown, fmt.Sprint(reader.Line(), ":"))
	}
	for i, v := range values {
		shown[i] += show(t, v)
	}
	return strings.Join(shown, " "), nil
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}
