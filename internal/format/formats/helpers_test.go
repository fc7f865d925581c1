package formats_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	textFormat = format.Options{Format: plain.Text}
	jsonFormat = format.Options{Format: json.Format}
	xmlFormat  = format.Options{Format: xml.Format}
	csvFormat  = format.Options{Format: csv.Format}
)

func newCodec(t testkit.T, o format.Options) format.Codec {
	t.Helper()
	codec, err := cmp.Or(o.Format, plain.Bytes).New(o)
	if err != nil {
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
func readAll(t testkit.T, o format.Options, from io.Reader) (string, error) {
	return readWarned(t, o, from, nil)
}

func readWarned(t testkit.T, o format.Options, from io.Reader, warn func(string)) (string, error) {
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
