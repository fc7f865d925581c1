package formats_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/json"

	stdcsv "encoding/csv"

	stdjson "encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/test/testkit"
)

func TestOptionsAreChecked(t *testing.T) {
	for want, card := range map[string]string{
		"delimiter needs format csv": "{format: json, delimiter: ;}",
		"lists needs format xml":     "{format: csv, lists: [a]}",
		"bytes have no encoding":     "{encoding: utf-8}",
		"unknown encoding":           "{format: csv, encoding: ansi-ish}",
		"cannot be a delimiter":      "{format: CSV, delimiter: colon}",
		"record_length needs format": "{format: json, record_length: 8}",
		"escape must be one":         "{format: csv, escape: ','}",
		"comment is empty":           "format: csv\ncomment: #",
		"a name of its own":          "{format: csv, columns: [a, a]}",
		"skip":                       "{format: csv, skip: -1}",
	} {
		path := filepath.Join(t.TempDir(), "card.yaml")
		if err := os.WriteFile(path, []byte(card), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := yamlfile.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		formats.Read(file.Root().Fields(formats.Keys("input")...), "input", "")
		if err := file.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, test := range []fileCase{
		{textFormat, "a\r\nbé\n", `"a\r\nbé\n"`},
		{jsonFormat, "\ufeff [1.50]\n", `[1.50]`},
		{jsonFormat, "", ``},
		{jsonFormat, "1 2", ``},
		{jsonFormat, "\"\xe9\"", ``},
		{csvFormat, "a;b\n1;2", `{"a":"1","b":"2"}`},
		{csvFormat, "a\n1\n2\n", `[{"a":"1"},{"a":"2"}]`},
		{csvFormat, "1,2", ``},
		{cardKeys{Format: csv.Format, Columns: []string{"a", "b"}}, "1,2", `{"a":"1","b":"2"}`},
	} {
		codec := newCodec(t, test.options)
		v, err := codec.Decode(context.Background(), new(record.Arena), []byte(test.file))
		if test.want == "" && fault.KindOf(err) != fault.BadInput || test.want != "" && (err != nil || show(t, v) != test.want) {
			t.Errorf("%q: got %s, %v", test.file, show(t, v), err)
		}
		if v, err := format.Decode(t.Context(), codec, nil, nil); err != nil || !v.IsNil() {
			t.Errorf("a tombstone in %s: %v", test.options.Format.Name, err)
		}
	}
}

func TestValuesWithoutAnArenaOwnTheirMemory(t *testing.T) {
	const want = `{"a":["b\n",1.50]}`
	data := []byte(want)
	owned, err := newCodec(t, jsonFormat).Decode(context.Background(), nil, data)
	copy(data, `{"x":["y\t",2.75]}`)
	if err != nil || show(t, owned) != want {
		t.Errorf("got %s, %v", show(t, owned), err)
	}
}

func TestNumbersAsKeysAndFromText(t *testing.T) {
	for text, want := range map[string]string{
		"7": "7", "7.00": "7", "70e-1": "7", " +007 ": "7", "-0": "0", "-.50": "-0.5", "5.": "5", "0.001": "0.001",
		"12345678901234567890.10": "12345678901234567890.1", "1e999999999": "1e999999999",
		"": "", ".": "", "-": "", "1,5": "", "1.2.3": "", "1..5": "", "0x1": "", "1e": "", "--1": "", "NaN": "", "1 2": "",
	} {
		number, ok := record.ParseNumber(text)
		if key, _ := number.Key(); key != want || ok != (want != "") {
			t.Errorf("%q: got %q, want %q", text, key, want)
		}
	}
}

// checkJSON holds the parser and the encoder to encoding/json.
func checkJSON(t testkit.T, text string) {
	v, err := json.Parse(new(record.Arena), text)
	if valid := stdjson.Valid([]byte(text)) && utf8.ValidString(text); valid != (err == nil) {
		for _, stricter := range []string{"twice", "stands alone", "200 levels"} {
			if valid && strings.Contains(err.Error(), stricter) {
				return
			}
		}
		t.Fatalf("%q: valid is %v, but we say %v", text, valid, err)
	}
	exact := func(text string) (v any) {
		decoder := stdjson.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&v); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return v
	}
	if err == nil && !reflect.DeepEqual(exact(text), exact(show(t, v))) {
		t.Fatalf("%q became %q", text, show(t, v))
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Float64().AsAny(), rapid.Int64().AsAny(),
	}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 24).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	values := anyJSON(3)
	rapid.Check(t, func(t *rapid.T) {
		text, err := stdjson.MarshalIndent(values.Draw(t, "value"), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := json.Parse(nil, string(text)); err != nil {
			t.Fatal(err)
		}
		checkJSON(t, string(text))
		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("{}[]\",:\\0.e-\x00\xff ")).Draw(t, "damage")
		checkJSON(t, string(text))
	})
}

func FuzzJSON(f *testing.F) {
	for _, test := range append(goodFiles, badFiles...) {
		f.Add(test.file)
	}
	f.Fuzz(func(t *testing.T, text string) { checkJSON(t, text) })
}

func TestCSVAgreesWithTheStandardLibrary(t *testing.T) {
	cell := rapid.StringMatching(`[aé1 ,;|"\t\n]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]rune(",;|\t")).Draw(t, "delimiter")
		table := [][]string{{"id", "x", "y"}}
		for range rapid.IntRange(2, 5).Draw(t, "rows") {
			table = append(table, []string{"7", cell.Draw(t, "x"), cell.Draw(t, "y")})
		}
		var file bytes.Buffer
		theirWriter := stdcsv.NewWriter(&file)
		theirWriter.Comma, theirWriter.UseCRLF = delimiter, rapid.Bool().Draw(t, "crlf")
		if err := theirWriter.WriteAll(table); err != nil {
			t.Fatal(err)
		}
		rows, err := newCodec(t, cardKeys{Format: csv.Format, Quoted: true}).Decode(context.Background(), nil, file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		ours, err := newCodec(t, cardKeys{Format: csv.Format, Formulas: true}).Encode(context.Background(), nil, rows)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := stdcsv.NewReader(bytes.NewReader(ours)).ReadAll(); err != nil || !reflect.DeepEqual(got, table) {
			t.Fatalf("%q became %q, %v", table, got, err)
		}
	})
}

func FuzzXML(f *testing.F) {
	for _, test := range append(goodFiles, badFiles...) {
		f.Add([]byte(test.file))
	}
	codec := newCodec(f, xmlFormat)
	f.Fuzz(func(t *testing.T, document []byte) {
		v, err := codec.Decode(context.Background(), nil, document)
		if err == nil {
			document, err = codec.Encode(context.Background(), nil, v)
		}
		if err != nil {
			if !fault.IsData(err) {
				t.Fatalf("an error of the wrong kind: %v", err)
			}
			return
		}
		if again, err := codec.Decode(context.Background(), nil, document); err != nil || show(t, again) != show(t, v) {
			t.Fatalf("%s became %s by way of %s, %v", show(t, v), show(t, again), document, err)
		}
	})
}
