package run_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestRunNeverBlamesAMessageForATableThatIsBehind(t *testing.T) {
	const text = `
scope: burst
inputs:
  - {name: m, kafka: "%from% -ETP %failed%", format: text}
  - {name: names, kafka: "%srv% -TP %names%", format: text, index: $key, follow: true}
outputs: [{kafka: "%to%", format: text, rule: '(names[m.value] ?? FAIL("unknown")) + string(len(names))'}]`
	b := newBench(t)
	names := b.broker.Topic(t, 1)
	b.resources["names"] = names
	open := b.broker.Begin(t, &kgo.Record{Topic: names, Key: []byte("a"), Value: []byte("Acme")})
	b.produce("a", "b")
	b.exits(12, b.run(text, "-IAKAFKA2", "-AP default.api.timeout.ms=2000"), "input 2 (names)", "cannot be brought up to date")
	b.wantValues(b.failed)
	b.wantOffset(0)
	open.Commit(t)
	b.mustRun(text)
	b.wantValues(b.out, "Acme1")
	b.wantValues(b.failed, "b")
}
