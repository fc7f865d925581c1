// Package testkit holds what tests share, whether or not they use a broker.
package testkit

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"
)

// T is what *testing.T and *rapid.T share.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Main is Run for a TestMain that has nothing else to do.
func Main(m *testing.M) { os.Exit(Run(m, func() {})) }

// Run runs a package's tests and then cleanup, and returns the exit code. It
// seeds the property tests (-rapid.seed=0 explores), and fails if a goroutine is left.
func Run(m *testing.M, cleanup func()) int {
	// These are only defaults, since the command line is parsed later. A package without rapid lacks both.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")

	code := m.Run()
	cleanup()
	if code != 0 || fuzzing() {
		return code
	}
	if err := findLeaks(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// fuzzing reports whether the fuzzer runs, which leaves a goroutine of its own waiting for signals.
func fuzzing() bool { return flag.Lookup("test.fuzz").Value.String() != "" }

// findLeaks allows goroutines longer to end than goleak does, for a busy machine's sake.
func findLeaks() (err error) {
	for range 10 {
		if err = goleak.Find(); err == nil {
			break
		}
	}
	return err
}
