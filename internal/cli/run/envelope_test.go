package run_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
)

// parts is a format whose messages hold several records, with a semicolon after each.
type parts struct{ format.Codec }

func (parts) NewReader(file io.Reader, _ func(string)) format.Reader {
	return partReader{bufio.NewReader(file)}
}

type partReader struct{ in *bufio.Reader }

func (r partReader) Read(context.Context, *record.Arena) (format.Record, error) {
	part, err := r.in.ReadString(';')
	if err != nil && part != "" {
		err = fault.New(fault.BadInput, "the last part has no end")
	}
	return format.Record{Value: record.NewText(strings.TrimSuffix(part, ";"))}, err
}

func init() {
	newCodec := func(format.Card) (format.Codec, error) { return parts{plain.Raw}, nil }
	formats.All = append(formats.All, &format.Format{Name: "parts", Several: true, New: newCodec})
}

func TestTheRecordsOfOneMessageCommitTogether(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		b.produce("a;b;", "c;bad;d;", "e;f", "", "g;")
		b.mustRun("scope: " + scope + `
inputs: [{name: m, kafka: '%from% -ETP %failed%', format: parts}]
outputs: [{kafka: '%to%', rule: 'm.value == "bad" ? FAIL("no") : m.value + string(m.offset)'}]`)
		b.wantValues(b.out, "a0", "b0", "g4")
		b.wantValues(b.failed, "c;bad;d;", "e;f", "")
		b.wantOffset(5)
	}
}

func TestAnIntegralInputListsTheRecordsOfAllMessages(t *testing.T) {
	b := newBench(t)
	b.produce("a;b;", "c;")
	b.mustRun(`{inputs: [{name: m, kafka: '%from%', format: parts, fetch: integral}], outputs: [{kafka: '%to%', rule: 'join(map(m, .value), "+")'}]}`)
	b.wantValues(b.out, "a+b+c")
}

func TestOnlyRowsThatCommitGiveTheColumns(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		for _, appends := range []string{"true", "false"} {
			b := newBench(t)
			b.produce(`{"typo":1}`, `{"id":1,"n":5}`, `{"id":2,"new":1}`, `{"n":7,"id":3}`)
			text := "scope: " + scope + `
inputs: [{name: m, kafka: '%from% -ETP %failed%', format: json}]
outputs:
  - {file: out.csv, append: ` + appends + `, format: csv, rule: m.value}
  - {kafka: '%to%', rule: 'm.value.id ?? FAIL("no id")'}`
			const want = "id,n\n1,5\n3,7\n"
			b.dryRun = true
			b.mustRun(text)
			if shown := b.stdout.String(); !strings.Contains(shown, "id,n\n1,5\n") || !strings.Contains(shown, "3,7\n") {
				t.Errorf("the dry run shows %q", shown)
			}
			b.dryRun = false
			b.mustRun(text)
			b.wantFile("out.csv", want)
			b.wantValues(b.out, "1", "3")
			b.wantValues(b.failed, `{"typo":1}`, `{"id":2,"new":1}`)
		}
	}
}

func TestARowThatDoesNotFitIsNamedByItsLine(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := offline(t)
		b.write("in.json", `{"a":1}`+"\n"+`{"b":2}`)
		err := b.run("scope: " + scope + "\ninputs: [{file: in.json, format: json}]\noutputs: [{file: out, format: csv, rule: in1.value}]")
		if err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), `"b" is not among`) {
			t.Errorf("%s: got %v", scope, err)
		}
	}
}

func TestARecordThatDoesNotFitStartsARolledFile(t *testing.T) {
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	for card, want := range map[string][]string{
		"format: csv, rule: in1.value":           {"id\n1\n", "id,note\n2,x\n3,\n"},
		"format: xml, rule: '{a: in1.value.id}'": {declaration + "<a>1</a>\n", declaration + "<a>2</a>\n", declaration + "<a>3</a>\n"},
		"format: xml, root: r, rule: '{a: 1}'":   {declaration + "\n<r>\n" + strings.Repeat("<a>1</a>\n", 3) + "</r>\n"},
	} {
		b := offline(t)
		b.write("in.json", `{"id":1} {"id":2,"note":"x"} {"id":3}`)
		text := "inputs: [{file: in.json, format: json}]\noutputs: [{file: new/box/out.txt, roll: {records: 9}, " + card + "}]"
		b.dryRun = true
		b.mustRun(text)
		if !strings.HasSuffix(b.stdout.String(), "<==\n"+strings.Join(want, "")) {
			t.Errorf("the dry run shows %q", &b.stdout)
		}
		b.dryRun = false
		b.mustRun(text)
		b.wantRolled(want...)
	}
}

func TestAFileHoldsOneXMLDocument(t *testing.T) {
	b := offline(t)
	b.write("in.json", "1 2")
	const input = "inputs: [{file: in.json, format: json}]\n"
	err := b.run(input + "outputs: [{file: out, format: xml, rule: '{a: in1.value}'}]")
	if !strings.Contains(fault.Describe(err), "a second XML document") {
		t.Errorf("got %v", err)
	}
	b.wantFile("out", noFile)
	b.write("out", "<a/>\n")
	b.exits(9, b.run("outputs: [{file: out, append: true, format: xml, rule: '{a: 1}'}]"), "a second XML document")

	b.mustRun(input + "outputs: [{file: '-', format: xml, rule: '{a: in1.value}'}, {file: lines, format: text, rule: 'toXML({a: in1.value})'}]")
	b.wantFile("lines", b.stdout.String())
	if strings.Count(b.stdout.String(), "<a>") != 2 {
		t.Errorf("it printed %q", &b.stdout)
	}
}

func TestAReloadsTrialChangesNoFile(t *testing.T) {
	b := offline(t)
	b.write("out.csv", "id\n1")
	m, err := mapping.Load(b.write("m.yaml", "outputs: [{file: out.csv, format: csv, rule: '{id: 2}'}, {file: new/o, roll: {records: 1}, rule: '1'}, {file: o.xml, format: xml, rule: '{a: 1}'}]"), mapping.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = burst.Try(t.Context(), m, &card.Env{Watch: true}, time.Minute)
	if !strings.Contains(fault.Describe(err), "holds one document") {
		t.Errorf("got %v", err)
	}
	b.wantFile("out.csv", "id\n1")
	b.wantFile("new", noFile)
}
