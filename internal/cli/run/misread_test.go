package run_test

import (
	"testing"

	"kafka-adapter/commands"
)

func TestRulesSeeResources(t *testing.T) {
	t.Setenv("SIGNING_KEY", "Jefe")
	b := offline(t)
	b.resources = commands.Resources{"rate": "1.19"}
	b.mustRun(`
resources: {rate: "1", key: "%env:SIGNING_KEY%"}
outputs:
  - file: out.json
    format: json
    rule: '[resource("rate") * 100, hmac("what do ya want for nothing?", resource("key"), "md5")]'`)
	b.wantFile("out.json", `[119.00,"750c783e6ab0b503eaa86e310a5db738"]`+"\n") // RFC 2202
	b.exits(3, b.run(`{outputs: [{file: out.json, rule: 'resource("rates")'}]}`), "no resource", "did you mean rate")
}

func TestAMessageThatTwoDelimitersFitIsNotGuessedAt(t *testing.T) {
	b := newBench(t)
	b.produce("Möhre,Jan 1;Jan 2")
	const input = `inputs: [{name: m, kafka: "%from%", format: csv, columns: [name, days]`
	const output = "}]\n" + `outputs: [{kafka: "%to%", rule: m.value.name}]`
	b.exits(8, b.run(input+output), `could be "," or ";"`)
	b.wantOffset(0)
	b.mustRun(input + `, delimiter: ","` + output)
	b.wantValues(b.out, "Möhre")
}

func TestTextInAnUnnamedEncodingCommitsNothing(t *testing.T) {
	b := newBench(t)
	b.produce("\xa3\xf3d\x9f")
	const output = `outputs: [{kafka: "%to%", rule: m.value}]`
	b.exits(8, b.run(`inputs: [{name: m, kafka: "%from%", format: text}]`+"\n"+output), "line 1", "encoding:")
	b.wantOffset(0)
	b.mustRun(`inputs: [{name: m, kafka: "%from%", format: text, encoding: windows-1250}]` + "\n" + output)
	b.wantValues(b.out, "Łódź")
}

func TestRecordsOfOneLength(t *testing.T) {
	b := offline(t)
	b.write("in.dat", "a\nbc")
	const input = `inputs: [{name: r, file: in.dat, record_length: 2}]` + "\n"
	b.mustRun(input + `outputs: [{file: out.txt, format: text, rule: toHex(r.value)}]`)
	b.wantFile("out.txt", "610a\n6263\n")
	b.exits(30, b.run(input+`outputs: [{file: out.txt, rule: 'r.value == "bc" ? FAIL("no") : 1'}]`), "line 2")
}
