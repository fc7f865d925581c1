package acceptance

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
)

// The exit codes that the manual promises.
const (
	exitBadInput   = 8
	exitTargetDown = 9
	exitBadOutput  = 11
	exitSourceDown = 12
	exitUsage      = 56
)

// everything makes a GET read what is there, and end.
const everything = " -QTY S -LSN 0"

// process is a running program, which is killed when the test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr testkit.Buffer
	exited         chan struct{}
}

func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.stdin, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // wait reports the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() && p.stderr.String() != "" {
			t.Logf("%s said:\n%s", cmd.Args[1:], &p.stderr)
		}
	})
	return p
}

// start runs kafka-adapter's get or put against a broker.
func start(t *testing.T, b *kafkatest.Broker, verb, format, commands string) *process {
	t.Helper()
	return launch(t, kafkatest.Command(t, kafkatest.Binary(t), verb, "--format", format, "-SRV "+b.Addr()+" "+commands))
}

// send writes to standard input. An error means that the process has ended, which its exit code shows.
func (p *process) send(input string) *process {
	_, _ = io.WriteString(p.stdin, input)
	return p
}

// wait closes standard input, and returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	p.stdin.Close()
	kafkatest.Await(p.t, "the process to end", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.exited
}

// succeeds waits for exit code 0, and returns standard output.
func (p *process) succeeds() string {
	p.t.Helper()
	if code := p.wait(); code != 0 {
		p.t.Fatalf("%s: exit code %d, want 0", p.cmd.Args[1:], code)
	}
	return p.stdout.String()
}

// interrupt ends a streaming GET as Ctrl-C does, and returns standard output.
func (p *process) interrupt() string {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.t.Skip("Windows cannot send an interrupt")
	}
	must(p.t, p.cmd.Process.Signal(os.Interrupt))
	return p.succeeds()
}

// fails waits for an exit code and one line of error, which must have all the words in any letter case.
func (p *process) fails(code int, words ...string) {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Errorf("exit code %d, want %d", got, code)
	}
	var reports []string
	for line := range strings.Lines(p.stderr.String()) {
		if strings.HasPrefix(line, "kafka-adapter: error: ") {
			reports = append(reports, line)
		}
	}
	if len(reports) != 1 {
		p.t.Fatalf("%d error lines, want one", len(reports))
	}
	p.said(words...)
}

func (p *process) said(words ...string) {
	p.t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(p.stderr.String()), strings.ToLower(word)) {
			p.t.Errorf("standard error lacks %q", word)
		}
	}
}

// await waits for a condition, and fails at once if the process ends without it.
func (p *process) await(what string, condition func() bool) {
	p.t.Helper()
	kafkatest.Eventually(p.t, what, func() bool {
		ended := isClosed(p.exited)
		if condition() {
			return true
		}
		if ended {
			p.t.Fatalf("waiting for %s: the process ended with %v", what, p.cmd.ProcessState)
		}
		return false
	})
}

func (p *process) awaitLines(count int) {
	p.t.Helper()
	p.await("more output", func() bool { return p.stdout.Lines() >= count })
}

func (p *process) awaitHit(fault interface{ Hits() int }) {
	p.t.Helper()
	p.await("the fault", func() bool { return fault.Hits() > 0 })
}

// get returns the messages of a GET that must succeed.
func get(t *testing.T, b *kafkatest.Broker, commands string) []message {
	t.Helper()
	return parseJSON(t, start(t, b, "get", "json", commands).succeeds())
}

// put sends a message for each value, in a PUT that must succeed.
func put(t *testing.T, b *kafkatest.Broker, commands string, values ...string) {
	t.Helper()
	start(t, b, "put", "lines", commands).send(lines(values)).succeeds()
}

func lines(values []string) string { return strings.Join(values, "\n") + "\n" }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
