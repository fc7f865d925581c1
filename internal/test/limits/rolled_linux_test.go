package limits

import (
	"strings"
	"testing"
)

func TestAFullDiskShowsNoRolledFileAndLosesNothing(t *testing.T) {
	d := newDesk(t)
	_, lines := d.fill(few)
	d.write("map.yaml", input+"outputs: [{file: box/out, format: text, rule: in1.value, roll: {records: 4}}]")
	d.refuses(fullDisk+"kafka-adapter run map.yaml", refusal{codeTarget, "file too large", little})
	d.committedNothing()
	d.succeeds("ls -A box > output")
	d.outputIs(".out.roll.lock\n.out.roll.note\n")

	d.succeeds("kafka-adapter run map.yaml && (wc -l box/* | awk '{print $1}' && cat box/*) > output")
	d.outputIs(strings.Join([]string{"4", "4", "2", "10", lines}, "\n"))
}
