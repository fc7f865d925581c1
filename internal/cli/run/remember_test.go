package run_test

import (
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
)

const numberingOutput = "\noutputs: [{kafka: '%to% -TID %group%', rule: 'string(next(\"n\")) + \" \" + m.value'}]"

func TestAFailedBranchOrMessageChangesNoState(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		b.produce(`{"id":1,"n":1.50}`, `{"id":"1","n":5}`, `{"id":2,"n":"bad"}`, `{"n":1}`, `{"id":"","n":1}`, `{"id":2,"n":2}`)
		b.mustRun("scope: " + scope + `
state: '%group%'
inputs: [{name: m, kafka: '%from% -ETP %failed%', format: json, unique: {by: 'm.value?.id', for: 30d}}]
outputs:
  - kafka: '%to% -TID %group%'
    format: json
    rule: |
      VALID([next("n"), remember("sum", 100), number("x")], nil);
      let n = next("n");
      remember("sum", (recall("sum") ?? 0) + number(m.value.n));
      [n, recall("sum"), recall("other")]`)
		b.wantValues(b.out, "[1,1.50,null]", "[2,3.50,null]")
		b.wantValues(b.failed, `{"id":2,"n":"bad"}`, `{"n":1}`, `{"id":"","n":1}`)
		if log := b.stderr.String(); !strings.Contains(log, `"passed over duplicates" count=1`) {
			t.Errorf("the log is %s", log)
		}
	}
}

func TestBurstsAfterARefusalAreNumberedAgain(t *testing.T) {
	b := newBench(t)
	var large strings.Builder
	for i := range 2000 {
		large.WriteRune(rune(0x4e00 + i*i%9973))
	}
	b.produce("a", large.String(), "b", "c")
	b.mustRun("scope: burst\nstate: '%group%'\ninputs: [{name: m, kafka: '%from% -ETP %failed%'}]" + numberingOutput)
	b.wantValues(b.out, "1 a", "2 b", "3 c")
	b.wantValues(b.failed, large.String())
	b.wantOffset(4)
}

func TestUniqueSeesEachRecordOfAMessage(t *testing.T) {
	b := newBench(t)
	b.produce("a;b;a;", "c;b;broken", "b;c;")
	b.mustRun("state: '%group%'\ninputs: [{name: m, kafka: '%from% -ETP %failed%', format: parts, unique: {by: m.value, for: 1h}}]" + numberingOutput)
	b.wantValues(b.out, "1 a", "2 b", "3 c")
}

func TestUniqueTakesDuplicatesOutOfAList(t *testing.T) {
	b := newBench(t)
	b.produce("a", "b", "a", "c")
	b.mustRun(`state: '%group%'
inputs: [{name: m, kafka: '%from%', fetch: integral, unique: {by: m.value, for: 1h}}]
outputs: [{kafka: '%to% -TID %group%', rule: 'join(map(m, .value), "+")'}]`)
	b.wantValues(b.out, "a+b+c")
}

func TestADryRunOfAFileKeepsStateInMemory(t *testing.T) {
	b := newBench(t)
	b.write("in.txt", "a\nb\na\nc\n")
	text := "scope: burst\nstate: '%group%'\ninputs: [{name: m, file: in.txt, format: text, unique: {by: m.value, for: 1h}}]" + numberingOutput
	b.dryRun = true
	b.mustRun(text)
	if shown := b.stdout.String(); !strings.Contains(shown, `"3 c"`) {
		t.Errorf("the dry run shows %s", shown)
	}
	b.dryRun = false
	b.mustRun(text)
	b.wantValues(b.out, "1 a", "2 b", "3 c")
}

func TestMistakesWithStateAreRefusedAtLoad(t *testing.T) {
	const output = "outputs: [{kafka: '%to% -TID t', rule: m.value}]"
	withUnique := func(unique string) string {
		return "state: s, inputs: [{name: m, kafka: '%from%', unique: " + unique + "}], " + output
	}
	for text, want := range map[string]string{
		`outputs: [{kafka: '%to%', rule: 'next("a")'}]`:                                   "state: NAME",
		"inputs: [{name: m, kafka: '%from%', unique: {by: m.value, for: 1h}}], " + output: "state: NAME",
		"inputs: [{kafka: '%from%', unique: {by: in1.value, for: 1h}}], exec: [cat]":      "belongs to a map with rules",
		"state: s, exec: [cat]":                      "belongs to a map with rules",
		"state: a/b, " + output:                      "a name that a topic can have",
		withUnique("{by: m.value}"):                  "for is missing",
		withUnique("{by: m.value, for: 0s}"):         "above 0",
		withUnique(`{by: '"id"', for: 1h}`):          "does not read the input",
		withUnique("{by: 'next(m.value)', for: 1h}"): "works in the outputs",
	} {
		if err := offline(t).run("{" + text + "}"); err == nil || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
