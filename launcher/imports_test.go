package launcher

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAChangeInAnImportedFileCallsForAReload(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	load := func() *Map {
		m, err := LoadMap(filepath.Join(dir, "m.yaml"), "", nil)
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	write("m.yaml", "import: tax.yaml\ninputs: [{kafka: -SRV localhost -TP a -GID g}]\noutputs: [{file: out, rule: rate()}]")
	write("tax.yaml", "import: rates.yaml")
	write("rates.yaml", "functions:\n  rate(): 0.19")
	first := load()
	if !first.same(load()) {
		t.Error("nothing has changed, yet the maps differ")
	}
	write("rates.yaml", "functions:\n  rate(): 0.20")
	if first.same(load()) {
		t.Error("the new rate went unnoticed")
	}
}
