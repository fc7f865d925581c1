package maptest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/cli/console"
)

func TestATestStartsFromItsState(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"m.yaml": `state: billing
inputs: [{name: o, kafka: -SRV localhost -TP orders -GID g, format: json, unique: {by: o.value.id, for: 30d}}]
outputs: [{name: out, kafka: -SRV localhost -TP out -TID t, format: json, rule: '[next("n"), o.value.id, recall("acme")]'}]`,
		"m.test.yaml": `map: m.yaml
tests:
  - name: given
    state: {counters: {n: 41}, remembered: {acme: {spent: 10.50}}, seen: [1, A]}
    inputs: {o: [{value: {id: 1}}, {value: {id: 2}}, {value: {id: A}}]}
    outputs: {out: [{value: [42, 2, {spent: 10.50}]}]}
  - name: each test starts afresh
    inputs: {o: [{value: {id: 2}}]}
    outputs: {out: [{value: [1, 2, null]}]}`,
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
