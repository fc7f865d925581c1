//go:build unix

package launcher_test

import (
	"os"
	"testing"
)

func TestAKillAtEachStepAuditsAFailedFileOnce(t *testing.T) {
	t.Parallel()
	for step := range commitSteps {
		t.Run(step, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 1)
			in := newInbox(r, "")
			in.write("inbox/a.txt", "x\n")
			in.write("map.yaml", in.expand(`audit: {kafka: -SRV $SRV -TP $FAILED}
inputs: [{file: "inbox/*.txt", format: text, settle: 0s, done: archive, failed: bad}]
outputs: [{kafka: "-SRV $SRV -TP $OUT `+firstID+`", rule: 'FAIL("on purpose")'}]`))
			in.killAt(proxy, step)
			_ = in.spawn("run", in.path("map.yaml")).Wait() // it fails if it has to map the file again
			equal(t, "the files", in.deliveries(), "bad/a.txt bad/a.txt.error")
			equal(t, "the audit records", len(in.values(in.failed)), 1)
			reason, err := os.ReadFile(in.path("bad/a.txt.error"))
			must(t, err)
			contains(t, string(reason), "on purpose")
		})
	}
}
