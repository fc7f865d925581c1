package formats_test

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
)

type fileCase struct {
	options    cardKeys
	file, want string
}

var goodFiles = []fileCase{
	{cardKeys{}, "a\r\nb", `1:"a\r\nb"`},
	{textFormat, "a\n\nb\r\nc\rd\x1a", `1:"a" 2:"" 3:"b" 4:"c" 5:"d"`},
	{textFormat, "", ``},
	{cardKeys{Format: plain.Text, Encoding: "ibm037"}, "\xc1\xc2\x25\xf1", `1:"AB" 2:"1"`},

	{jsonFormat, "{\"b\":1.50,\"a\":-0e+1}\n\n\"x\\\"]\" 7\n{\n \"c\": [null]\n}{}true", `1:{"b":1.50,"a":-0e+1} 3:"x\"]" 3:7 4:{"c":[null]} 6:{} 6:true`},
	{jsonFormat, "[\n {\"a\":1},\n 2,[3]\n]\n", `2:{"a":1} 3:2 3:[3]`},
	{jsonFormat, "[1,2]\n", `1:1 1:2`},
	{jsonFormat, "[1,2]\n[3]\n", `1:[1,2] 2:[3]`},
	{jsonFormat, " [ ] ", ``},
	{jsonFormat, "\x1e1\n\ufeff\"\\ud83d\\ude00\\/\"", `1:1 2:"😀/"`},

	{csvFormat, "id,name\n007,\"a,\"\"b\"\"\r\nc\"\n\n,\n8,5\" nails", `2:{"id":"007","name":"a,\"b\"\nc"} 6:{"id":"8","name":"5\" nails"}`},
	{csvFormat, "a;b;net, EUR\n1;2;3,5\n", `2:{"a":"1","b":"2","net, EUR":"3,5"}`},
	{csvFormat, "\"a,b\"\t\"c\nd\"\n\t2\n", `3:{"a,b":"","c\nd":"2"}`},
	{csvFormat, "sep=:\na:b,c\n1:2\n", `3:{"a":"1","b,c":"2"}`},
	{csvFormat, "\n;;\na|b\n1|2\n\ufeffa|b\n3|4\n", `4:{"a":"1","b":"2"} 6:{"a":"3","b":"4"}`},
	{csvFormat, "a, b\n1 , \" x\" \n", `2:{"a":"1","b":" x"}`},
	{csvFormat, "a,b\n 1 , 2\n", `2:{"a":" 1 ","b":" 2"}`},
	{csvFormat, ",a,b,\n,1,2,\n", `2:{"a":"1","b":"2"}`},
	{csvFormat, "a,b\n1,2,\n3,4,\n", `2:{"a":"1","b":"2"} 3:{"a":"3","b":"4"}`},
	{csvFormat, ",a,b\n0,1,2\n", `2:{"column1":"0","a":"1","b":"2"}`},
	{csvFormat, "a\na\n\n\"\"\n", `2:{"a":"a"} 4:{"a":""}`},
	{csvFormat, "a,b\n", ``},
	{cardKeys{Format: csv.Format, Skip: 2}, "5\" Report\n\na;b\n1;2\n", `4:{"a":"1","b":"2"}`},
	{cardKeys{Format: csv.Format, Columns: []string{"a", "b"}}, "1;2\n3;4", `1:{"a":"1","b":"2"} 2:{"a":"3","b":"4"}`},
	{cardKeys{Format: csv.Format, Delimiter: "¦"}, "a¦b\n\"1¦\"¦2,3", `2:{"a":"1¦","b":"2,3"}`},

	{xmlFormat, `<!DOCTYPE o><!-- c --><o:a xmlns:o="u" id="7"> <i k="1">x</i> <n> &lt;&#233;<![CDATA[&]]></n><i/> tail </o:a>`,
		`1:{"o:a":{"@xmlns:o":"u","@id":"7","i":[{"@k":"1","#text":"x"},""],"n":" <é&","#text":"tail"}}`},
	{xmlFormat, "\n<?xml version='1.1' encoding='ISO-8859-15'?><a>\xa4</a>", `1:{"a":"€"}`},
	{xmlFormat, `<?xml version="1.0" encoding="utf-16"?><a>é</a>`, `1:{"a":"é"}`},
	{cardKeys{Format: xml.Format, Lists: []string{"i"}}, `<a><x:i>1</x:i><j>2</j></a>`, `1:{"a":{"x:i":["1"],"j":"2"}}`},
}

