package run_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/fault"
)

// audited gives the bench an audit topic, which %audit% writes to, and returns what checks its records.
// Each is summed up as its key, place, outcome and outputs, with the names of the bench's topics and folder shortened.
func (b *bench) audited() (want func(...string)) {
	topic := b.broker.Topic(b, 1)
	b.resources["audit"] = "%srv% -TP " + topic
	shorten := strings.NewReplacer(b.in, "in", b.out, "out", b.failed, "failed", b.dir+string(os.PathSeparator), "", `\`, "/")
	return func(want ...string) {
		b.Helper()
		var got []string
		for _, message := range b.broker.ReadAll(b, topic) {
			var r struct {
				From, Outcome string
				Outputs       []struct {
					Kind, Name string
					Records    int
				}
			}
			if err := json.Unmarshal(message.Value, &r); err != nil {
				b.Fatal(err)
			}
			got = append(got, shorten.Replace(fmt.Sprintf("%s|%s|%s|%v", message.Key, r.From, r.Outcome, r.Outputs)))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			b.Errorf("the audit topic (-want +got):\n%s", diff)
		}
	}
}

func TestEachMessageHasOneAuditRecord(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		want := b.audited()
		b.produce(`{"id":1,"n":2}`, `{"id":1,"n":2}`, `{"id":2,"n":0}`, `{"id":3,"n":"x"}`, `junk`)
		b.mustRun("scope: " + scope + `
state: '%group%'
audit: {kafka: '%audit% -TID %group%', id: m.value.id}
inputs: [{name: m, kafka: '%from% -ETP %failed%', format: json, unique: {by: m.value.id, for: 1h}}]
outputs:
  - {kafka: '%to% -TID %group%', when: number(m.value.n) > 0, split: true, rule: '["a", "b"]'}
  - {file: log.txt, append: true, when: number(m.value.n) > 0, rule: 'PUT("FILE", "put.txt", "p"); "c"'}`)
		want("1|in:0-0|mapped|[{topic out 2} {file put.txt 1} {file log.txt 1}]", "1|in:0-1|duplicate|[]", "2|in:0-2|nothing written|[]",
			"3|in:0-3|set aside|[{topic failed 1}]", "in:0-4|in:0-4|set aside|[{topic failed 1}]")
	}
}

func TestAuditFollowsARefusalAndTheSplitOfALogicalMessage(t *testing.T) {
	b := newBench(t)
	want := b.audited()
	var large strings.Builder
	for range 200 {
		large.WriteString(rand.Text())
	}
	b.produce(`{"id":1,"t":"a"}`, `{"id":2,"t":"`+large.String()+`"}`, `{"id":3,"t":"c"}`, `{"id":4,"t":"d"}`)
	b.mustRun(`scope: burst
audit: {kafka: '%audit%', id: m.value.id}
inputs: [{name: m, kafka: '%from% -ETP %failed% -LMM -LMC 2', format: json}]
outputs: [{kafka: '%to% -TID %group%', rule: 'join(map(m, .value.t), "+")'}]`)
	b.wantValues(b.out, "a", "c+d")
	want("1|in:0-0|mapped|[{topic out 1}]", "2|in:0-1|set aside|[{topic failed 1}]", "3|in:0-2|mapped|[{topic out 1}]", "4|in:0-3|mapped|[{topic out 1}]")
}

func TestAuditNotesWhatASchemaPassesOver(t *testing.T) {
	b := newBench(t)
	want := b.audited()
	b.write("order.json", `{"type":"object","required":["id"]}`)
	b.produce(`{"id":1}`, `{}`)
	b.mustRun(`audit: {kafka: '%audit%', id: m.value.id}
inputs: [{name: m, kafka: '%from% -VHM json -VSCHEMA order.json -DFM skip'}]
outputs: [{kafka: '%to%', rule: '"a"'}]`)
	want("1|in:0-0|mapped|[{topic out 1}]", "in:0-1|in:0-1|skipped|[]")
}

func TestAuditNamesTheRecordsOfAFileAndAFileThatFails(t *testing.T) {
	b := newBench(t)
	want := b.audited()
	b.write("a.csv", "id,n\n1,5\n2,6\n")
	b.write("b.csv", "id,n\n3,7\n4,x\n")
	err := b.run(`audit: {kafka: '%audit%', id: m.value.id}
inputs: [{name: m, file: '*.csv', format: csv, settle: 0s, done: done/, failed: bad/}]
outputs: [{kafka: '%to% -TID %group%', rule: 'string(number(m.value.n))'}]`)
	if err == nil || !strings.Contains(err.Error(), "1 file went to") {
		t.Errorf("the run ended with %v", err)
	}
	want("1|a.csv: line 2|mapped|[{topic out 1}]", "2|a.csv: line 3|mapped|[{topic out 1}]", "b.csv|b.csv|set aside|[]")
}

func TestAuditNamesFilesWithoutARecord(t *testing.T) {
	for _, keys := range []string{"", ", fetch: integral"} {
		b := newBench(t)
		want := b.audited()
		b.drop("a.csv", "", 2)
		b.drop("b.csv", "id\n", 1)
		b.write("c.csv", "")
		const outputs = "\noutputs: [{kafka: '%to% -TID %group%', rule: '\"x\"'}]"
		b.mustRun("audit: {kafka: '%audit%'}\ninputs: [{file: 'inbox/*.csv', format: csv, settle: 0s, done: done/" + keys + "}]" + outputs)
		b.mustRun("audit: {kafka: '%audit%'}\ninputs: [{file: c.csv, format: csv" + keys + "}]" + outputs)
		want("inbox/a.csv|inbox/a.csv|empty|[]", "inbox/b.csv|inbox/b.csv|empty|[]", "c.csv|c.csv|empty|[]")
		b.wantValues(b.out)
	}
}

func TestAuditNotesTheLinesOfAFileThatASchemaPassesOver(t *testing.T) {
	skipped := func(line int) string { return fmt.Sprintf("a.json: line %d|a.json: line %[1]d|skipped|[]", line) }
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		want := b.audited()
		b.write("order.json", `{"type":"object","required":["id"]}`)
		b.mustRun("scope: "+scope+`
audit: {kafka: '%audit%', id: m.value.id}
inputs: [{name: m, kafka: '%from% -VHM json -VSCHEMA order.json -DFM skip'}]
outputs: [{kafka: '%to%', rule: '"a"'}]`, "-IF1", b.write("a.json", "{}\n{\"id\":1}\n{}\n{}\n"))
		want(skipped(1), "1|a.json: line 2|mapped|[{topic out 1}]", skipped(3), skipped(4))
		b.wantValues(b.out, "a")
	}
}

func TestAuditNotesAnAcknowledgement(t *testing.T) {
	for input, place := range map[string]string{
		"kafka: '%from% -ETP %failed%'":                               "in:0-0",
		"file: 'inbox/*.edi', settle: 0s, done: archive, failed: bad": "inbox/po.edi",
	} {
		b := newBench(t)
		want := b.audited()
		b.produce(fromShop(shopOrder(1, 3)))
		b.drop("po.edi", fromShop(shopOrder(1, 3)), 1)
		b.mustRun(`audit: {kafka: '%audit%', id: po.value.BEG.BEG03}
inputs: [{name: po, format: x12, ` + input + `}]
outputs:
  - {kafka: '%to% -TID %group%', rule: po.value.BEG.BEG03}
  - {file: ack.edi, roll: {records: 1}, acknowledge: po, control: 7}`)
		set := strings.Replace(place, ".edi", ".edi: line 1", 1)
		want("1|"+set+"|mapped|[{topic out 1}]", place+"|"+place+"|acknowledged|[{file ack.edi 1}]")
	}
}

func TestADryRunShowsAuditRecordsAndSendsNone(t *testing.T) {
	b := newBench(t)
	want := b.audited()
	b.produce("private")
	b.dryRun = true
	b.mustRun("audit: {kafka: '%audit%'}\ninputs: [{kafka: '%from%'}]\noutputs: [{kafka: '%to%', rule: '\"a\"'}]")
	if shown := b.stdout.String(); !strings.Contains(shown, "mapped") || strings.Contains(shown, "private") {
		t.Errorf("the dry run shows %s", shown)
	}
	want()
}

func TestAnAuditThatWouldMisleadIsRefused(t *testing.T) {
	for audit, cause := range map[string]string{
		"{id: m.key}": "kafka",
		"{kafka: '-SRV 127.0.0.1:1 -TP c', typo: 1}":                         "typo",
		"{kafka: '%from%'}":                                                  "each record would lead to another",
		"{kafka: '%to%'}":                                                    "writes to b too",
		"{kafka: '-SRV 127.0.0.1:1 -TP c -TID other'}":                       "give it their -TID own",
		"{kafka: '-SRV 127.0.0.1:1 -TP c', id: '1'}":                         "id does not read the input",
		`{kafka: '-SRV 127.0.0.1:1 -TP c', id: 'm.key + resource("token")'}`: "may be a secret",
	} {
		b := offline(t)
		b.resources["token"] = "hush"
		err := b.run("audit: " + audit + "\ninputs: [{name: m, kafka: '%from%'}]\noutputs: [{kafka: '%to% -TID own', rule: m.value}]")
		if err == nil || !strings.Contains(fault.Describe(err), cause) {
			t.Errorf("%s gave %v", audit, err)
		}
	}
}
