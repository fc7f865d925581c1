package run_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const payments = "bank,amount\nB1,10.50\nB2,1.00\nB1,2.00\n"

func zipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // memory does not fail
	_ = w.Close()
	return packed.String()
}

// wantZipped checks the one file that a pattern finds.
func (b *bench) wantZipped(pattern, want string) {
	b.Helper()
	names, _ := filepath.Glob(b.path(pattern))
	if len(names) != 1 {
		b.Fatalf("%s finds %q", pattern, names)
	}
	data, err := os.ReadFile(names[0])
	b.exits(0, err)
	r, err := gzip.NewReader(bytes.NewReader(data))
	b.exits(0, err)
	if got, err := io.ReadAll(r); err != nil || string(got) != want {
		b.Errorf("%s holds %q, want %q: %v", names[0], got, want, err)
	}
}

const byBank = `
inputs: [{name: file, file: in.csv, format: csv}]
outputs:
  - name: pay
    file: outbox/{by}/PAY_{time:yyyyMMdd}_{number}.csv.gz
    format: csv
    roll: {every: 87600h, zone: Europe/Berlin, by: file.value.bank}
    rule: '{amount: file.value.amount}'
    totals: {amount: pay.amount}
    header: '"H," + file.by + "," + string(file.number)'
    trailer: '{kind: "T", count: file.records, sum: file.totals.amount}'`

func TestEachSeriesHasItsOwnNumbersHeaderAndTrailer(t *testing.T) {
	b := offline(t)
	b.write("in.csv", payments)
	for _, n := range []string{"1", "2"} {
		b.mustRun(byBank)
		b.wantZipped("outbox/B1/PAY_????????_00000"+n+".csv.gz", "H,B1,"+n+"\namount\n10.50\n2.00\nT,2,12.50\n")
		b.wantZipped("outbox/B2/PAY_????????_00000"+n+".csv.gz", "H,B2,"+n+"\namount\n1.00\nT,1,1.00\n")
	}
	b.dryRun = true
	b.mustRun(byBank)
	for _, want := range []string{"H,B2,1\namount\n1.00\n", "T,2,12.50\n"} {
		if !strings.Contains(b.stdout.String(), want) {
			t.Errorf("the dry run lacks %q:\n%s", want, b.stdout.String())
		}
	}
}

func TestASeriesCannotLeadOutOfItsFolder(t *testing.T) {
	for _, bank := range []string{"..", "../x", "/tmp/x", `a\b`, ".hidden", "", strings.Repeat("x", 101)} {
		b := offline(t)
		b.write("in.csv", "bank,amount\n"+bank+",1\n")
		if err := b.run(byBank); err == nil || !strings.Contains(err.Error(), "line 2: output 1 (pay): roll: by:") {
			t.Errorf("%q: got %v", bank, err)
		}
	}
}

func TestASeriesCannotFeedTheInputFolder(t *testing.T) {
	b := offline(t)
	b.write("in.txt", "in\n")
	err := b.run(`
inputs: [{name: r, file: "in*.txt", format: text, settle: 0s}]
outputs: [{file: "{by}{number}.txt", format: text, roll: {records: 1, by: r.value}, rule: r.value}]`)
	if err == nil || !strings.Contains(err.Error(), "input 1 would take") {
		t.Errorf("got %v", err)
	}
}

