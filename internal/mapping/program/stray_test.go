//go:build unix

package program_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kafka-adapter/internal/mapping/program"
)

func newFIFO(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALateReplyIsNotTakenForTheNext(t *testing.T) {
	// It echoes requests of one byte. After "a" it waits for the test, and replies once more.
	const script = `while dd bs=1 count=9 of="$1.request" 2>/dev/null; [ -s "$1.request" ]; do
		request=$(tail -c 1 "$1.request")
		reply() { dd bs=1 count=4 if="$1.request" 2>/dev/null; printf '\0\0\0\0\0\0\0\1%s' "$2"; }
		reply "$1" "$request"
		if [ "$request" = a ]; then reply "$1" ! 3>"$1"; fi
	done`
	path := newFIFO(t)
	var warnings []string
	spec := shell(script, path)
	spec.Pipeline, spec.Warn = 1, func(text string) { warnings = append(warnings, text) }
	p := program.New(spec, io.Discard)
	defer p.Close()
	for _, request := range []string{"a", "b", "c"} {
		if got, err := run(t.Context(), p, request); err != nil || got[1] != request {
			t.Fatalf("%s got the reply %q, %v", request, got[1], err)
		}
		if request == "a" {
			if _, err := os.ReadFile(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "not the number of an open request") {
		t.Errorf("warnings: %q", warnings)
	}
}

// The program and its child hold a FIFO open, so the FIFO's end shows that both are gone.
func TestAProgramAndItsChildrenEndWithAKilledParent(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	path := newFIFO(t)
	parent := exec.CommandContext(t.Context(), self)
	parent.Env = append(os.Environ(), "FIFO="+path, `TEST_PARENT_OF=cat; exec 3>"$FIFO"; sleep 90 & echo >&3; wait`)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	fifo, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer fifo.Close()
	if _, err := fifo.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	_ = fifo.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(fifo); err != nil {
		t.Errorf("the program lives on: %v", err)
	}
}
