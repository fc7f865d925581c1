package run_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

func describe(records []*kgo.Record) string {
	var lines []string
	for _, r := range records {
		line := fmt.Sprintf("%s=%s", r.Key, r.Value)
		if r.Value == nil {
			line += "<null>"
		}
		for _, field := range r.Headers {
			line += fmt.Sprintf(" %s:%s", field.Key, field.Value)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "|")
}

func TestKeysHeadersSplitAndTombstones(t *testing.T) {
	for output, want := range map[string]string{
		`rule: m.value.id`:                                 "k=7",
		`rule: '""'`:                                       "k=",
		`rule: m.value.none`:                               "",
		`rule: m.value.none, tombstone: true`:              "k=<null>",
		`rule: 'nil', tombstone: true, when: 'false'`:      "",
		`rule: m.value.id, key: 'nil', headers: m.headers`: "=7 trace:t1",
		`rule: m.value.skus, split: true, key: lower(o), headers: {order: m.value.id, tag: m.value.skus, none: 'nil'}`: "a=A order:7 tag:A tag:B|b=B order:7 tag:A tag:B",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.broker.Produce(t, &kgo.Record{
				Topic: b.in, Key: []byte("k"), Value: []byte(`{"id":7,"skus":["A","B"],"none":null}`),
				Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}},
			})
			b.mustRun(`{inputs: [{name: m, kafka: "%from%", format: json}], outputs: [{name: o, kafka: "%to%", ` + output + `}]}`)
			if got := describe(b.broker.ReadAll(t, b.out)); got != want {
				t.Errorf("%s gave %q, want %q", output, got, want)
			}
		})
	}
}

func TestATopicAsALookUpTable(t *testing.T) {
	b := newBench(t)
	for _, entry := range [][2]string{{"EUR", "{"}, {"GBP", "1.1"}, {"EUR", "1.05"}, {"XXX", "9"}, {"GBP", "1.25"}} {
		b.broker.Produce(t, &kgo.Record{Topic: b.in, Key: []byte(entry[0]), Value: []byte(entry[1])})
	}
	b.broker.Produce(t, &kgo.Record{Topic: b.in, Key: []byte("XXX")})
	b.mustRun(`
inputs:
  - {name: currency, format: text}
  - {name: rates, kafka: "%srv% -TP %in% -GID %group%", format: json, index: $key}
  - {name: history, kafka: "%srv% -TP %in%"}
outputs: [{file: "-", format: text, rule: 'string(rates[currency.value] ?? len(history))'}]`, "-IE1", "EUR\nGBP\nXXX")
	if got := b.stdout.String(); got != "1.05\n1.25\n5\n" {
		t.Errorf("got %q", got)
	}
	b.wantOffset(0)
}

func TestASecondInputCommitsOnlyIfABurstUsedIt(t *testing.T) {
	const text = `
inputs:  [{name: trigger, format: text}, {name: all, kafka: "%from% -OCS manual"}]
outputs: [{kafka: "%to%", rule: 'trigger.value == "fail" ? FAIL("no") : join(all, "+")'}]`
	b := newBench(t)
	b.produce("a", "b")
	b.mustRun(text, "-IE1", "")
	b.exits(30, b.run(text, "-IE1", "fail"))
	b.wantOffset(0)
	b.mustRun(text, "-IE1", "go")
	b.wantValues(b.out, "a+b")
	b.wantOffset(2)
}

func TestARefreshReplacesTheTableAndSurvivesABadFile(t *testing.T) {
	b := newBench(t)
	b.write("names.csv", "id,name\n1,Old\n")
	interrupt := b.start(`
scope: burst
inputs:
  - {name: m, kafka: "%srv% -TP %in% -QTY S -AOR earliest"}
  - {name: names, file: names.csv, format: csv, index: id, refresh: 10ms}
outputs: [{file: "-", format: text, rule: 'names[m.value].name'}]`)
	awaitName := func(want string) {
		kafkatest.Eventually(t, "the name "+want, func() bool {
			b.produce("1")
			return strings.HasSuffix(b.stdout.String(), want+"\n")
		})
	}
	awaitName("Old")
	b.write("names.csv", "code,name\n1,Broken\n")
	kafkatest.Eventually(t, "a warning", func() bool { return strings.Contains(b.stderr.String(), "keeps its last contents") })
	awaitName("Old")
	b.write("names.csv", "id,name\n1,New\n")
	awaitName("New")
	b.exits(0, interrupt())
}

func TestFileOutputsReplaceOrContinueTheFile(t *testing.T) {
	const text = `
inputs:  [{name: row, format: json}]
outputs: [{file: out.csv, format: csv, rule: row.value}]`
	b := offline(t)
	b.write("out.csv", "name;id\nOld;1")
	b.mustRun(text, "-IE1", `{"id":2,"name":"=cmd"}`, "-OF1+", ".")
	b.wantFile("out.csv", "name;id\nOld;1\n\"'=cmd\";2\n")
	b.mustRun(text, "-IE1", `{"id":3} {"id":4}`)
	b.wantFile("out.csv", "id\n3\n4\n")
	b.exits(12, b.run(text, "-IE1AF", ""), "no message")
	b.exits(8, b.run(text, "-IE1", "{\"id\":5}\n{oops}"), "inline data: line 2")
	b.wantFile("out.csv", "id\n3\n4\n")
	b.mustRun(text, "-IE1", "")
	b.wantFile("out.csv", "")
}

