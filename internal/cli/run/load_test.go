package run_test

import (
	"strings"
	"testing"

	"kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
)

func TestMistakesInAMapAreRefusedWithTheirPlace(t *testing.T) {
	const in, out = "inputs: [{name: a, file: a.txt}]\n", "outputs: [{rule: a.value}]\n"
	for _, c := range []struct {
		text, overrides string
		code            int
		want            string
	}{
		{in + "outputs:\n  - rul: a.value", "", 3, `test.map.yaml:3:5: unknown key "rul"; did you mean rule?`},
		{in + "outputs:\n  - name: b", "", 3, "test.map.yaml:3:5: rule is missing"},
		{in + "outputs:\n  - rule: |\n      {x: 1,\n       y: nobody}", "", 3, "test.map.yaml:5:11: "},
		{in + "outputs:\n  - rule: 'upper(nobody)'", "", 3, "test.map.yaml:3:18: "},
		{in + "outputs:\n  - {name: b, rule: c}\n  - {name: c, rule: '1'}", "", 3, "test.map.yaml:3:21: "},
		{in + "outputs:\n  - rule: {id: 1}", "", 3, "put text that starts with {"},
		{in + "outputs: [{name: a, rule: '1'}]", "", 3, "an earlier card is called a too"},
		{in + "outputs: [{rule: '1', format: jsno}]", "", 3, "did you mean json?"},
		{in + "outputs: [{rule: '1', delimiter: ';'}]", "", 3, "delimiter needs format csv"},
		{in + "outputs: [{rule: '1', file: x, kafka: y}]", "", 3, "kafka or file, not both"},
		{in + `outputs: [{rule: 'PUT("FTP", "x", "y")'}]`, "", 3, `no adapter "FTP"`},
		{in + `outputs: [{rule: 'GET("KAFKA", "%from% -QTY S -LSN S")'}]`, "", 3, "never ends"},
		{in + "outputs:\n  - rule: a.value\n    when: ! (a.offset > 1)", "", 3, "when starts with !"},
		{in + "outputs:\n  - rule: a.value\n    key: null", "", 3, "test.map.yaml:4:10: the rule is empty; write nil"},
		{in + "outputs:\n  - rule: a.value\n    when:", "", 3, "the rule is empty"},
		{in + "outputs:\n  - rule: map([1], # + 1)", "", 3, "start of a comment"},
		{in + `outputs: [{rule: a.value, headers: {source: "erp"}}]`, "", 3, "text needs two pairs"},
		{in + `outputs: [{rule: a.value, headers: {plant: "0010"}}]`, "", 3, "leading zeros"},
		{in + `outputs: [{rule: 'PUT("FILE", "x" + a.topic, "a"); PUT("FILE", "-APPEND x" + a.topic, "b")'}]`, "", 56, "and another appends"},
		{in + `outputs: [{rule: 'PUT("FILE", "-APPEND x", "b")'}, {file: x, rule: a.value}]`, "", 56, "a PUT writes"},
		{"inputs: [{file: x, format: csv, fetch: integral}]\nexec: [cat]", "", 3, "format has no effect"},
		{in + out + "scope: card", "", 3, "card scope is not supported"},
		{in + out + "timeout: 5s", "", 3, "timeout belongs to a map with exec"},
		{in + out + "exec: [cat]", "", 3, "rule belongs to a map with rules"},
		{in + "exec: cat -n", "", 3, "exec must be a list"},
		{in + "exec: [cat, '{in2}']", "", 3, "{in2} names no card"},
		{in + "exec: [cat]\noutputs: [{file: x}, {file: y}]", "", 3, "pass it {out2}"},
		{in + "exec: [cat, '{in1}']\npersistent: true\npipeline: 1", "", 3, "not in files"},
		{in + "exec: [cat]\npersistent: true", "", 3, "then add pipeline: 1"},
		{in + "exec: [cat]\npipeline: 8", "", 3, "pipeline is for a persistent program"},
		{in + "exec: [cat]\npersistent: true\npipeline: 0", "", 3, "from 1 to 1024"},
		{"inputs: [{name: a}]\n" + out, "", 3, "give -IAKAFKA1 or -IF1"},
		{"inputs: [{name: a, file: x, index: id}]\n" + out, "", 3, "input 1 drives"},
		{in + out, "-OF2 x", 7, "has no output 2"},
		{in + out, "-IF0 x", 7, "has no input 0"},
		{in + out, "-IAKAFKA1 .", 56, "keeps the card's own"},
		{in + out, "-IAKAFKA1 -GDI", 56, "-IAKAFKA1: "},
		{"inputs:\n  - {name: a, kafka: '%from% -GDI x'}\n" + out, "", 56, "test.map.yaml:2:22: input 1 (a): "},
		{"inputs: [{name: a, kafka: '%from% -QTY S'}]\n" + out, "", 56, "add scope: burst"},
		{"inputs: [{name: a, kafka: '%from% -GID g -OCS auto'}]\noutputs: [{kafka: '%to% -TID t', rule: '1'}]", "", 56, "remove -OCS auto"},
		{in + "outputs: [{rule: '1', file: x}, {rule: '2', file: ./x}]", "", 56, "an earlier card writes"},
		{in + out, "", 12, "a.txt"},
		{in + "outputs: [{rule: '1', file: no/folder}]", "", 9, "create the folder first"},
	} {
		t.Run(c.want, func(t *testing.T) {
			b := offline(t)
			b.exits(c.code, b.run(c.text, strings.Fields(c.overrides)...), c.want)
		})
	}
}

