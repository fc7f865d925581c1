package security

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

const (
	targetDown = 9
	sourceDown = 12
	badUsage   = 56
	wrong      = secured.Planted + "wrong"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is a run of the program. Whatever it prints is searched for secrets.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr strings.Builder
}

func start(t *testing.T, input string, args ...string) *process {
	t.Helper()
	p := &process{cmd: kafkatest.Command(t, kafkatest.Binary(t), args...)}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(input), &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "KAFKA_PASSWORD="+secured.Password)
	must(t, p.cmd.Start())
	t.Cleanup(func() {
		if p.cmd.ProcessState == nil {
			_ = p.cmd.Process.Kill() // fails only if it has ended
			_ = p.cmd.Wait()
			t.Logf("%s was still running, and printed:\n%s", args[0], &p.stderr)
		}
	})
	return p
}

// wait checks the exit code, and that the output holds every part.
func (p *process) wait(t *testing.T, code int, parts ...string) *process {
	t.Helper()
	if err := p.cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	output := p.stdout.String() + p.stderr.String()
	wantNoSecret(t, p.cmd.Args[1], output)
	missing := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(output, part) })
	if got := p.cmd.ProcessState.ExitCode(); got != code || missing {
		t.Errorf("%s: got exit code %d and\n%s\nwant %d and %q", p.cmd.Args[1], got, output, code, parts)
	}
	return p
}

func (p *process) stop(t *testing.T) {
	t.Helper()
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.wait(t, 0)
}

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range []string{secured.Planted, secured.TokenHeader, "PRIVATE KEY--"} {
		if strings.Contains(text, secret) {
			t.Errorf("%s shows a secret, %s:\n%s", where, secret, text)
		}
	}
}

func put(t *testing.T, commands, lines string) *process {
	t.Helper()
	return start(t, lines, "put", "--format", "lines", commands)
}

func get(t *testing.T, commands string) *process {
	t.Helper()
	return start(t, "", "get", "--format", "lines", commands+" -QTY S -LSN 0")
}

func check(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, "", append([]string{"check"}, args...)...)
}

// copyTopic starts a watch that passes one topic on to another.
func copyTopic(t *testing.T, connection, from, to, group string, options ...string) *process {
	t.Helper()
	return start(t, "", slices.Concat([]string{"watch"}, options, []string{
		"--put", connection + " -TP " + to, fmt.Sprintf("%s -TP %s -GID %s -AOR earliest", connection, from, group),
	})...)
}

func wantValues(t *testing.T, judge *kafkatest.Broker, topic string, want ...string) {
	t.Helper()
	if got := kafkatest.Values(judge.ReadAll(t, topic)); !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", topic, got, want)
	}
}

// wantPutGetWatch takes messages through each verb on a connection.
func wantPutGetWatch(t *testing.T, judge *kafkatest.Broker, connection string) {
	t.Helper()
	topic, copied := judge.Topic(t, 1), judge.Topic(t, 1)
	check(t, connection+" -TP "+topic).wait(t, 0, "may read and write")
	put(t, connection+" -TP "+topic+" -TV stderr", "one\ntwo\n").wait(t, 0, "connected") // so that each login's trace is searched
	wantValues(t, judge, topic, "one", "two")
	get(t, connection+" -TP "+topic+" -GID "+judge.Name(t)).wait(t, 0, "one\ntwo\n")
	copyTopic(t, connection, topic, copied, judge.Name(t), "--until-idle", "100ms").wait(t, 0)
	wantValues(t, judge, copied, "one", "two")
}

// wantExplained checks that every verb fails with the same explanation, and that check names the step.
func wantExplained(t *testing.T, connection, step string, parts ...string) {
	t.Helper()
	commands := connection + " -TP orders"
	putting, getting := put(t, commands, "one\n"), get(t, commands)
	check(t, commands).wait(t, sourceDown, append(parts, fmt.Sprintf("failed at the step %q", step))...)
	putting.wait(t, targetDown, parts...)
	getting.wait(t, sourceDown, parts...)
}

// properties returns the command that reads these lines from a file.
func properties(t *testing.T, lines ...string) string {
	t.Helper()
	return " -APF '" + secured.File(t, "client.properties", strings.Join(lines, "\n")) + "'"
}

// jaasFile returns the command that reads a login module from a file.
func jaasFile(t *testing.T, module, options string, args ...any) string {
	t.Helper()
	text := fmt.Sprintf("// for the tests\nKafkaClient {\n  %s required\n  %s;\n};\n", module, fmt.Sprintf(options, args...))
	return " -LCFL '" + secured.File(t, "jaas.conf", text) + "'"
}

func passwordLogin(t *testing.T, mechanism, password string) string {
	t.Helper()
	module := secured.SCRAMModule
	if mechanism == "PLAIN" {
		module = secured.PlainModule
	}
	return " -SM " + mechanism + jaasFile(t, module, "username=%q password=%q", secured.User, password)
}