func TestAReplacedFileHasOneTrailerHoweverManyCommitsItTakes(t *testing.T) {
	const outputs = `
outputs:
  - {name: a, file: out.txt, format: text, encoding: utf-8, rule: r.value.amount, totals: {sum: a}, header: '"H"', trailer: 'string(file.records) + " " + string(file.totals.sum)'}
  - {file: out.txt.gz, format: text, rule: r.value.bank, trailer: file.records}`
	b := offline(t)
	b.write("1.csv", payments)
	b.write("2.csv", "bank,amount\nB3,0.25\n")
	// A GET has each file commit before the next is read.
	b.mustRun("inputs: [{name: r, file: '*.csv', format: csv, settle: 0s}]" + outputs + "\n  - {rule: 'VALID(GET(\"FILE\", \"1.csv\"), 1)'}")
	b.wantFile("out.txt", "H\n10.50\n1.00\n2.00\n0.25\n4 13.75\n")
	b.wantZipped("out.txt.gz", "B1\nB2\nB1\nB3\n4\n")

	b.write("empty", "")
	b.mustRun("inputs: [{name: r, file: empty, format: csv}]" + outputs)
	b.wantFile("out.txt", "H\n0 0\n")
}

func TestASchemaIsForTheRecordsAndNotForHeaderOrTrailer(t *testing.T) {
	b := offline(t)
	b.write("s.json", `{"type": "object", "required": ["id"]}`)
	b.mustRun(`outputs: [{file: out, format: json, line_end: crlf, schema: s.json, rule: '{id: 1}', header: '"H"', trailer: '{n: file.records}'}]`)
	b.wantFile("out", "H\r\n{\"id\":1}\r\n{\"n\":1}\r\n")
}

func TestWholeFileKeysThatCannotWorkAreRefused(t *testing.T) {
	for card, want := range map[string]string{
		`file: o, append: true, trailer: '1'`:                "is appended to",
		`file: "-", header: '1'`:                             "rolled or replaced",
		`file: o, totals: {a: '1'}`:                          "without trailer",
		`file: o, totals: {a: '1'}, trailer: file.totals.b`:  `no total "b"`,
		`file: o, header: file.records`:                      "no file.records here",
		`file: "o{number}"`:                                  "need roll",
		`file: "o{by}", roll: {records: 1, by: '1'}`:         "no {number}",
		`file: "o{number}", roll: {records: 1, by: '1'}`:     "no {by}",
		`file: "o{by}{number}", roll: {records: 1}`:          "roll has no by",
		`file: "o{time}{number}", roll: {records: 1}`:        "has no layout",
		`file: o, roll: {records: 1, zone: Europe/Atlantis}`: "unknown time zone",
		`file: o, trailer: '"a\nb"'`:                         "must be one line",
	} {
		if err := offline(t).run("outputs: [{format: text, rule: '1', " + card + "}]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", card, err, want)
		}
	}
}

func TestAnAppendedGzipFileKeepsItsColumnsAndRefusesPlainText(t *testing.T) {
	const text = `outputs: [{file: out.csv.gz, append: true, format: csv, rule: '{b: 4, a: 3}'}]`
	b := offline(t)
	b.write("out.csv.gz", zipped("a,b\n1,2"))
	b.mustRun(text)
	b.wantZipped("out.csv.gz", "a,b\n1,2\n3,4\n")
	b.write("out.csv.gz", "a,b\n1,2\n")
	b.exits(9, b.run(text), "does not begin as gzip")
	b.wantFile("out.csv.gz", "a,b\n1,2\n")
}

const checked = `format: csv, totals: {sum: 'r.value.bank == "T" ? 0 : r.value.amount'},
  check: 'file.first.bank == "B1" && file.last?.amount == file.totals.sum'`

func TestAFileThatFailsItsCheckSendsNothing(t *testing.T) {
	const output = "}]\noutputs: [{file: out.txt, append: true, format: text, rule: r.value.amount}]"
	b := offline(t)
	b.write("bad.csv", payments+"T,13.51\n")
	b.write("good.csv", payments+"T,13.5\n")
	b.exits(8, b.run("inputs: [{name: r, file: bad.csv, "+checked+output), "bad.csv: check is false", "file.totals.sum = 13.50")
	b.exits(3, b.run("scope: burst\ninputs: [{name: r, file: bad.csv, "+checked+output), "under burst scope")
	b.exits(8, b.run("inputs: [{file: good.csv, format: csv}, {name: r, file: bad.csv, "+checked+"}]\noutputs: [{file: out.txt, rule: '1'}]"), "check is false")
	b.write("empty", "")
	b.exits(8, b.run("inputs: [{name: r, file: empty, format: csv, check: file.records > 0"+output), "file.records = 0")
	b.wantFile("out.txt", noFile)

	b.exits(8, b.run("inputs: [{name: r, file: '*.csv', settle: 0s, done: done/, failed: failed/, "+checked+output), "1 file went")
	b.wantFile("out.txt", "10.50\n1.00\n2.00\n13.5\n")
	b.wantFile("failed/bad.csv", payments+"T,13.51\n")
}

