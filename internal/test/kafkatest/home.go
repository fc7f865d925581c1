package kafkatest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// MainInTempHome is Main for tests whose launchers make a token. A launcher stores
// that in the user's cache folder, so these tests get a temporary one.
func MainInTempHome(m *testing.M) {
	home, err := os.MkdirTemp("", "kafka-adapter-home-")
	if err == nil {
		err = moveHome(home)
	}
	code := 2
	if err == nil {
		code = Suite{M: m}.Run()
	} else {
		fmt.Fprintln(os.Stderr, "cannot set up a temporary home folder:", err)
	}
	_ = os.RemoveAll(home)
	os.Exit(code)
}

// moveHome leaves Go's own folders where they are, so that Binary need not download and compile everything again.
func moveHome(home string) error {
	printed, err := exec.Command("go", "env", "-json", "GOCACHE", "GOENV", "GOMODCACHE", "GOPATH").Output()
	if err != nil {
		return err
	}
	variables := map[string]string{"HOME": home, "XDG_CACHE_HOME": home, "LocalAppData": home}
	if err := json.Unmarshal(printed, &variables); err != nil {
		return err
	}
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