func TestFiles(t *testing.T) {
	for _, test := range goodFiles {
		for _, from := range []io.Reader{strings.NewReader(test.file), iotest.OneByteReader(strings.NewReader(test.file))} {
			if got, err := readAll(t, test.options, from); err != nil || got != test.want {
				t.Errorf("%q\n got %s, %v\nwant %s", test.file, got, err, test.want)
			}
		}
	}
}

var badFiles = []fileCase{
	{textFormat, "é\n\xe9\n", "line 2: the encoding is not UTF-8"},
	{textFormat, "a\n\x81\n", "line 2: the encoding is not UTF-8"},
	{textFormat, "\xff\xfea\x00\n\x00\x00\xd8", "line 2: the encoding is not UTF-16"},
	{cardKeys{Format: plain.Text, Encoding: "utf-8"}, "\xe9", "line 1: the encoding is not UTF-8"},

	{jsonFormat, "{}\n{\"a\":1.2.3}", "line 2: invalid JSON at column 9"},
	{jsonFormat, "{\"a\":NaN}", `expected a value, found "NaN}"`},
	{jsonFormat, "007", "expected a number"},
	{jsonFormat, "{\"a\":1,\"\\u0061\":2}", `the field "a" twice`},
	{jsonFormat, "{\"a\":\"b\n{}\n", "line 1: .* no closing quote"},
	{jsonFormat, "{\"a\":1\n{}\n", "line 2: .* expected a comma or }"},
	{jsonFormat, `"\ud800"`, "stands alone"},
	{jsonFormat, "[1,\n2", "line 2: .* no closing ]"},
	{jsonFormat, "[1,]", "expected a value"},
	{jsonFormat, "[1 2]", "expected a comma or ]"},
	{jsonFormat, "[\n1]\n[2]", "line 3: .* more data follows"},
	{jsonFormat, strings.Repeat(`{"a":`, 201), "limit of 200 levels"},

	{csvFormat, "a,b\n1,2\n3\n", "line 3: the row has 1 cell, but the header has 2"},
	{csvFormat, "a,b,c\n1,2,\n1,12,50,\n", "line 3: the row has 4 cells"},
	{csvFormat, "a,b,a\n", `line 1: the header has the column "a" twice`},
	{csvFormat, "Report\n\na;b\n1;2\n", `line 3: .*"Report"\) is a title, set skip:`},
	{csvFormat, "Report,,\na,b,c\n", "line 2: .* is a title"},
	{csvFormat, "a,b;c\n", "set delimiter:"},
	{csvFormat, "a,b\n1,\"x\n2,3\n", "line 2: a quoted cell has no closing quote"},
	{csvFormat, "a,b\n\"x\"y,2\n", "line 2: .* follows the closing quote"},
	{csvFormat, "PK\x03\x04\x14\x00\x00", "a zip archive, or a workbook"},

	{xmlFormat, "<a>\n<b></a>", "line 2: .*<b> is closed by </a>"},
	{xmlFormat, "<a><b>", "ends inside <b>"},
	{xmlFormat, "<a/>\n<a/>", "line 2: .* a second root"},
	{xmlFormat, "{}", "outside any element"},
	{xmlFormat, `<a b="1" b="2"/>`, "given twice"},
	{xmlFormat, `<!DOCTYPE a [<!ENTITY e "eee">]><a>&e;</a>`, "never expanded"},
	{xmlFormat, "<?xml version=\"1.0\" encoding=\"klingon\"?><a>\xe9</a>", "unknown encoding"},
	{xmlFormat, strings.Repeat("<a>", 201), "limit of 200 levels"},
}

func TestBadFilesNameTheLineAndTheCause(t *testing.T) {
	for _, test := range badFiles {
		got, err := readAll(t, test.options, strings.NewReader(test.file))
		if fault.KindOf(err) != fault.BadInput || !regexp.MustCompile(test.want).MatchString(fault.Describe(err)) {
			t.Errorf("%q\n got %s, %v (%s)\nwant %s", test.file, got, err, fault.HintOf(err), test.want)
		}
	}
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	files := []fileCase{
		{textFormat, "id\nKöln €\n", `1:"id" 2:"Köln €"`},
		{jsonFormat, "1\n\"Köln €\"\n", `1:1 2:"Köln €"`},
		{csvFormat, "id,city\n1,\"Köln\n€\"\n2,b\n", `2:{"id":"1","city":"Köln\n€"} 4:{"id":"2","city":"b"}`},
		{xmlFormat, "<?xml version=\"1.0\"?>\n<a>Köln €</a>\n", `1:{"a":"Köln €"}`},
	}
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r\r\n"} {
			for _, test := range files {
				file, err := saved.NewEncoder().String(strings.ReplaceAll(test.file, "\n", end))
				if err != nil {
					t.Fatal(err)
				}
				if got, err := readAll(t, test.options, iotest.OneByteReader(strings.NewReader(file))); err != nil || got != test.want {
					t.Errorf("%v, %q: got %s, %v", saved, file, got, err)
				}
			}
		}
	}
}

