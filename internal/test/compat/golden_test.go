package compat

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

const (
	root     = "../../.."
	testdata = root + "/testdata"
)

var update = flag.Bool("update", false, "add new features to the golden files; nothing is ever removed")

func TestMain(m *testing.M) { kafkatest.MainInTempHome(m) }

// hold compares the product's features, one on each line, with those promised in a golden file.
func hold(t *testing.T, name string, features []string) {
	t.Helper()
	if len(features) == 0 {
		t.Fatal("no feature was found")
	}
	path := filepath.Join(testdata, "promises", name)
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, feature := range without(promised, features) {
		t.Errorf("%s promises this, but it is gone or has changed:\n%s", name, feature)
	}
	added := without(features, promised)
	if *update {
		all := slices.Sorted(slices.Values(slices.Concat(promised, added)))
		must(t, os.WriteFile(path, []byte(strings.Join(slices.Compact(all), "\n")+"\n"), 0o644))
	} else if len(added) > 0 {
		t.Errorf("these are new; to promise them for good, run go test ./internal/test/compat -update\n%s", strings.Join(added, "\n"))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
