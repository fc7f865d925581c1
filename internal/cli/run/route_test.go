package run_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
)

const routingMap = `
scope: burst
inputs: [{name: m, kafka: "%from% -ETP %failed%", format: json}]
outputs:
  - name: routed
    kafka: "%to% -TID %group%"
    format: text
    rule: m.value.id
    topic: m.value.to
    timestamp: 'm.value.day == nil ? m.value.at : date(m.value.day)'`

func TestOneCardRoutesAndStampsInOneTransaction(t *testing.T) {
	b := newBench(t)
	other := b.broker.Topic(t, 1, "retention.ms=-1")
	bad := []string{
		`{"id":"x","to":"no such"}`, `{"id":"x","to":7}`, `{"id":"x","at":0}`, `{"id":"x","at":1.5}`, `{"id":"x","at":"soon"}`,
		`{"id":"x","at":1700000000000000}`,
	}
	b.produce(`{"id":"a","to":"`+other+`","at":1700000000123}`, `{"id":"b"}`, `{"id":"c","to":"`+other+`","day":"2024-01-31T00:00:00Z"}`)
	b.produce(bad...)
	began := time.Now().Truncate(time.Millisecond)
	b.mustRun(routingMap)
	b.broker.Settle(t)
	routed, unrouted := b.wantValues(other, "a", "c"), b.wantValues(b.out, "b")
	if a, c := routed[0].Timestamp.UnixMilli(), routed[1].Timestamp.UnixMilli(); a != 1700000000123 || c != 1706659200000 {
		t.Errorf("the timestamps are %d and %d", a, c)
	}
	if unrouted[0].Timestamp.Before(began.Add(-time.Minute)) {
		t.Errorf("nil gave the timestamp %s", unrouted[0].Timestamp)
	}
	if routed[0].ProducerID != unrouted[0].ProducerID || !routed[0].Attrs.IsTransactional() {
		t.Error("the topics were not written by one transactional producer")
	}
	b.wantValues(b.failed, bad...)
	b.wantOffset(9)
}

func TestRoutesAndFollowedTablesThatCannotWorkAreRefused(t *testing.T) {
	table := func(card string) string {
		return "inputs: [{kafka: '%from%'}, {" + card + "}]\noutputs: [{kafka: '%to%', rule: 1}]"
	}
	for text, want := range map[string]string{
		`outputs: [{kafka: '%to%:1', rule: 1, topic: '"t"'}]`:                        "-TP names a partition",
		`outputs: [{kafka: '%to% c -CU set', rule: 1, topic: '"t"'}]`:                "-CU chooses the topic",
		table("file: t.csv, index: id, follow: true"):                                "use refresh",
		table("kafka: '%from%', follow: true"):                                       "needs an index",
		table("kafka: '%from%', index: id, follow: true, refresh: 1s"):               "remove refresh",
		table("kafka: '%from% -QTY 5', index: id, follow: true"):                     "remove -QTY",
		table("kafka: '%from% -GID g -OCS manual', index: id, follow: true"):         "cannot commit",
		"inputs: [{kafka: '%from%', follow: true}]\noutputs: [{file: out, rule: 1}]": "belongs to a look-up table",
	} {
		b := offline(t)
		if err := b.run(text); err == nil || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestNoResultGoesToTheErrorTopic(t *testing.T) {
	b := newBench(t)
	stray := `{"id":"x","to":"` + b.failed + `"}`
	b.produce(stray, `{"id":"a"}`)
	b.mustRun(routingMap)
	b.broker.Settle(t)
	b.wantValues(b.out, "a")
	b.wantValues(b.failed, stray)

	named := strings.Replace(routingMap, "topic: m.value.to", `topic: 'm.value.id == "x" ? resource("failed") : nil'`, 1)
	if err := b.run(named); err == nil || !strings.Contains(err.Error(), "writes its results to its error topic") {
		t.Errorf("a rule that names the error topic gave %v", err)
	}
}
