package run_test

import (
	"strings"
	"testing"
)

func TestTheSummaryCountsEachRejectedSetOnce(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		// The second message fails whole, so its rejected set is not kept by itself.
		twoBad, failing := fromShop(shopOrder(1, 9), shopOrder(2, 3), shopOrder(3, 9)), fromShop(shopOrder(1, 9), shopOrder(4, 3))
		b.produce(twoBad, failing, fromShop(shopOrder(5, 3)))
		b.mustRun("scope: "+scope+`
inputs: [{name: po, kafka: '%from% -ETP %failed%', format: x12}]
outputs:
  - {kafka: '%to%', rule: 'po.value.BEG.BEG03 == "4" ? FAIL("no") : po.value.BEG.BEG03'}
  - {file: ack.edi, roll: {records: 1}, acknowledge: po, control: 7}`, "-AE")
		b.wantValues(b.out, "2", "5")
		if kept, printed := len(b.broker.ReadAll(b, b.failed)), b.stderr.String(); kept != 3 || !strings.Contains(printed, `"set_aside": 3,`) {
			t.Errorf("scope %s: the error topic has %d messages, and the run printed %s", scope, kept, printed)
		}
	}
}