func TestARuleErrorGivesTheRuleAndTheRecord(t *testing.T) {
	b := offline(t)
	b.write("in.csv", "id,qty\n1,2\n2,two\n")
	b.exits(11, b.run(`
inputs:  [{name: row, file: in.csv, format: csv}]
outputs: [{name: doubled, file: out.txt, rule: number(row.value.qty) * 2}]`), "in.csv: line 3", "output 1 (doubled)", "number(row.value.qty) * 2")
	b.wantFile("out.txt", noFile)
}

func TestAnOutputThatLooksUnfinishedGetsAWarning(t *testing.T) {
	b := offline(t)
	b.mustRun(`
outputs:
  - {name: used, rule: "1"}
  - {name: forgotten, format: json, rule: "2"}
  - {name: check, rule: used > 0 or FAIL("none")}
  - {name: unused, rule: "4"}`)
	log := b.stderr.String()
	if strings.Count(log, "written nowhere") != 2 || !strings.Contains(log, "(forgotten)") || !strings.Contains(log, "(unused)") {
		t.Errorf("the log is %q", log)
	}
}

func TestAppendingNeverSpoilsAFile(t *testing.T) {
	const row = `{"name":"Zoë"}`
	for _, c := range []struct{ card, old, added, refusal string }{
		{card: "format: csv", old: "name\nRen\xe9\n", refusal: "not UTF-8"},
		{card: "format: csv, encoding: windows-1252", old: "name\nRen\xe9\n", added: "Zo\xeb\n"},
		{card: "format: csv, encoding: windows-1252", old: "\ufeffname\n", refusal: "the file is UTF-8"},
		{card: "format: csv", old: "\r\n", refusal: "no header row"},
		{card: "format: csv", old: "\ufeffname\n", added: "Zoë\n"},
		{card: "format: csv, encoding: utf-16", old: "\xff\xfen\x00a\x00m\x00e\x00\n\x00", added: "Z\x00o\x00\xeb\x00\n\x00"},
		{card: "format: json", old: "\xff\xfe1\x00\n\x00", refusal: "the file is UTF-16"},
		{card: "format: json", old: "[\n1\n]\n", refusal: "one JSON array"},
		{card: "format: json", old: "[1]", refusal: "one JSON array"},
		{card: "format: json", old: "[1]\n", added: row + "\n"},
	} {
		b := offline(t)
		b.write("out", c.old)
		err := b.run(`{inputs: [{name: m, format: json}], outputs: [{file: out, append: true, rule: m.value, `+c.card+`}]}`, "-IE1", row)
		if c.refusal == "" {
			b.exits(0, err)
		} else {
			b.exits(9, err, c.refusal)
		}
		b.wantFile("out", c.old+c.added)
	}
}

func TestDoubtfulFilesGetOneWarningEach(t *testing.T) {
	b := offline(t)
	b.write("sales.csv", "id,qty\n1,2\nSubtotal:,2\n2,3\nTotal,5\n")
	b.write("spaces.csv", "id,name\nC1 ,a\n")
	b.write("floats.csv", "id,name\n7.0,a\n")
	b.write("plain.csv", "id,name\n007,Total\n1.10,b\n")
	b.mustRun(`
inputs:
  - {name: row, file: sales.csv, format: csv}
  - {file: spaces.csv, format: csv, index: id}
  - {file: floats.csv, format: csv, index: id}
  - {file: plain.csv, format: csv, index: id}
outputs:
  - {file: qty.txt, rule: row.value.qty}`)
	b.wantFile("qty.txt", "2235")
	log := b.stderr.String()
	for _, want := range []string{"sales.csv: line 3 starts with", "spaces.csv: the id", "floats.csv: the id"} {
		if !strings.Contains(log, want) || strings.Count(log, "level=WARN") != 3 {
			t.Errorf("want %q among 3 warnings:\n%s", want, log)
		}
	}
}

func TestALookUpThatListensStillStartsAtTheBeginning(t *testing.T) {
	b := newBench(t)
	b.produce("a", "b")
	b.mustRun(`
inputs:  [{format: text}, {name: all, kafka: "%srv% -TP %in% -LSN 5 -QTY 2"}]
outputs: [{kafka: "%to%", rule: join(all)}]`, "-IE1", "go")
	b.wantValues(b.out, "ab")
}

func TestNoCSVRowsMakeNoMessage(t *testing.T) {
	b := newBench(t)
	b.mustRun(`{inputs: [{name: m, format: json}], outputs: [{kafka: "%to%", format: csv, rule: m.value.rows}]}`,
		"-IE1", `{"rows":[]} {"rows":[{"id":1}]}`)
	b.wantValues(b.out, "id\n1")
}

func TestAMissingInputIsWaitedFor(t *testing.T) {
	b := offline(t)
	interrupt := b.start(`{inputs: [{name: m, file: late.txt}], outputs: [{file: out.txt, rule: m.value}]}`, "-IF1R100000:0.01", ".")
	kafkatest.Eventually(t, "a retry", func() bool { return strings.Contains(b.stderr.String(), "attempt 1 of") })
	b.write("late.txt", "here")
	kafkatest.Eventually(t, "the output", func() bool {
		_, err := os.Stat(b.path("out.txt"))
		return err == nil
	})
	b.exits(0, interrupt())
	b.wantFile("out.txt", "here")
}
