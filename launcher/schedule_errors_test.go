package launcher_test

import "testing"

func TestWhatAScheduleSetsAsideIsListedAndReplayed(t *testing.T) {
	r := newRig(t, 1)
	w := desk{t, t.TempDir()}.watch(r.expand(`
inputs: [{name: orders, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: json, fetch: integral}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, format: json, rule: 'sum(orders, .value)'}]`))
	r.put(0, "{", "1")
	l := start(t, w)
	l.runNow()
	aside, err := l.LatestSetAside(t.Context(), "w", r.failed)
	if len(aside) != 1 || aside[0].Origin != r.in+":0-0" {
		t.Fatalf("the watch lists %v as set aside: %v", aside, err)
	}
	must(t, l.Replay(t.Context(), "w", aside[0].Place, false))
	l.stop()
	equal(t, "the input", r.values(r.in), words("{ 1 {"))
}
