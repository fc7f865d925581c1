//go:build unix

package examples_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestEachExampleMapIsValidAndPassesItsTests(t *testing.T) {
	t.Parallel()
	maps, err := filepath.Glob("*/*.map.yaml")
	if err != nil || len(maps) == 0 {
		t.Fatalf("found %v: %v", maps, err)
	}
	for _, path := range maps {
		t.Run(path, func(t *testing.T) {
			if _, err := exec.LookPath("python3"); err != nil && filepath.Dir(path) == "python-program" {
				t.Skip("python3 is not installed")
			}
			for _, args := range [][]string{{"validate", path}, {"test", strings.TrimSuffix(path, ".map.yaml") + ".test.yaml"}} {
				if printed, err := kafkatest.Command(t, kafkatest.Binary(t), args...).CombinedOutput(); err != nil {
					t.Errorf("%v: %v\n%s", args, err, printed)
				}
			}
		})
	}
}
