//go:build unix

package program_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kafka-adapter/internal/config/secretenv"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) {
	if os.Getenv("TEST_WORKER") != "" {
		serveRequests()
		return
	}
	if script := os.Getenv("TEST_PARENT_OF"); script != "" {
		_, _ = run(context.Background(), program.New(shell(script), io.Discard), "")
		return
	}
	testkit.Main(m)
}

type burst struct {
	inputs  []string
	outputs map[int]string
	reading func()
}

func (b *burst) Input(card int, w io.Writer) error {
	_, err := io.WriteString(w, b.inputs[card-1])
	return err
}

func (b *burst) Output(card int, r io.Reader) error {
	if b.reading != nil {
		b.reading()
	}
	data, err := io.ReadAll(r)
	b.outputs[card] = string(data)
	return err
}

func (b *burst) Env() []string { return []string{"KAFKA_TOPIC=orders"} }

func run(ctx context.Context, p *program.Program, inputs ...string) (map[int]string, error) {
	b := &burst{inputs: inputs, outputs: map[int]string{}}
	return b.outputs, p.Run(ctx, b)
}

func shell(script string, args ...string) program.Spec {
	return program.Spec{
		Args:         append([]string{"sh", "-c", script, "sh"}, args...),
		SuccessCodes: []int{28},
		OutageCodes:  program.DefaultOutageCodes(),
	}
}

func persistent(t *testing.T, timeout time.Duration) *program.Program {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := program.New(program.Spec{
		Args: []string{self}, Env: []string{"TEST_WORKER=1"}, Pipeline: 1, Timeout: timeout, OutageCodes: []int{75},
	}, io.Discard)
	t.Cleanup(p.Close)
	return p
}

func TestStandardStreamsCarryMoreThanAPipeHolds(t *testing.T) {
	large := strings.Repeat("0123456789\x00\xff", 300_000)
	for name, p := range map[string]*program.Program{"once": program.New(shell("cat"), io.Discard), "persistent": persistent(t, 0)} {
		if got, err := run(t.Context(), p, large); err != nil || got[1] != large {
			t.Errorf("%s: got %d of %d bytes, %v", name, len(got[1]), len(large), err)
		}
	}
	if got, err := run(t.Context(), program.New(shell("printf unread; exit 28"), io.Discard), large); err != nil || got[1] != "unread" {
		t.Errorf("a program that ignores its input gave %v, %v", got, err)
	}
}

func TestFailuresAreSortedByWhoseFaultTheyAre(t *testing.T) {
	for _, c := range []struct {
		spec program.Spec
		kind fault.Kind
		text string
	}{
		{shell("echo first >&2; echo bad segment >&2; exit 1"), fault.BadOutput, `sh exited with code 1: "bad segment"`},
		{shell("kill -9 $$"), fault.BadOutput, "sh was ended by a signal (killed)"},
		{shell("exit 75"), fault.TargetDown, "code 75"},
		{shell("exit 12"), fault.SourceDown, "code 12"},
		{program.Spec{Args: []string{"no-such-program"}}, fault.TargetDown, "it is not on PATH"},
		{program.Spec{Args: []string{"sleep", "3600"}, Timeout: time.Millisecond}, fault.BadOutput, "timeout of 1ms"},
	} {
		_, err := run(t.Context(), program.New(c.spec, io.Discard), "x")
		if fault.KindOf(err) != c.kind || !strings.Contains(fault.Describe(err), c.text) {
			t.Errorf("%q gave kind %d, %v; want %d, %q", c.spec.Args, fault.KindOf(err), err, c.kind, c.text)
		}
	}
}

