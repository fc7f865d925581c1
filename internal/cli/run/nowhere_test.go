package run_test

import "testing"

func TestNoInputIsUsedUpForAResultThatGoesNowhere(t *testing.T) {
	const text = `
inputs:  [{name: m, kafka: "%from%", format: text}]
outputs: [{name: invoice, format: text, rule: upper(m.value)}]`
	b := newBench(t)
	b.produce("a")
	b.exits(56, b.run(text), "output 1 (invoice)", "neither kafka nor file")

	b.mustRun(text, "-OF1", b.path("out.txt"))
	b.wantFile("out.txt", "A\n")
	b.wantOffset(1)
}
