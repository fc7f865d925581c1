package run_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

func numberingMap(b *bench) string {
	return "state: " + b.group + `
scope: burst
inputs: [{kafka: "%from% -AP heartbeat.interval.ms=100", format: text}]
outputs: [{kafka: "%to% -TID any", format: text, rule: 'string(next("invoice")) + in1.value'}]`
}

func TestRunsShareTheStoredStateAndADryRunOnlyReadsIt(t *testing.T) {
	b := newBench(t)
	text := numberingMap(b)
	rehearse := func(want string) {
		t.Helper()
		b.dryRun = true
		b.mustRun(text)
		b.dryRun = false
		if !strings.Contains(b.stdout.String(), want) {
			t.Errorf("the dry run lacks %s:\n%s", want, b.stdout.String())
		}
	}
	b.produce("a", "b")
	rehearse("2b")
	b.mustRun(text)
	b.produce("c")
	rehearse("3c")
	b.mustRun(text)

	set := func(value string) {
		b.broker.Produce(t, &kgo.Record{Topic: b.group + ".state", Key: []byte("counter:invoice"), Value: []byte(value)})
	}
	b.produce("d")
	set("999")
	b.exits(12, b.run(text), "counter:invoice", "put a record with that key again")
	set(`{"version":1,"last":999}`)
	b.mustRun(text)
	b.wantValues(b.out, "1a", "2b", "3c", "1000d")
}

func TestARunEndsWhileAnOwnerLives(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	interrupt := b.start(strings.Replace(numberingMap(b), "%from%", "%srv% -TP %in% -GID %group% -QTY S -LSN S", 1))
	awaitOffset := func(offset int64) {
		kafkatest.Eventually(t, "the commit", func() bool { return b.broker.Committed(t, b.group, b.in)[0] == offset })
	}
	awaitOffset(1)
	b.exits(12, b.run(numberingMap(b)), "another process in group "+b.group+" owns")
	b.produce("b")
	awaitOffset(2)
	b.exits(0, interrupt())
	b.wantValues(b.out, "1a", "2b")
}
