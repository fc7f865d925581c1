package fileschema

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
)

var update = flag.Bool("update", false, "rewrite docs/schemas")

const root = "../../../"

var kinds = []struct {
	name    string
	schema  func() *schema
	samples string
	wrong   []string
}{
	{"map", mapSchema, "examples/*/*.map.yaml", []string{"{ouputs: []}", "{inputs: [{format: jsn}]}", "{inputs: [{rule: x}]}"}},
	{"launcher", launcherSchema, "internal/cli/demo/files/launcher.yaml", []string{"{watches: [{name: w}]}", "{watches: [{name: w, map: m, retry: {tries: 1}}]}"}},
	{"test", testSchema, "examples/*/*.test.yaml", []string{"{map: m}", "{map: m, tests: [{name: t, outputs: {a: [{vaule: 1}]}}]}"}},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemasAreCurrent(t *testing.T) {
	for _, kind := range kinds {
		want, err := json.MarshalIndent(kind.schema(), "", "  ")
		must(t, err)
		want = append(want, '\n')
		path := root + "docs/schemas/" + kind.name + ".json"
		if *update {
			must(t, os.WriteFile(path, want, 0o644))
		}
		got, err := os.ReadFile(path)
		must(t, err)
		if diff := cmp.Diff(string(got), string(want)); diff != "" {
			t.Errorf("%s is out of date: run go test ./internal/test/fileschema -update\n%s", path, diff)
		}
	}
}

func TestSchemasTakeTheExamplesAndRefuseMistakes(t *testing.T) {
	for _, kind := range kinds {
		resolved, err := kind.schema().Resolve(nil)
		must(t, err)
		validate := func(text []byte) error {
			var document any
			must(t, yaml.Unmarshal(text, &document))
			return resolved.Validate(document)
		}
		paths, err := filepath.Glob(root + kind.samples)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no %s: %v", kind.samples, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		for _, text := range kind.wrong {
			if validate([]byte(text)) == nil {
				t.Errorf("the %s schema takes %s", kind.name, text)
			}
		}
	}
}