func TestAFailedReadIsNeitherTheEndNorBadData(t *testing.T) {
	broken := errors.New("the disk is gone")
	for _, test := range goodFiles {
		for cut := range len(test.file) {
			_, err := readAll(t, test.options, io.MultiReader(strings.NewReader(test.file[:cut]), iotest.ErrReader(broken)))
			if !errors.Is(err, broken) {
				t.Errorf("%q: %v", test.file[:cut], err)
			}
		}
	}
}

type stalled struct{ t *testing.T }

func (s stalled) Read([]byte) (int, error) {
	s.t.Error("waited for input beyond the record")
	return 0, io.EOF
}

func TestARecordFromAPipeDoesNotWaitForTheNext(t *testing.T) {
	for _, test := range []fileCase{{textFormat, "a\n", "a"}, {jsonFormat, "{}\n", "{}"}, {csvFormat, "a,b\n1,2\r\n", "1,2"}} {
		reader := newCodec(t, test.options).NewReader(io.MultiReader(strings.NewReader(test.file), stalled{t}), nil)
		if got, err := reader.Read(context.Background(), nil); err != nil || string(got.Raw) != test.want {
			t.Errorf("%q: got %q, %v", test.file, got.Raw, err)
		}
	}
}

var streams = []struct {
	options       cardKeys
	start, record string
}{
	{textFormat, "", "an ordinary line of text\n"},
	{jsonFormat, "", `{"id":1007,"name":"Acme \"Tools\"","price":19.90,"tags":["a","b"]}` + "\n"},
	{csvFormat, "id,name,city,price,qty\n", "1007,\"Acme \"\"Tools\"\", Ltd\",Köln,19.90,2\n"},
}

func TestStreamingAllocatesNothing(t *testing.T) {
	for _, stream := range streams {
		var arena record.Arena
		reader := newCodec(t, stream.options).NewReader(io.MultiReader(strings.NewReader(stream.start), &endless{text: stream.record}), nil)
		allocations := testing.AllocsPerRun(2, func() {
			for range 10_000 {
				arena.Reset()
				if _, err := reader.Read(context.Background(), &arena); err != nil {
					t.Fatal(err)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations for 10,000 records", stream.options.Format.Name, allocations)
		}
	}
}

func TestARecordWithoutEndMeetsTheLimit(t *testing.T) {
	_, err := readAll(t, csvFormat, &endless{text: strings.Repeat("a", 1<<16)})
	if fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, stream := range streams {
		b.Run(stream.options.Format.Name, func(b *testing.B) {
			var arena record.Arena
			from := &endless{text: strings.Repeat(stream.record, 1000)}
			reader := newCodec(b, stream.options).NewReader(io.MultiReader(strings.NewReader(stream.start), from), nil)
			b.SetBytes(int64(len(stream.record)))
			b.ReportAllocs()
			for b.Loop() {
				arena.Reset()
				if _, err := reader.Read(context.Background(), &arena); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzReader(f *testing.F) {
	for _, test := range append(goodFiles, badFiles...) {
		f.Add(uint8(max(slices.Index(formats.All, test.options.Format), 0)), test.file)
	}
	f.Fuzz(func(t *testing.T, row uint8, file string) {
		options := cardKeys{Format: formats.All[int(row)%len(formats.All)]}
		if options.Format.Document {
			t.Skip("read whole")
		}
		whole, err := readAll(t, options, strings.NewReader(file))
		if err != nil && fault.KindOf(err) != fault.BadInput {
			t.Fatalf("an error of the wrong kind: %v", err)
		}
		if pieces, piecesErr := readAll(t, options, iotest.OneByteReader(strings.NewReader(file))); pieces != whole || (err == nil) != (piecesErr == nil) {
			t.Fatalf("at once: %s, %v\nbyte by byte: %s, %v", whole, err, pieces, piecesErr)
		}
	})
}
