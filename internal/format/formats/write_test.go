package formats_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
)

// writeAll returns what is added to a file that holds old. Each record is a commit, which knows only the state of the one before.
func writeAll(t *testing.T, codec format.Codec, old, values string) (string, error) {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := wrap.For(codec, format.File{Appended: true}).Continue(path, int64(len(old)), nil)
	if err != nil {
		return "", err
	}
	var added []byte
	for _, v := range parse(t, values).Items() {
		body, err := codec.AppendBody(nil, v)
		if err != nil {
			return "", err
		}
		file = file.Clone()
		added, err = file.Append(added, body)
		if err != nil {
			return "", err
		}
	}
	return string(added), nil
}

func TestWritingFiles(t *testing.T) {
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	for _, test := range []fileCase{
		{cardKeys{}, `["a", 1.50]`, "a1.50"},
		{textFormat, `["a", true]`, "a\ntrue\n"},
		{cardKeys{Format: plain.Text, Encoding: "UTF-16"}, `["a", "é"]`, "\xff\xfea\x00\n\x00\xe9\x00\n\x00"},
		{jsonFormat, `[{"b": 1.50, "a": "\u0001\n"}, []]`, "{\"b\":1.50,\"a\":\"\\u0001\\n\"}\n[]\n"},
		{csvFormat, `[{"b": "007", "a": "x,\"y\""}, [{"a": 1.50, "b": null}, {"b": "x;=1"}]]`, "b,a\n007,\"x,\"\"y\"\"\"\n,1.50\n\"x;=1\",\n"},
		{csvFormat, `[{"=h": "=A1", "a": "@x", "b": " +1+cmd", "c": "-2-3", "d": "\tx"}]`, "\"'=h\",a,b,c,d\n\"'=A1\",\"'@x\",\"' +1+cmd\",\"'-2-3\",\"'\tx\"\n"},
		{csvFormat, `[{"a": -12.50, "b": "-1e3", "c": "+49", "d": "-1,5"}]`, "a,b,c,d\n-12.50,-1e3,+49,\"-1,5\"\n"},
		{cardKeys{Format: csv.Format, Formulas: true, Delimiter: "tab", Encoding: "utf-8-bom"}, `[{"a": "=A1", "b": 2}]`, "\ufeffa\tb\n=A1\t2\n"},
		{cardKeys{Format: csv.Format, Columns: []string{"b", "a"}, Encoding: "cp1252"}, `[{"a": "€", "b": 2}]`, "2,\x80\n"},
		{xmlFormat, `[{"o:a": {"i": [1, null], "@xmlns:o": "u", "@q": "\"<\n", "@no": null, "t": {"@k": 1, "#text": "]]>&"}}}]`,
			declaration + `<o:a xmlns:o="u" q="&quot;&lt;&#10;"><i>1</i><i/><t k="1">]]&gt;&amp;</t></o:a>` + "\n"},
		{cardKeys{Format: xml.Format, Encoding: "latin1"}, `[{"a": "é"}]`, "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a>\xe9</a>\n"},
	} {
		if got, err := writeAll(t, newCodec(t, test.options), "", test.file); err != nil || got != test.want {
			t.Errorf("%s\n got %q, %v\nwant %q", test.file, got, err, test.want)
		}
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, test := range []fileCase{
		{textFormat, `[{"a": 1}]`, "set format"},
		{cardKeys{Format: plain.Text, Encoding: "windows-1252"}, `["Łódź"]`, "no character 'Ł'"},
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
		got, err := writeAll(t, newCodec(t, test.options), "", test.file)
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
	for _, options := range []cardKeys{jsonFormat, xmlFormat, csvFormat} {
		for _, v := range []record.Value{deep, nest(record.NewBinary("\xff"))} {
			if out, err := newCodec(t, options).Encode(context.Background(), nil, v); fault.KindOf(err) != fault.BadOutput {
				t.Errorf("%s: got %q, %v", options.Format.Name, out, err)
			}
		}
	}
}

func TestARefusedRowDoesNotFixTheColumns(t *testing.T) {
	codec := newCodec(t, csvFormat)
	file := wrap.For(codec, format.File{}).New()
	var got []byte
	for i, rows := range []string{`[{"x": 1}, {"y": 2}]`, `{"a": 1}`} {
		body, err := codec.AppendBody(nil, parse(t, rows))
		if err != nil {
			t.Fatal(err)
		}
		got, err = file.Append(got, body)
		if wrap.IsMisfit(err) != (i == 0) {
			t.Errorf("%s: got %v", rows, err)
		}
	}
	if string(got) != "a\n1\n" {
		t.Errorf("got %q", got)
	}
}

func TestAppendedRowsFollowTheFile(t *testing.T) {
	codec := newCodec(t, csvFormat)
	if got, err := writeAll(t, codec, "b;a\r\n1;2\r\n", `[{"a": 4, "b": 3}, {"a": "=1"}, {"b": ""}]`); err != nil || got != "3;4\n;\"'=1\"\n;\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := writeAll(t, codec, "\xff\xfea\x00\n\x00", `[]`); err == nil {
		t.Error("UTF-8 would be appended to UTF-16")
	}
}

// A message is encoded in one step, so it judges the rows that an envelope has put in order.
func TestAFileHasTheRowsOfAMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		codec, err := csv.New(csv.Options{
			Delimiter: rapid.SampledFrom([]string{"", ";", " ", "~|~"}).Draw(t, "delimiter"),
			Encoding:  rapid.SampledFrom([]string{"", "latin1"}).Draw(t, "encoding"),
			QuoteAll:  rapid.Bool().Draw(t, "quote"),
		})
		if err != nil {
			t.Fatal(err)
		}
		var rows []record.Value
		for i := range 4 {
			names := rapid.Permutation([]string{"a", "=b", "c,"}).Draw(t, "names")
			if i > 0 {
				names = names[:rapid.IntRange(1, 3).Draw(t, "count")]
			}
			var fields []record.Field
			for _, name := range names {
				cell := rapid.StringOfN(rapid.SampledFrom([]rune("aé \"',;~|=\r\n")), 0, 4, -1).Draw(t, "cell")
				fields = append(fields, record.Field{Name: name, Value: record.NewText(cell)})
			}
			rows = append(rows, record.NewObject(fields))
		}
		want, err1 := codec.Encode(context.Background(), nil, record.NewList(rows))
		body, err2 := codec.AppendBody(nil, record.NewList(rows))
		got, err3 := wrap.For(codec, format.File{}).New().Append(nil, body)
		if err := errors.Join(err1, err2, err3); err != nil || string(got) != string(want)+"\n" {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
