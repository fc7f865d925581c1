package formats_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	textFormat = cardKeys{Format: plain.Text}
	jsonFormat = cardKeys{Format: json.Format}
	xmlFormat  = cardKeys{Format: xml.Format}
	csvFormat  = cardKeys{Format: csv.Format}
)

// cardKeys is what a test gives a card. Those that only an output has make it one.
type cardKeys struct {
	Format                               *format.Format
	Delimiter, Encoding, Escape, Comment string
	Columns, Lists                       []string
	Skip, RecordLength                   int
	Unquoted, Quoted, NoComments         bool
	Formulas                             bool
}

func newCodec(t testkit.T, o cardKeys) format.Codec {
	t.Helper()
	card, side := "format: "+cmp.Or(o.Format, plain.Bytes).Name, "input"
	give := func(given bool, key, value string) {
		if given {
			card += "\n" + key + ": " + value
		}
	}
	for key, value := range map[string]string{"delimiter": o.Delimiter, "encoding": o.Encoding, "escape": o.Escape, "comment": o.Comment} {
		give(value != "", key, strconv.Quote(value))
	}
	give(o.Columns != nil, "columns", "["+strings.Join(o.Columns, ", ")+"]")
	give(o.Lists != nil, "lists", "["+strings.Join(o.Lists, ", ")+"]")
	give(o.Format != nil && o.Format.Name == "fixed", "fields", "{id: 9V99, city: X(6)}")
	give(o.Skip > 0, "skip", strconv.Itoa(o.Skip))
	give(o.RecordLength > 0, "record_length", strconv.Itoa(o.RecordLength))
	give(o.Unquoted, "quote", "none")
	give(o.Quoted, "quote", "needed")
	give(o.NoComments, "comment", "none")
	give(o.Formulas, "formulas", "true")
	if o.Formulas {
		side = "output"
	}
	file, err := yamlfile.Parse("card", card)
	if err != nil {
		t.Fatalf("%v", err)
	}
	_, codec := formats.Read(file.Root().Fields(formats.Keys(side)...), side, "")
	if err := file.Err(); err != nil {
		t.Fatalf("%v", err)
	}
	return codec
}

func parse(t testkit.T, text string) record.Value {
	t.Helper()
	v, err := json.Parse(nil, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func show(t testkit.T, v record.Value) string {
	t.Helper()
	text, err := json.Append(nil, v)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

// readAll returns each record as LINE:JSON. It shows them only at the end, to
// prove that later reads leave earlier values alone.
func readAll(t testkit.T, o cardKeys, from io.Reader) (string, error) {
	return readWarned(t, o, from, nil)
}

func readWarned(t testkit.T, o cardKeys, from io.Reader, warn func(string)) (string, error) {
	var arena record.Arena
	var values []record.Value
	var shown []string
	reader := newCodec(t, o).NewReader(from, warn)
	for {
		v, err := reader.Read(context.Background(), &arena)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		values, shown = append(values, v.Value), append(shown, fmt.Sprint(v.Line, ":"))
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
