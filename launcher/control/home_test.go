package control_test

import (
	"strings"
	"testing"
)

func TestTheseTestsKeepTokensOutOfTheRealHome(t *testing.T) {
	if file := serve(t, posed{}, "").tokenFile(); !strings.Contains(file, "kafka-adapter-home-") {
		t.Errorf("the token is in %s", file)
	}
}
