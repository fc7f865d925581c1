package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

func TestTheCheckerOfOutputFilesCanFail(t *testing.T) {
	id := message.First(0)
	input := []check.Record{{ID: id}}
	line := fmt.Sprintf("%s\n", id.Value())
	element := fmt.Sprintf("<order>%s</order>\n", id.Value())
	whole := rolledStart + element + rolledEnd
	for name, c := range map[string]struct {
		files map[string]string
		want  []check.Kind
	}{
		"right":       {map[string]string{"1.xml": whole, "all.log": line}, nil},
		"no end tag":  {map[string]string{"1.xml": rolledStart + element, "all.log": line}, []check.Kind{check.Incomplete}},
		"left hidden": {map[string]string{".1.part": whole, "all.log": line}, []check.Kind{check.Incomplete, check.Lost}},
		"twice":       {map[string]string{"1.xml": whole, "2.xml": whole, "all.log": line}, []check.Kind{check.Duplicated}},
		"torn":        {map[string]string{"1.xml": whole, "all.log": line[:20] + "\n" + line}, []check.Kind{check.Garbled}},
	} {
		r, w := &run{dir: t.TempDir(), input: check.NewSharedTopic(input, input)}, &workload{kind: kind{gives: []string{"outbox/[^.]*.xml"}}, findings: check.Findings{}}
		outbox := filepath.Join(r.dir, "outbox")
		if err := os.Mkdir(outbox, 0o700); err != nil {
			t.Fatal(err)
		}
		for file, text := range c.files {
			if err := os.WriteFile(filepath.Join(outbox, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		w.collector = r.startCollector(w)
		if err := r.verifyRoll(w, nil); err != nil || !slices.Equal(slices.Sorted(maps.Keys(w.findings)), c.want) {
			t.Errorf("%s: found %v, want %v (%v)", name, w.findings, c.want, err)
		}
	}
}
