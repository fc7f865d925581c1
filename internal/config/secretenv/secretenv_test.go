package secretenv_test

import (
	"slices"
	"testing"

	"kafka-adapter/internal/config/secretenv"
)

func TestOnlySecretsThatWereReadAreWithheld(t *testing.T) {
	t.Setenv("STORE_PASSWORD", "hunter2")
	t.Setenv("REGION", "north")
	t.Setenv("HOME", "/home/billing")
	if got, _ := secretenv.Lookup("STORE_PASSWORD"); got != "hunter2" {
		t.Errorf("read %q", got)
	}
	secretenv.Lookup("HOME")
	for variable, want := range map[string]bool{"STORE_PASSWORD=hunter2": false, "REGION=north": true, "HOME=/home/billing": true} {
		if got := slices.Contains(secretenv.Environ(), variable); got != want {
			t.Errorf("%s inherited: %t, want %t", variable, got, want)
		}
	}
}