func TestGzipIsReadAsInputAndAsTable(t *testing.T) {
	b := offline(t)
	b.write("in.csv.gz", zipped(payments[:15])+zipped(payments[15:]))
	b.write("banks.GZ", zipped("id,name\nB1,one\nB2,two\n"))
	b.mustRun(`
inputs: [{name: r, file: in.csv.gz, format: csv}, {name: banks, file: banks.GZ, format: csv, index: id}]
outputs: [{file: out.txt, format: text, rule: 'banks[r.value.bank].name'}]`)
	b.wantFile("out.txt", "one\ntwo\none\n")
}

func TestABadGzipFileCommitsNothing(t *testing.T) {
	whole := zipped(strings.Repeat("a line\n", 50_000))
	for want, data := range map[string]string{
		"cut off":                whole[:len(whole)-20],
		"damaged":                whole[:len(whole)-6] + "\xff\xff" + whole[len(whole)-4:],
		"does not begin as gzip": "plain text, and no more\n",
	} {
		for _, scope := range []string{"map", "burst"} {
			b := offline(t)
			b.write("in.gz", data)
			b.exits(8, b.run("scope: "+scope+"\ninputs: [{name: r, file: in.gz, format: text}]\noutputs: [{file: out, append: true, format: text, rule: r.value}]"), "in.gz", want)
			b.wantFile("out", noFile)
		}
	}
	b := offline(t)
	b.write("in.gz", zipped(strings.Repeat(strings.Repeat("a", 1000)+"\n", 16_000)))
	b.exits(8, b.run("inputs: [{name: r, file: in.gz, format: text, fetch: integral}]\noutputs: [{file: out, rule: len(r)}]"), "100 times its size")
}

func TestZerosMayFollowAGzipFileButNothingElse(t *testing.T) {
	const text = "inputs: [{name: r, file: in.gz, format: text}]\noutputs: [{file: out, format: text, rule: r.value}]"
	b := offline(t)
	b.write("in.gz", zipped("a\n")+zipped("")+zipped("b\n")+strings.Repeat("\x00", 10_240))
	b.mustRun(text)
	b.wantFile("out", "a\nb\n")
	b.write("in.gz", zipped("a\n")+"\x00\x00and then plain text\n")
	b.exits(8, b.run(text), "damaged")
}

func TestBytesGoIntoAGzipFileOnlyIfTheyAreGzip(t *testing.T) {
	for _, rest := range []string{
		"outputs: [{file: out.gz, rule: r.value}]",
		"outputs: [{file: out.gz, append: true, rule: r.value}]",
		`outputs: [{rule: 'PUT("FILE", "out.gz", r.value)'}]`,
		"exec: [cat]\noutputs: [{file: out.gz}]",
	} {
		text := "inputs: [{name: r, file: in}]\n" + rest
		b := offline(t)
		b.write("in", "plain\n")
		if err := b.run(text); err == nil || !strings.Contains(err.Error(), "are not gzip") {
			t.Errorf("%s: got %v", rest, err)
		}
		b.wantFile("out.gz", noFile)
		b.write("in", zipped("packed\n"))
		b.mustRun(text)
		b.wantZipped("out.gz", "packed\n")
	}
}

