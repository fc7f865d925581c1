package run_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
)

const threeOrders = `{"id":1,"note":"a"}
{"id":2,"note":"b\nc"}
{"id":3}
`

var rolledName = regexp.MustCompile(`^out-\d{8}T\d{6}Z-\d{6}\.txt$`)

func (b *bench) wantRolled(want ...string) {
	b.Helper()
	paths, _ := filepath.Glob(b.path("new/box/[^.]*"))
	var got []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil || !rolledName.MatchString(filepath.Base(path)) {
			b.Errorf("%s: %v", path, err)
		}
		got = append(got, string(data))
	}
	if !slices.Equal(got, want) {
		b.Errorf("the files hold %q, want %q", got, want)
	}
}

func (b *bench) wantWarnings(count int, piece string) {
	b.Helper()
	if got := strings.Count(b.stderr.String(), piece); got != count {
		b.Errorf("%d warnings with %q, want %d:\n%s", got, piece, count, &b.stderr)
	}
}

func TestEachRolledFileIsWhole(t *testing.T) {
	const declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	for card, want := range map[string][]string{
		"format: csv, rule: in1.value":                       {"id,note\n1,a\n2,\"b\nc\"\n", "id,note\n3,\n"},
		"format: csv, encoding: utf-8-bom, rule: in1.value":  {"\ufeffid,note\n1,a\n2,\"b\nc\"\n", "\ufeffid,note\n3,\n"},
		"format: csv, rule: '[{id: in1.value.id}, {id: 0}]'": {"id\n1\n0\n", "id\n2\n0\n", "id\n3\n0\n"},
		"format: json, rule: in1.value.id":                   {"1\n2\n", "3\n"},
		"rule: in1.value.id":                                 {"12", "3"},
		"format: json, rule: 'nil'":                          nil,
		"format: xml, root: all, rule: '{id: in1.value.id}'": {
			declaration + "\n<all>\n<id>1</id>\n<id>2</id>\n</all>\n", declaration + "\n<all>\n<id>3</id>\n</all>\n",
		},
	} {
		for _, scope := range []string{"map", "burst"} {
			b := offline(t)
			b.write("in.json", threeOrders)
			b.mustRun("scope: " + scope + "\ninputs: [{file: in.json, format: json}]\noutputs: [{file: new/box/out.txt, roll: {records: 2}, " + card + "}]")
			b.wantRolled(want...)
			b.wantWarnings(0, "WARN")
		}
	}
}

func TestAProgramsOutputForOneBurstStaysInOneFile(t *testing.T) {
	b := offline(t)
	b.write("in.txt", "a\nb\nc\n")
	b.mustRun("inputs: [{file: in.txt, format: text, stream: lines}]\nexec: [sed, p]\noutputs: [{file: new/box/out.txt, roll: {size: 9B}}]")
	b.wantRolled("a\na\nb\nb\n", "c\nc\n")
}

func TestADryRunAndAFailedRunRollNothing(t *testing.T) {
	const text = "inputs: [{file: in.json, format: json}]\noutputs: [{file: new/box/out.txt, roll: {records: 1}, format: json, rule: in1.value.id}]"
	b := offline(t)
	b.write("in.json", threeOrders)
	b.dryRun = true
	b.mustRun(text)
	b.wantFile("new", noFile)
	if !strings.HasSuffix(b.stdout.String(), "1\n2\n3\n") {
		t.Errorf("it printed %q", &b.stdout)
	}
	b.dryRun = false
	b.write("in.json", threeOrders+"{")
	b.exits(8, b.run(text))
	b.wantRolled()
}

