//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestRowsAppearThoughTheirPathChangesAfterAKill(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{
		"topic":  "kafka: -SRV $SRV -TP $IN -GID $GROUP -AP group.instance.id=one", // so that nobody waits for the dead member
		"folder": "file: inbox/*.txt, done: archive, settle: 0s",
	} {
		t.Run(name, func(t *testing.T) {
			in := newInbox(newRig(t, 1), usualCard)
			launch := func(path string) *process {
				in.write("map.yaml", in.expand(fmt.Sprintf(`
inputs: [{%s, format: text}]
outputs:
  - {file: %s, format: text, roll: {records: 100}, rule: in1.value, trailer: '"of " + string(file.records)'}
  - {file: outbox/copy.log, format: text, roll: {records: 100}, rule: in1.value}`, input, path)))
				return in.spawn("launch", in.path("launcher.yaml"))
			}
			in.put(0, "a")
			in.write("inbox/a.txt", "a\n")
			p := launch("outbox/old.log")
			kafkatest.Eventually(t, "the commit", func() bool {
				return len(in.glob("archive/a.txt")) > 0 || in.Committed(t, in.group, in.in)[0] == 1
			})
			must(t, p.Process.Kill())
			_ = p.Wait()

			launch("outbox/new.log")
			kafkatest.Eventually(t, "the former path's file", func() bool { return len(in.glob("outbox/old-*.log")) == 1 })
			text, err := os.ReadFile(in.path("outbox/" + in.glob("outbox/old-*.log")[0]))
			must(t, err)
			equal(t, "the file", string(text), "a\nof 1\n")
		})
	}
}
