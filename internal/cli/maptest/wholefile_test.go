package maptest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/cli/console"
)

func TestATestSeesChecksHeadersAndTrailers(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"m.yaml": `
inputs: [{name: r, file: "in/*.csv", done: done, format: csv, totals: {a: r.value.a}, check: file.totals.a == 3}]
outputs:
  - {name: out, file: o.csv.gz, roll: {every: 1h}, format: csv, rule: r.value, totals: {a: out.a}, header: '"H"', trailer: file.totals.a}
  - {name: each, file: "{by}/{number}", roll: {every: 1h, by: each.a}, format: csv, rule: r.value, header: '"H" + file.by', trailer: file.records}
  - {name: none, file: none.txt, format: text, when: 'false', rule: '1', header: '"H"', trailer: file.records}`,
		"m.test.yaml": `map: m.yaml
tests:
  - name: whole
    inputs: {r: {text: "a\n1\n2\n"}}
    outputs: {out: {text: "H\na\n1\n2\n3\n"}, each: [{value: {a: 1}}, {value: {a: 2}}]}
  - name: each series, and a file without a record
    inputs: {r: {text: "a\n1\n0\n1\n1\n"}}
    outputs: {each: {text: "H1\na\n1\n1\n1\n3\nH0\na\n0\n1\n"}, none: {text: "H\n0\n"}}
  - name: records
    inputs: {r: [{value: {a: 3}}]}
    outputs: {out: [{value: {a: 3}}]}
  - name: a wrong total
    inputs: {r: [{value: {a: 4}}]}
    fails: check is false`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var report strings.Builder
	if err := Run(t.Context(), console.New(nil, &report, &report), []string{dir}, Options{}); err != nil {
		t.Errorf("%v\n%s", err, &report)
	}
}