func TestMistakesInRollAreRefused(t *testing.T) {
	for card, want := range map[string]string{
		"file: o, roll: 1h":                                    "roll must say when",
		"file: o, roll: {}":                                    "roll must say when",
		"file: o, roll: ":                                      "roll must say when",
		"file: o, roll: {evry: 1h}":                            "every",
		"file: o, roll: {every: 500ms}":                        "at least 1s",
		"file: o, roll: {records: 0}":                          "whole number from 1",
		"file: o, roll: {size: 10 bits}":                       "such as 500kB",
		"file: o, roll: {size: NaN}":                           "such as 500kB",
		"file: o, roll: {size: 1MB}, append: true":             "contradict",
		"file: ., roll: {size: 1MB}":                           "is a folder",
		"kafka: '%to%', roll: {size: 1MB}":                     "roll needs a file",
		"file: o, format: xml, root: all":                      "root needs roll",
		"file: o, format: csv, root: all, roll: {every: 1h}":   "root needs format xml",
		"file: o, format: xml, root: 'a b', roll: {every: 1h}": "root cannot be",
		"file: o, format: csv, line_end: cr":                   "crlf",
		"file: o, format: json, quote: all":                    "quote needs format csv",
	} {
		err := offline(t).run("outputs: [{rule: '1', " + card + "}]")
		if err == nil || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("%s: got %v, want %s", card, err, want)
		}
	}
}

func TestLineEndsAndQuotesAreThePartners(t *testing.T) {
	for card, want := range map[string]string{
		"format: csv, line_end: crlf, rule: in1.value":                       "id,note\r\n1,a\r\n2,\"b\nc\"\r\n3,\r\n",
		"format: csv, quote: all, rule: in1.value":                           "\"id\",\"note\"\n\"1\",\"a\"\n\"2\",\"b\nc\"\n\"3\",\"\"\n",
		"format: json, line_end: CRLF, rule: in1.value.id":                   "1\r\n2\r\n3\r\n",
		"format: text, line_end: crlf, rule: 'in1.value?.note'":              "a\r\nb\r\nc\r\n",
		"format: text, line_end: crlf, encoding: utf-16, rule: in1.value.id": "\xff\xfe1\x00\r\x00\n\x002\x00\r\x00\n\x003\x00\r\x00\n\x00",
	} {
		b := offline(t)
		b.write("in.json", threeOrders)
		b.mustRun("inputs: [{file: in.json, format: json}]\noutputs: [{file: out, " + card + "}]")
		b.wantFile("out", want)
	}
}

func TestDefusedCellsDrawOneWarning(t *testing.T) {
	for formulas, warnings := range map[string]int{"false": 1, "true": 0} {
		b := offline(t)
		b.write("in.json", threeOrders)
		b.mustRun("inputs: [{file: in.json, format: json}]\noutputs: [{file: out, format: csv, formulas: " + formulas + `, rule: '{phone: "+49 30 1234"}'}]`)
		b.wantWarnings(warnings, "formulas: true")
		b.wantWarnings(warnings, "phone")
	}
}

func TestALastLineWithoutANoteIsEndedWithAWarning(t *testing.T) {
	for key, want := range map[string]string{"lf": "id,amount\n2,1234\n2,123456789\n", "crlf": "id,amount\n2,1234\r\n2,123456789\r\n"} {
		b := offline(t)
		b.write("out.csv", "id,amount\n2,1234")
		b.mustRun("outputs: [{file: out.csv, append: true, format: csv, line_end: " + key + ", rule: '{id: 2, amount: 123456789}'}]")
		b.wantFile("out.csv", want)
		b.wantWarnings(1, "had no end")
	}
}

func TestAFileThatWasCutWithinACharacterIsRefusedForThat(t *testing.T) {
	b := offline(t)
	b.write("out.csv", "id,name\n2,M\xc3")
	b.exits(9, b.run("outputs: [{file: out.csv, append: true, format: csv, rule: '{id: 2}'}]"), "in the middle of a character", "remove its last line")
	b.wantFile("out.csv", "id,name\n2,M\xc3")
}

func TestAFileWithNoRoomForANoteIsStillAppendedTo(t *testing.T) {
	name := strings.Repeat("n", 253) // the names beside it are too long, whoever runs the test
	b := newBench(t)
	b.produce("a")
	b.mustRun("inputs: [{kafka: '%from%', format: text}]\noutputs: [{file: " + name + ", append: true, format: text, rule: in1.value}]")
	b.wantFile(name, "a\n")
	b.wantWarnings(1, "no hidden note")
}