func TestATrailerThatIsNilAtFirstIsStillWritten(t *testing.T) {
	b := offline(t)
	b.write("1.txt", "a\n")
	b.write("2.txt", "b\n")
	// A GET has each file commit before the next is read.
	b.mustRun(`
inputs: [{name: r, file: '*.txt', format: text, settle: 0s}]
outputs:
  - {file: out, format: text, rule: r.value, trailer: 'file.records > 1 ? file.records : nil'}
  - {rule: 'VALID(GET("FILE", "1.txt"), 1)'}`)
	b.wantFile("out", "a\nb\n2\n")
}

func TestADryRunShowsTheTrailerOfAFileWithoutRecords(t *testing.T) {
	b := offline(t)
	b.write("in.csv", payments)
	b.dryRun = true
	b.mustRun(`
inputs: [{name: r, file: in.csv, format: csv}]
outputs: [{file: out, format: text, when: 'false', rule: r.value.bank, header: '"H"', trailer: file.records}]`)
	if !strings.Contains(b.stdout.String(), "H\n0\n") {
		t.Errorf("the dry run shows %q", b.stdout.String())
	}
}

func TestAFileOfOneDocumentHasNoRoomForAHeader(t *testing.T) {
	for card, want := range map[string]string{
		"format: xml":                     "needs roll and root",
		"format: xml, roll: {records: 9}": "needs roll and root",
		"format: bytes":                   "needs a format that has records",
	} {
		b := offline(t)
		b.exits(3, b.run("outputs: [{file: out, rule: '{a: 1}', header: '{h: 1}', "+card+"}]"), want)
	}
}

func TestFixedRecordsTakeTextAsHeaderAndTrailer(t *testing.T) {
	const card = `outputs: [{file: out, format: fixed, fields: {n: 9(3)}, rule: '{n: 7}', header: '"H"', trailer: '"T" + string(file.records)', `
	for keys, want := range map[string]string{
		"records: fixed":                 "H  007T1 ",
		"encoding: ibm037":               "\xc8\x40\x40\xf0\xf0\xf7\xe3\xf1\x40",
		"records: lines, line_end: crlf": "H\r\n007\r\nT1\r\n",
		"records: rdw":                   "\x00\x05\x00\x00H\x00\x07\x00\x00007\x00\x06\x00\x00T1",
	} {
		b := offline(t)
		b.mustRun(card + keys + "}]")
		b.wantFile("out", want)
	}
	b := offline(t)
	b.exits(56, b.run(strings.Replace(card, `"H"`, `"HEAD"`, 1)+"}]"), "room for 3 bytes")
}

func TestAFailedHeaderOrTrailerBlamesNoFileAndSaysWhatToDo(t *testing.T) {
	const text = `
inputs: [{name: r, file: '*.csv', format: csv, settle: 0s, done: done/, failed: failed/}]
outputs: [
    {name: o, file: "out{number}", format: fixed, records: lines, fields: {n: 99V99}, rule: '{n: r.value.amount * 8}',
     totals: {sum: o.n}, trailer: '{n: file.totals.sum}', `
	b := offline(t)
	b.write("in.csv", payments)
	b.exits(56, b.run(text+"roll: {records: 9}, header: '{n: file.number * 100}'}]"), "header, with file.number = 1", "too large")
	b.exits(9, b.run(text+"roll: {records: 9}}]"), "trailer, with file.records = 3, file.totals.sum = 108", "too large", "close files sooner")
	b.wantFile("out000001", noFile)
	b.mustRun(text + "roll: {records: 2}}]")
	b.wantFile("out000001", "8400\n0800\n9200\n")
	b.wantFile("out000002", "1600\n1600\n")
}

func TestNumbersOfAnUnknownMachineNeedTheirByteOrder(t *testing.T) {
	for _, field := range []string{"S9(9) COMP-5", "COMP-2"} {
		b := offline(t)
		b.exits(3, b.run("outputs: [{file: out, format: fixed, fields: {n: "+field+"}, rule: '{n: 5}'}]"), "byte_order: little")
	}
}
