package launcher_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestReloadBringsANewResourceToARule(t *testing.T) {
	r := newRig(t, 1)
	path := filepath.Join(t.TempDir(), "map.yaml")
	must(t, os.WriteFile(path, []byte(r.expand(`
inputs: [{kafka: "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest"}]
outputs: [{kafka: "-SRV $SRV -TP $OUT", rule: 'in1.value + resource("suffix")'}]`)), 0o600))
	load := func(suffix string) launcher.Watch {
		m, err := launcher.LoadMap(path, "", commands.Resources{"suffix": suffix})
		must(t, err)
		return launcher.Watch{Name: "w", Map: m}
	}
	l := start(t, load("-old"))
	r.put(0, "a")
	kafkatest.Eventually(t, "one output", func() bool { return len(r.values(r.out)) == 1 })
	must(t, l.Reload(load("-new")))
	r.put(0, "b")
	kafkatest.Eventually(t, "two outputs", func() bool { return len(r.values(r.out)) == 2 })
	equal(t, "outputs", strings.Join(slices.Sorted(slices.Values(r.values(r.out))), " "), "a-old b-new")
}
