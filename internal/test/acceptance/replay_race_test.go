package acceptance

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func TestTwoReplaysAtOnceSendAMessageOnce(t *testing.T) {
	t.Parallel()
	const failing = `
scope: burst
inputs: [{name: m, format: json, kafka: "-SRV %srv% -TP %in% -GID %group% -ETP %failed%"}]
outputs: [{kafka: "%to%", format: json, rule: 'FAIL("not yet")'}]`
	for name, slow := range map[string]struct {
		commands string
		// hold stops it when it has found the message waiting, and has yet to mark it.
		hold faultproxy.Rule
	}{
		"with a -TID": {"-TID %s-slow", faultproxy.Rule{Keys: faultproxy.On(kmsg.AddPartitionsToTxn), Request: faultproxy.Hold}},
		"without one": {"-EI false -CID %s", faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Request: faultproxy.Hold}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newMapRig(t, failing, false, []string{"1"})
			r.start("run", "m.yaml").succeeds()
			behind, proxy := r.broker.Proxied(t)
			replay := func(address, more string) *process {
				return r.start("replay", "--execute", "--where", "true", "-SRV "+address+" -TP "+r.topics["%failed%"]+" "+fmt.Sprintf(more, r.group))
			}
			held := proxy.Inject(slow.hold)
			first := replay(behind.Addr(), slow.commands)
			first.awaitHit(held)
			replay(r.broker.Addr(), "-TID %s-quick").succeeds()
			held.Remove()
			first.fails(int(fault.TargetDown), "another replay")
			r.broker.Settle(t)
			equal(t, "the input", kafkatest.Values(r.broker.ReadAll(t, r.topics["%in%"])), []string{"1", "1"})
		})
	}
}
