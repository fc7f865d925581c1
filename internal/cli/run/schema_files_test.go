package run_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kafka-adapter/internal/mapping"
)

func TestAChangedSchemaOfACardCallsForAReload(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{
		"m.yaml": `
inputs:  [{name: a, file: a.jsonl, format: json, schema: in.json}]
outputs: [{file: b.jsonl, format: json, schema: out.json, rule: a.value}]`,
		"in.json":   `{"$ref": "part.json"}`,
		"part.json": `{"type": "object"}`,
		"out.json":  `{}`,
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, err := mapping.Load(filepath.Join(dir, "m.yaml"), mapping.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for name := range files {
		if !slices.Contains(m.Files(), filepath.Join(dir, name)) {
			t.Errorf("%s is not among %v", name, m.Files())
		}
	}
}
