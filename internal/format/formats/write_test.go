package formats_test

import (
	"context"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
)

func writeAll(t *testing.T, w format.Writer, values string) (string, error) {
	var body []byte
	for _, v := range parse(t, values).Items() {
		var err error
		if body, err = w.Append(body, v); err != nil {
			return "", err
		}
	}
	return string(w.Preamble()) + string(body), nil
}

func TestWritingFiles(t *testing.T) {
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	for _, test := range []fileCase{
		{format.Options{}, `["a", 1.50]`, "a1.50"},
		{textFormat, `["a", true]`, "a\ntrue\n"},
		{format.Options{Format: plain.Text, Encoding: "UTF-16"}, `["a", "é"]`, "\xff\xfea\x00\n\x00\xe9\x00\n\x00"},
		{jsonFormat, `[{"b": 1.50, "a": "\u0001\n"}, []]`, "{\"b\":1.50,\"a\":\"\\u0001\\n\"}\n[]\n"},
		{csvFormat, `[{"b": "007", "a": "x,\"y\""}, [{"a": 1.50, "b": null}, {"b": "x;=1"}]]`, "b,a\n007,\"x,\"\"y\"\"\"\n,1.50\n\"x;=1\",\n"},
		{csvFormat, `[{"=h": "=A1", "a": "@x", "b": " +1+cmd", "c": "-2-3", "d": "\tx"}]`, "\"'=h\",a,b,c,d\n\"'=A1\",\"'@x\",\"' +1+cmd\",\"'-2-3\",\"'\tx\"\n"},
		{csvFormat, `[{"a": -12.50, "b": "-1e3", "c": "+49", "d": "-1,5"}]`, "a,b,c,d\n-12.50,-1e3,+49,\"-1,5\"\n"},
		{format.Options{Format: csv.Format, Formulas: true, Delimiter: "tab", Encoding: "utf-8-bom"}, `[{"a": "=A1", "b": 2}]`, "\ufeffa\tb\n=A1\t2\n"},
		{format.Options{Format: csv.Format, Columns: []string{"b", "a"}, Encoding: "cp1252"}, `[{"a": "€", "b": 2}]`, "2,\x80\n"},
		{xmlFormat, `[{"o:a": {"i": [1, null], "@xmlns:o": "u", "@q": "\"<\n", "@no": null, "t": {"@k": 1, "#text": "]]>&"}}}]`,
			declaration + `<o:a xmlns:o="u" q="&quot;&lt;&#10;"><i>1</i><i/><t k="1">]]&gt;&amp;</t></o:a>` + "\n"},
		{format.Options{Format: xml.Format, Encoding: "latin1"}, `[{"a": "é"}]`, "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a>\xe9</a>\n"},
	} {
		if got, err := writeAll(t, newCodec(t, test.options).NewWriter(), test.file); err != nil || got != test.want {
			t.Errorf("%s\n got %q, %v\nwant %q", test.file, got, err, test.want)
		}
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, test := range []fileCase{
		{textFormat, `[{"a": 1}]`, "set format"},
		{format.Options{Format: plain.Text, Encoding: "windows-1252"}, `["Łódź"]`, "no character 'Ł'"},
		{csvFormat, `["a,b"]`, "must be an object"},
		{csvFormat, `[{"a": [1]}]`, `column "a"`},
		{csvFormat, `[{"a": 1}, {"a": 1, "b": 2}]`, `"b" is not among the columns`},
		{xmlFormat, `[{"a": 1, "b": 2}]`, "one root"},
		{xmlFormat, `[{"a": [1, 2]}]`, "one root"},
		{xmlFormat, `[{"a": {"b><c": 1}}]`, "cannot be a name"},
		{xmlFormat, `[{"a": {"x:b": 1}}]`, "not declared"},
		{xmlFormat, `[{"a": {"b": [[1]]}}]`, "list within a list"},
		{xmlFormat, `[{"a": "\u0000"}]`, "cannot hold"},
	} {
		got, err := writeAll(t, newCodec(t, test.options).NewWriter(), test.file)
		if fault.KindOf(err) != fault.BadOutput || !strings.Contains(fault.Describe(err), test.want) {
			t.Errorf("%s\n got %q, %v\nwant %s", test.file, got, err, test.want)
		}
	}
}

func TestDeepOrBinaryValuesAreRefused(t *testing.T) {
	nest := func(v record.Value) record.Value { return record.NewObject([]record.Field{{Name: "a", Value: v}}) }
	deep := record.NewInt(1)
	for range record.MaxDepth + 1 {
		deep = nest(deep)
	}
	for _, options := range []format.Options{jsonFormat, xmlFormat, csvFormat} {
		for _, v := range []record.Value{deep, nest(record.NewBinary("\xff"))} {
			if out, err := newCodec(t, options).Encode(context.Background(), nil, v); fault.KindOf(err) != fault.BadOutput {
				t.Errorf("%s: got %q, %v", options.Format.Name, out, err)
			}
		}
	}
}

func TestARefusedRowDoesNotFixTheColumns(t *testing.T) {
	writer := newCodec(t, csvFormat).NewWriter()
	if _, err := writeAll(t, writer, `[{"bad": []}]`); err == nil {
		t.Fatal("a list went into a cell")
	}
	if got, err := writeAll(t, writer, `[{"a": 1}]`); err != nil || got != "a\n1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAppendedRowsFollowTheFile(t *testing.T) {
	writer := newCodec(t, csvFormat).NewWriter()
	if err := writer.Continue(strings.NewReader("b;a\r\n1;2\r\n")); err != nil {
		t.Fatal(err)
	}
	if got, err := writer.Append(nil, parse(t, `{"a": 4, "b": 3}`)); err != nil || string(got) != "3;4\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := writer.Continue(strings.NewReader("\xff\xfea\x00\n\x00")); err == nil {
		t.Error("UTF-8 would be appended to UTF-16")
	}
}
