package kafkatest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"kafka-adapter/internal/test/kafkatest/apache"
)

// lifetime bounds a process, which may have to outlast several waits.
const lifetime = 5 * Patience

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("KAFKA_TEST_BINARY"); path != "" {
		return path, nil
	}
	dir, err := os.MkdirTemp("", "kafka-adapter-bin-")
	if err != nil {
		return "", err
	}
	AtExit(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "kafka-adapter")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "kafka-adapter/cmd/kafka-adapter")
	build.Dir = startDir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kafka-adapter: %w\n%s", err, output)
	}
	return path, nil
})

// startDir is inside the module, wherever a test goes later.
var startDir, _ = os.Getwd()

// Binary returns the path of the kafka-adapter program, built once for the package's tests
// unless KAFKA_TEST_BINARY names one. go test cannot see this dependency:
// give it -count=1 after changing the program.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	must(t, err)
	return path
}

// SearchPath returns a PATH=... for scripts, in which kafka-adapter is Binary.
func SearchPath(t testing.TB) string {
	t.Helper()
	dir, name := filepath.Split(Binary(t))
	if strings.TrimSuffix(name, ".exe") != "kafka-adapter" {
		t.Fatalf("KAFKA_TEST_BINARY names a file called %s; scripts need it to be called kafka-adapter", name)
	}
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

// Command returns a command that is killed with the test or with this process, and after ten minutes at the latest.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(within(t, lifetime), program, args...)
	apache.DieWithParent(cmd)
	return cmd
}

// Java returns a command like Command's, for one of Kafka's classes (such as
// org.apache.kafka.tools.AclCommand) or a .java file that uses its client.
// It skips the test unless KAFKA_TEST=real.
func Java(t testing.TB, class string, args ...string) *exec.Cmd {
	t.Helper()
	NeedReal(t)
	cmd, err := apache.Java(within(t, lifetime), nil, class, args...)
	must(t, err)
	return cmd
}

// Kcat runs kcat against the broker and returns what it prints. Without kcat
// the test is skipped on kfake, where only Go is needed, and fails on real Kafka.
func (b *Broker) Kcat(t testing.TB, input []byte, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath("kcat"); err != nil && !IsReal() {
		t.Skip("kcat is not installed")
	}
	cmd := Command(t, "kcat", append([]string{"-b", b.direct}, args...)...)
	cmd.Stdin = bytes.NewReader(input)
	return Output(t, cmd)
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return output
}
