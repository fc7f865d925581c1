package security_test

import (
	"strings"
	"testing"

	"kafka-adapter/security"
)

func TestSCRAMRefusesIterationsThatWouldNeverEnd(t *testing.T) {
	mechanism := load(t, security.Settings{
		Protocol: security.SASLPlaintext, Mechanism: "SCRAM-SHA-256", Username: "u", Password: "p",
	}).SASL()
	for iterations, refused := range map[string]bool{"16384": false, "1000001": true, "+2147483647": true} {
		state, first, err := mechanism.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, nonce, _ := strings.Cut(string(first), ",r=")
		_, _, err = state.Next(t.Context(), []byte("r="+nonce+"x,s=c2FsdA==,i="+iterations))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "iterations") {
			t.Errorf("%s iterations: got %v", iterations, err)
		}
	}
}
