package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAReloadTakesUpAChangedSchemaFile(t *testing.T) {
	r, dir := newRig(t, 1), t.TempDir()
	save := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	load := func() launcher.Watch {
		m, err := launcher.LoadMap(filepath.Join(dir, "map.yaml"), "", nil)
		must(t, err)
		return launcher.Watch{Name: "w", Map: m}
	}
	save("map.yaml", r.expand(`{inputs: [{name: order, format: json, kafka: "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest"}],
 outputs: [{kafka: "-SRV $SRV -TP $OUT -VHM avro -VSCHEMA order.avsc", rule: order.value}]}`))
	save("order.avsc", `{"type":"record","name":"Order","fields":[{"name":"state","type":"State"}]}`)
	save("state.avsc", `{"type":"enum","name":"State","symbols":["OPEN"]}`)
	l := start(t, load())
	r.put(0, `{"state":"OPEN"}`)
	l.awaitMessages(1)

	must(t, l.Reload(load()))
	equal(t, "starts", strings.Count(l.log.String(), "msg=starting"), 1)
	save("state.avsc", `{"type":"enum","name":"State"`)
	contains(t, fmt.Sprint(l.Reload(load())), "cannot use the schema")

	save("state.avsc", `{"type":"enum","name":"State","symbols":["OPEN","PAID"]}`)
	must(t, l.Reload(load()))
	r.put(0, `{"state":"PAID"}`)
	kafkatest.Eventually(t, "the second message", func() bool { return len(r.ReadAll(t, r.out)) == 2 })
	equal(t, "the datums", strings.Join(kafkatest.Values(r.ReadAll(t, r.out)), ""), "\x00\x02")
}