func TestPrivateFilesAreAlwaysRemoved(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const script = `echo noise; ls -ld "$(dirname "$1")" | cut -c1-10 >"${4#-o=}"; cat "$1" "$2" - >"$3"; test "$(cat "$1")" = a`
	var log bytes.Buffer
	p := program.New(shell(script, "{in1}", "{IN2}", "{out1}", "-o={out2}", "{out3}"), &log)
	got, err := run(t.Context(), p, "a", "b")
	if err != nil || len(got) != 2 || got[1] != "ab" || got[2] != "drwx------\n" || log.String() != "noise\n" {
		t.Errorf("got %v, log %q, %v", got, &log, err)
	}
	if got, err := run(t.Context(), p, "z", "b"); err == nil || len(got) != 0 {
		t.Errorf("a failed run gave %v, %v", got, err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// The grandchild holds a FIFO open, so the FIFO's end shows that it is gone.
func TestFailureAndCancellationEndTheWholeGroup(t *testing.T) {
	for name, ending := range map[string]string{"fails": "exit 1", "is cancelled": "wait"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error, 1)
			go func() {
				_, err := run(ctx, program.New(shell(`exec 3>"$1"; sleep 3600 & echo >&3; `+ending, path), io.Discard), "")
				result <- err
			}()
			fifo, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer fifo.Close()
			if _, err := fifo.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if ending == "wait" {
				cancel()
			}
			if _, err := io.ReadAll(fifo); err != nil {
				t.Fatal(err)
			}
			if err := <-result; err == nil || errors.Is(err, context.Canceled) != (ending == "wait") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEnvironmentHoldsNoSecretAndNoStaleMessage(t *testing.T) {
	t.Setenv("STORE_PASSWORD", "hunter2")
	t.Setenv("KAFKA_KEY", "stale")
	t.Setenv("REGION", "north")
	secretenv.Lookup("STORE_PASSWORD")
	got, err := run(t.Context(), program.New(shell(`printf %s "${STORE_PASSWORD-unset} ${KAFKA_KEY-unset} $REGION $KAFKA_TOPIC"`), io.Discard), "")
	if want := "unset unset north orders"; err != nil || got[1] != want {
		t.Errorf("got %q, %v; want %q", got[1], err, want)
	}
}

func TestPersistentWorkerIsKeptUntilItMisbehaves(t *testing.T) {
	p := persistent(t, 0)
	for _, c := range []struct {
		request string
		kind    fault.Kind
		text    string
		kept    bool
	}{
		{"hello", fault.Unsorted, "<nil>", true},
		{"status 4", fault.BadOutput, `status 4: "no such customer"`, true},
		{"status 75", fault.TargetDown, "status 75", true},
		{"last", fault.Unsorted, "<nil>", false},
		{"crash", fault.BadOutput, "exited with code 3 before it replied", false},
		{"chatter", fault.BadOutput, `starts with "debu"`, false},
		{"overrun", fault.BadOutput, "more than the 7 bytes", false},
	} {
		before, _ := run(t.Context(), p, "pid")
		_, err := run(t.Context(), p, c.request)
		if fault.KindOf(err) != c.kind || !strings.Contains(fmt.Sprint(err), c.text) {
			t.Errorf("%s gave kind %d, %v", c.request, fault.KindOf(err), err)
		}
		if after, err := run(t.Context(), p, "pid"); err != nil || (before[1] == after[1]) != c.kept {
			t.Errorf("%s: process %s, then %s, %v", c.request, before[1], after[1], err)
		}
	}
	if _, err := run(t.Context(), persistent(t, 50*time.Millisecond), "hang"); !fault.IsData(err) || !strings.Contains(err.Error(), "timeout") {
		t.Errorf("a hung worker gave %v", err)
	}
}

func TestConcurrentBurstsGetAWorkerEachAndCloseEndsThem(t *testing.T) {
	p := persistent(t, 0)
	var together, done sync.WaitGroup
	bursts := make([]burst, 3)
	together.Add(len(bursts))
	for i := range bursts {
		bursts[i] = burst{inputs: []string{"pid"}, outputs: map[int]string{}, reading: func() { together.Done(); together.Wait() }}
		done.Go(func() {
			if err := p.Run(t.Context(), &bursts[i]); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	p.Close()
	seen := map[int]bool{}
	for _, b := range bursts {
		pid, err := strconv.Atoi(b.outputs[1])
		if err != nil || seen[pid] || syscall.Kill(pid, 0) == nil {
			t.Errorf("process %q was shared or still runs", b.outputs[1])
		}
		seen[pid] = true
	}
}
