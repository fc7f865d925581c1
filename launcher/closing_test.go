package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

func TestAStoppingWatchPublishesTheRowsWhoseOffsetsItStoresLast(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	dir := t.TempDir()
	path := filepath.Join(dir, "roll.map.yaml")
	const text = `
inputs: [{kafka: "-SRV %s -TP %s -GID %s -AOR earliest -OCRC 5", format: text}]
outputs: [{file: out.txt, roll: {every: 1h}, format: text, rule: in1.value}]`
	must(t, os.WriteFile(path, fmt.Appendf(nil, text, r.Addr(), r.in, r.group), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(t, err)
	l := start(t, launcher.Watch{Name: "roll", Map: m})
	r.put(0, "first")
	r.awaitCommitted(0, 1)

	refusal := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit), Answer: faultproxy.Failing(kerr.OffsetMetadataTooLarge)})
	r.put(0, "second")
	kafkatest.Await(t, "the refused commit", refusal.Hit())
	l.stop()

	equal(t, "the stored offset", r.Committed(t, r.group, r.in)[0], 2)
	files, err := filepath.Glob(filepath.Join(dir, "out*.txt"))
	must(t, err)
	var rows string
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		rows += string(content)
	}
	equal(t, "the published rows", rows, "first\nsecond\n")
}