func TestOverridesReplaceOnlyTheCommandsTheyName(t *testing.T) {
	b := offline(t)
	path := b.write("m.yaml", `
resources: {brokers: "map:9092", topic: orders}
inputs:  [{name: a, kafka: "-SRV %brokers% -TP %topic% -GID old -QTY 5"}, {name: table, file: table.txt}]
outputs: [{file: x, rule: a.value}]`)
	m, err := mapping.Load(path, mapping.LoadOptions{
		Resources: map[string]string{"brokers": "outer:9092"},
		Overrides: "-IAKAFKA1 '-GID new' -OAKAFKA1 '-SRV %brokers% -TP invoices'",
	})
	if err != nil {
		t.Fatal(err)
	}
	if in := m.First().Card.(*kafka.InputCard).Settings(); in.Group != "new" || in.Quantity != 5 || in.Topics[0].Name != "orders" || in.Connection.Servers != "outer:9092" {
		t.Errorf("input 1 is %+v", in)
	}
	if out := m.Outputs[0].Card.(*kafka.OutputCard).Settings(); out.Topics[0].Name != "invoices" {
		t.Errorf("output 1 is %+v", out)
	}
	if got := strings.Join(m.Files(), " "); got != path+" "+b.path("table.txt") {
		t.Errorf("the files are %s", got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("inputs: [{name: a, file: x, format: csv}, {kafka: -SRV s -TP t, index: $key}]\noutputs:\n- {rule: 'PUT(\"FILE\", \"o/\" + a.key, \"x\")', headers: {h: a.key}}")
	f.Add("inputs: [{file: '-', stream: lines}]\nexec: [cat, '{in1}']\nenv: {A: b}\noutage_codes: [1]")
	f.Fuzz(func(t *testing.T, text string) {
		if lower := strings.ToLower(text); strings.Contains(lower, "%file:") || strings.Contains(lower, "-apf") {
			t.Skip("it would read a file of the fuzzer's choosing")
		}
		_, err := mapping.Load(offline(t).write("m.yaml", text), mapping.LoadOptions{})
		if code := fault.ExitCode(err); code != 0 && code != 3 && code != 56 {
			t.Errorf("exit code %d: %v", code, err)
		}
	})
}
