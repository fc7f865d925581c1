package fixed_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

func newCodec(t testing.TB, book, keys string) format.Codec {
	t.Helper()
	dir := t.TempDir()
	file, err := yamlfile.Parse("card", "{format: fixed, copybook: c.cpy, "+keys+"}")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "c.cpy"), []byte(book), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, codec := formats.Read(file.Root().Fields(formats.Keys("input")...), "input", dir)
	mapping.CompileConditions(codec, rules.Scope{})
	if err := file.Err(); err != nil {
		t.Fatalf("%s: %v", book, err)
	}
	return codec
}

// copyFile returns a file's records as JSON, and as they are written again.
func copyFile(t testing.TB, codec format.Codec, data string) (shown, written []byte, _ error) {
	reader := codec.NewReader(strings.NewReader(data), nil)
	for {
		read, err := reader.Read(t.Context(), nil)
		if errors.Is(err, io.EOF) {
			return shown, written, nil
		}
		if err != nil {
			return nil, nil, err
		}
		shown, _ = json.Append(shown, read.Value)
		if written, err = codec.AppendBody(written, read.Value); err != nil {
			return nil, nil, err
		}
	}
}

const (
	ebcdic  = "encoding: ibm037"
	table   = "01 R. 05 G. 10 N PIC 9. 05 T PIC X OCCURS 0 TO 3 DEPENDING ON N OF G. 05 Z PIC X."
	several = "01 H. 05 K-D PIC X. 05 A PIC 9. 01 D. 05 K-D PIC X. 05 B PIC XX."
)

func TestRecordsAreReadAndWrittenBack(t *testing.T) {
	for _, c := range []struct{ book, keys, data, want string }{
		{"01 A PIC S9(5).", "", "0000{0012J     ", `{"A":0}{"A":-121}{"A":null}`},
		{"01 A PIC S99.", "encoding: ibm273", "\xf1\xd0", `{"A":-10}`},
		{"01 A COMP-1.", ebcdic, "\x41\x48\x00\x00\xc1\x3c\x00\x00", `{"A":4.5}{"A":-3.75}`},
		{"01 A COMP-1.", "floats: ieee, byte_order: big", "\x40\x90\x00\x00", `{"A":4.5}`},
		{"01 R. 05 A COMP-1. 05 B PIC S9(9) COMP-5. 05 C PIC 99 COMP.", "byte_order: little", "\x00\x00\x90\x40\xfb\xff\xff\xff\x00\x07", `{"A":4.5,"B":-5,"C":7}`},
		{"01 A PIC SVPP9(5) COMP-3.", ebcdic, "\x06\x54\x7c", `{"A":0.0006547}`},
		{"01 R COMP-3. 05 A PIC 9. 88 ONE VALUE 1. 66 B RENAMES A.", "", "\x1f", `{"A":1}`},
		{"01 R. 05 A PIC X. 05 B PIC S9(4) COMP SYNC.", "", "a \xff\xfe", `{"A":"a","B":-2}`},
		{"01 A PIC $$,$$9.99CR.", "", "$1,234.50CR    $0.05  ", `{"A":-1234.50}{"A":0.05}`},
		{"02235A 01 R.\n000200* 05 OLD PIC X.\n\t05 A PIC X(\n      -    2).", "", "ab", `{"A":"ab"}`},
		{"01 R. *> free\n 05 A PIC X. 05 FILLER PIC X VALUE '|'.", "records: lines", "a|\n", `{"A":"a"}`},
		{table, "", "1az  ", `{"G":{"N":1},"T":["a"],"Z":"z"}`},
		{table, "occurs: max", "1a  z", `{"G":{"N":1},"T":["a"],"Z":"z"}`},
		{table, "records: rdw", "\x00\x07\x00\x001az", `{"G":{"N":1},"T":["a"],"Z":"z"}`},
		{several, `records: lines, choose: {H: 'k_d == "H"', D: true}`, "H1\nDab\n", `{"H":{"K-D":"H","A":1}}{"D":{"K-D":"D","B":"ab"}}`},
		{"01 R. 05 K PIC 9. 05 A PIC 9. 05 B REDEFINES A PIC X.", "choose: {A: K == 1, B: K == 2}", "172x", `{"K":1,"A":7}{"K":2,"B":"x"}`},
	} {
		shown, written, err := copyFile(t, newCodec(t, c.book, c.keys), c.data)
		if err != nil || string(shown) != c.want || string(written) != c.data {
			t.Errorf("%s: got %s, %q, %v; want %s", c.book, shown, written, err, c.want)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, c := range []struct{ book, keys, data, want string }{
		{"01 A PIC 9.", ebcdic, "\xc4", "record 1: A at offset 0 has the bytes C4"},
		{"01 A PIC XX.", "", "ab\ncd\n", "records: lines"},
		{"01 A PIC 99.", "", "\x00\x06\x00\x0012", "records: rdw"},
		{"01 A PIC X(5).", "encoding: latin1", "\xf1\xf2\x40\x40\x40", "EBCDIC"},
		{"01 A PIC X(5).", ebcdic, "12   ", "ASCII"},
		{"01 A PIC 999.", "records: lines", "12\n", "line 1: the record ends after 2 bytes"},
		{"01 A PIC S99.", ebcdic, "\xf1\xa3", "from an ASCII machine"}, // 1t, which is -14
		{"01 A PIC 9(6).", "records: rdw", "\x00\x06\x00\x00123456\x00\x06\x00\x00123456", "leave out their own four bytes"},
		{"01 A PIC XX.", "", "\x1f\x8b\x08\x00", "gzip"},
		{"01 A PIC 999.", "records: lines", "123\r\n \r\n\r\n12x\r\n", "line 4: A at offset 0"},
		{table, "", "4abcz", "no count from 0 to 3"},
		{several, `choose: {H: 'K_D == "H"'}`, "Xab", `K-D is "X"`},
	} {
		if _, _, err := copyFile(t, newCodec(t, c.book, c.keys), c.data); !fault.IsData(err) || !strings.Contains(fault.Describe(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.book, err, c.want)
		}
	}
}

func TestNothingIsCutOrRounded(t *testing.T) {
	codec := newCodec(t, "01 R. 05 A PIC XX. 05 N PIC 9V9.", "")
	for given, want := range map[string]string{`{"a":"aé"}`: "takes 3", `{"n":10}`: "too large", `{"n":0.25}`: "rounded", `{"n":-1}`: "no sign", `{"x":1}`: "no field"} {
		v, _ := json.Parse(nil, given)
		if _, err := codec.Encode(t.Context(), nil, v); !fault.IsData(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", given, err, want)
		}
	}
}

// FuzzCopybookAndRecords reads any data by any copybook that is accepted.
func FuzzCopybookAndRecords(f *testing.F) {
	f.Add(table, "1az  ")
	f.Add("01 R. 05 A PIC -Z9.9. 05 B PIC S9 COMP-3. 05 C COMP-1. 05 D PIC S9 COMP-5.", "- 1.5\x1dAH\x00\x00ab")
	f.Fuzz(func(t *testing.T, book, data string) {
		if _, err := copybook.Parse(book); err != nil || strings.ContainsFunc(book, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
			return
		}
		if _, _, err := copyFile(t, newCodec(t, book, "byte_order: big"), data); err != nil && !fault.IsData(err) {
			t.Errorf("not bad data: %v", err)
		}
	})
}
