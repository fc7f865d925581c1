package formats_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
)

const strayQuotes = "id\tname\tnote\n2\t\"nut\ty\n3\tclip\tz\n4\tpipe 12\"\tv\n"

// trickyFiles are those that are easily misread. A result is the records, or a part of the error.
var trickyFiles = []struct {
	options             cardKeys
	file, want, warning string
}{
	{textFormat, "Möbel K\xc3\n", "line 1: the encoding is not UTF-8", ""},
	{jsonFormat, "{\n\"a\":\"日本\",\n\"b\":\"\xe6\x97\"}", "line 3: the encoding is not UTF-8", ""},
	{csvFormat, "a,b\nŁódź,\xc5\n", "line 2: the encoding is not UTF-8", ""},
	{xmlFormat, "<a>\n<b>Möbel</b>\n<c>K\xc3</c></a>", "line 3: the encoding is not UTF-8", ""},
	{xmlFormat, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<c>K\xc3</c>", "line 2: the encoding is not UTF-8", ""},
	{textFormat, "city\n\xa3\xf3d\x9f", "line 2: the encoding is not UTF-8", ""},
	{xmlFormat, "<a>K\xe4se</a>", "with encoding: on the card", ""},
	{jsonFormat, "\"K\xe4se\"", "with encoding: on the card", ""},
	{csvFormat, "a\nK\xe4se", "with encoding: on the card", ""},
	{csvFormat, "a\x00,\x00b\x00\n\x00", "set encoding: on the card", ""},
	{jsonFormat, "{\x00}\x00", "with encoding: on the card", ""},
	{cardKeys{Format: plain.Text, RecordLength: 2}, "abK\xe4", "line 2: the encoding is not UTF-8", ""},
	{cardKeys{Format: plain.Text, Encoding: "utf-16"}, "\x00a", "utf-16le or utf-16be", ""},
	{cardKeys{Format: plain.Text, Encoding: "utf-16be"}, "\x00a", `1:"a"`, ""},
	{cardKeys{Format: csv.Format, Encoding: "windows-1250"}, "city\n\xa3\xf3d\x9f", `2:{"city":"Łódź"}`, ""},
	{xmlFormat, "<?xml version='1.0' encoding='windows-1250'?><a>\xa3\xf3d\x9f</a>", `1:{"a":"Łódź"}`, ""},
	{xmlFormat, "\x00<\x00?\x00x\x00m\x00l\x00 \x00?\x00>\x00<\x00\xe9\x00/\x00>", `1:{"é":""}`, ""},
	{xmlFormat, "<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>", "declares ISO-8859-1, but its text is also valid UTF-8", ""},
	{cardKeys{Format: xml.Format, Encoding: "utf-8"}, "<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>", `1:{"a":"é"}`, ""},
	{cardKeys{Format: plain.Text, Encoding: "windows-1252"}, "K\xe4se", `1:"Käse"`, ""},

	{cardKeys{Format: plain.Text, Encoding: "ibm1047"}, "\xc1\xc2\x15\xc3\xc4\x15", `1:"AB" 2:"CD"`, ""},
	{cardKeys{Format: json.Format, Encoding: "ebcdic-cp-us"}, "\xf1\x15\xf2\x15", `1:1 2:2`, ""},
	{cardKeys{Format: csv.Format, Encoding: "cp500"}, "\xc1\x15\xf2\x15", `2:{"A":"2"}`, ""},
	{cardKeys{Format: plain.Text, Encoding: "IBM-273"}, "\xc1\x4a\xa1\x9f\x25", `1:"AÄß¤"`, ""},
	{cardKeys{Format: plain.Text, Encoding: "IBM01142"}, "\x5a\x5b", `1:"€Å"`, ""},

	{cardKeys{Format: plain.Text, Encoding: "ibm037", RecordLength: 3}, "\xc1\x00\x25\xc2\x00\x15", "set format: fixed", ""},
	{cardKeys{Format: plain.Text, Encoding: "ibm037", RecordLength: 3}, "\xc1\x12\x3c", "set format: fixed", ""},
	{cardKeys{Format: plain.Text, Encoding: "ibm037", RecordLength: 2}, "\xc1\x25\xc2\x15", "1:\"A\\n\" 2:\"B\u0085\"", ""},
	{cardKeys{Format: plain.Text, RecordLength: 2}, "\ufeffabé", `1:"ab" 2:"é"`, ""},
	{cardKeys{RecordLength: 2}, "a\nbc", `1:"a\n" 2:"bc"`, ""},
	{cardKeys{RecordLength: 2}, "abc", "record 2 has only 1 of its 2 bytes", ""},
	{textFormat, "a\x00\nb\x00", "set format: bytes on the card, with record_length:", ""},

	{csvFormat, strayQuotes, "line 2: a quoted cell holds lines that look like whole rows", ""},
	{cardKeys{Format: csv.Format, Quoted: true}, strayQuotes, `2:{"id":"2","name":"nut\ty\n3\tclip\tz\n4\tpipe 12","note":"v"}`, ""},
	{csvFormat, "id,note\n1,\"two\nlines\"\n", `2:{"id":"1","note":"two\nlines"}`, ""},
	{csvFormat, "id,qty\n1,2\nTotal,2\n", `2:{"id":"1","qty":"2"} 3:{"id":"Total","qty":"2"}`, "line 3 starts with"},
	{cardKeys{Format: csv.Format, Unquoted: true}, strayQuotes,
		`2:{"id":"2","name":"\"nut","note":"y"} 3:{"id":"3","name":"clip","note":"z"} 4:{"id":"4","name":"pipe 12\"","note":"v"}`, ""},
	{csvFormat, "a\tb\n1\t\"Best\" crate\n", "quote: none", ""},
	{cardKeys{Format: csv.Format, Unquoted: true}, "a\tb\n\"\"\t\"Best\" crate\n", `2:{"a":"\"\"","b":"\"Best\" crate"}`, ""},
	{csvFormat, "id,name\n1,Ann\nname,id\nBob,2\n", "line 3: this is a second header", ""},
	{csvFormat, "id,name\n1,Ann\nID,Name\n2,Bob\n", "line 3: this is a second header", ""},
	{csvFormat, "id,name\n\"id\",\"name\"\nname,Bob\n", `3:{"id":"name","name":"Bob"}`, ""},
	{csvFormat, "# stock, March\nsku,qty\n", "line 1: it starts with #", ""},
	{csvFormat, "sku,qty\n# sold out, March\n", "line 2: it starts with #", ""},
	{cardKeys{Format: csv.Format, NoComments: true}, "# of crates,sku\n# 4,A1\n", `2:{"# of crates":"# 4","sku":"A1"}`, ""},
	{csvFormat, "#,qty\n#1,4\n", `2:{"#":"#1","qty":"4"}`, ""},
	{cardKeys{Format: csv.Format, Comment: "#"}, "# \"stock, March\nsku,qty\n#,\"\nA1,\"4\n#5\"\n", `4:{"sku":"A1","qty":"4\n#5"}`, ""},
	{csvFormat, "a~|~b\n1~|~2\n", `could be "|" or "~|~"`, ""},
	{cardKeys{Format: csv.Format, Delimiter: "~|~"}, "a~|~b\n1|\"~|~\"2~|~\n\"\n", `2:{"a":"1|\"","b":"2~|~\n"}`, ""},
	{csvFormat, "id,note\n\"102\",\"call \\\"Pat\\\" today\"\n", `escape: '\'`, ""},
	{cardKeys{Format: csv.Format, Escape: `\`}, `a,b` + "\n" + `"say \"hi\\","C:\temp"` + "\n" + `x\,y,z\` + "\nz\n",
		`2:{"a":"say \"hi\\","b":"C:\\temp"} 3:{"a":"x,y","b":"z\nz"}`, ""},
	{cardKeys{Format: csv.Format, Columns: []string{"id", "note"}}, "2,a;b;c", `1:{"id":"2","note":"a;b;c"}`, ""},
	{cardKeys{Format: csv.Format, Columns: []string{"id", "note"}}, "3,x|y", `could be "," or "|"`, ""},
	{cardKeys{Format: csv.Format, Columns: []string{"id", "note"}}, "A;12,50", `could be ";" or ","`, ""},
	{cardKeys{Format: csv.Format, Columns: []string{"id", "note"}}, "12,50;A", `could be "," or ";"`, ""},

	{xmlFormat, "<r a=\"1\r\n 2\t3\" b='4&#10;5&#9;'\n/>", `1:{"r":{"@a":"1  2 3","@b":"4\n5\t"}}`, ""},
	{xmlFormat, `<f xmlns="m" xmlns:b="m"><l>1</l><b:l>2</b:l><b:l xmlns:b="n">3</b:l></f>`,
		`1:{"f":{"@xmlns":"m","@xmlns:b":"m","l":["1","2"],"b:l":{"@xmlns:b":"n","#text":"3"}}}`, ""},
	{jsonFormat, `{"t":"cut \ud83d"}`, `half of a surrogate pair, \ud83d, stands alone`, ""},
}

func TestFilesThatAreEasilyMisread(t *testing.T) {
	for _, test := range trickyFiles {
		for _, from := range []io.Reader{strings.NewReader(test.file), iotest.OneByteReader(strings.NewReader(test.file))} {
			var warnings []string
			got, err := readWarned(t, test.options, from, func(text string) { warnings = append(warnings, text) })
			if err == nil && got != test.want || err != nil && (fault.KindOf(err) != fault.BadInput || !strings.Contains(fault.Describe(err), test.want)) {
				t.Errorf("%q\n got %s, %v (%s)\nwant %s", test.file, got, err, fault.HintOf(err), test.want)
			}
			if len(warnings) != min(len(test.warning), 1) || !strings.Contains(strings.Join(warnings, ""), test.warning) {
				t.Errorf("%q: the warnings are %q, want %q", test.file, warnings, test.warning)
			}
		}
	}
}

func TestMessagesThatAreEasilyMisread(t *testing.T) {
	for _, test := range []struct {
		options       cardKeys
		message, want string
	}{
		{textFormat, "Möbel\nK\xc3", "line 2: the encoding is not UTF-8"},
		{textFormat, "K\xe4se", "line 1: the encoding is not UTF-8"},
		{csvFormat, "a\nK\xe4se", "line 2: the encoding is not UTF-8"},
		{cardKeys{Format: plain.Text, Encoding: "ibm037"}, "\xc1\x15", "\"A\u0085\""},
		{cardKeys{RecordLength: 2}, "ab", `"ab"`},
		{cardKeys{RecordLength: 2}, "abcd", `["ab","cd"]`},
		{cardKeys{RecordLength: 2}, "a", "record 1 has only 1 of its 2 bytes"},
		{cardKeys{Format: csv.Format, Columns: []string{"id", "note"}}, "2,a;b;c", `{"id":"2","note":"a;b;c"}`},
	} {
		v, err := newCodec(t, test.options).Decode(t.Context(), new(record.Arena), []byte(test.message))
		got := show(t, v)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%q: got %s, want %s", test.message, got, test.want)
		}
	}
}

func TestCopiedXMLKeepsItsOrderAndItsText(t *testing.T) {
	for _, document := range []string{
		`<r><head>1</head><line>a</line><head>2</head><line>b</line></r>`,
		`<p id="1"> Call <b>Pat</b> <i>or</i> <b>Kim<br/>!</b> today. </p>`,
		`<f><a:l xmlns:a="m">1</a:l><b:l xmlns:b="m">2</b:l></f>`,
	} {
		codec := newCodec(t, cardKeys{Format: xml.Format, Lists: []string{"i"}})
		v, err := codec.Decode(context.Background(), nil, []byte(document))
		if err != nil {
			t.Fatal(err)
		}
		detached, _, _ := v.Detach(record.MaxSize)
		for _, v := range []record.Value{v, detached} {
			if got, err := codec.Encode(context.Background(), nil, v); err != nil || string(got) != `<?xml version="1.0" encoding="UTF-8"?>`+document {
				t.Errorf("%s became %s, %v", document, got, err)
			}
		}
	}
}

func TestCellsSurviveADelimiterOfSeveralCharacters(t *testing.T) {
	const row = `{"a":"x:","b":":y::z"}`
	codec := newCodec(t, cardKeys{Format: csv.Format, Delimiter: "::"})
	message, err := codec.Encode(t.Context(), nil, parse(t, row))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := codec.Decode(t.Context(), nil, message); err != nil || show(t, got) != row {
		t.Errorf("%q became %s, %v", message, show(t, got), err)
	}
}
