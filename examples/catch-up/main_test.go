package main

import (
	"strings"
	"testing"

	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheExampleSwitchesAndCatchesUp(t *testing.T) {
	var out strings.Builder
	if err := run(&out); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "active metrics-b") || !strings.HasSuffix(out.String(), "caught up\n") {
		t.Errorf("it printed:\n%s", &out)
	}
}
