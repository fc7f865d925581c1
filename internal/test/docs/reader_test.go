//go:build unix

package docs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/ports"
)

// reader follows one page, with a folder and a broker of its own.
type reader struct {
	t       *testing.T
	broker  *kafkatest.Broker
	listen  string            // in place of the control interface's usual address
	servers map[string]string // the address in place of each other one that the page names
	dir     string
	stdin   []byte
	screen  string // a file with what every command has printed
	endless []*process
}

// process is a command that runs until Ctrl-C, as if in a terminal of its own.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error
}

func newReader(t *testing.T) *reader {
	broker, err := devbroker.Start(devbroker.Config{RegistryPort: new(0)})
	must(t, err)
	t.Cleanup(broker.Close)
	listen, err := ports.Free()
	must(t, err)
	return &reader{
		t: t, broker: kafkatest.At(broker.Addr()), listen: listen,
		servers: map[string]string{"localhost:8081": strings.TrimPrefix(broker.RegistryURL(), "http://")},
		dir:     t.TempDir(), screen: filepath.Join(t.TempDir(), "screen"),
	}
}

var (
	usualBroker  = regexp.MustCompile(`(-SRV )localhost(?::9092)?\b|(?:localhost|127\.0\.0\.1):9092`)
	usualControl = regexp.MustCompile(`(?:localhost|127\.0\.0\.1):5015`)
	controlVerb  = regexp.MustCompile(`kafka-adapter (status|pause|resume|reload)\b.*`)
	address      = regexp.MustCompile(`(?i)(?:-SRV |-SERVER |--address |--listen |https?://|brokers[=:] ?|bootstrap\.servers=)["']?([^\s"'/}]+)`)
)

// localize puts the test's addresses in place of the usual ones, and refuses text that names any other.
func (r *reader) localize(text string) string {
	ours := []string{r.broker.Addr(), r.listen, "%brokers%"}
	for usual, actual := range r.servers {
		text = strings.ReplaceAll(text, usual, actual)
		ours = append(ours, actual)
	}
	text = usualBroker.ReplaceAllString(text, "${1}"+r.broker.Addr())
	text = usualControl.ReplaceAllString(text, r.listen)
	text = controlVerb.ReplaceAllStringFunc(text, func(command string) string {
		if strings.Contains(command, "--address") {
			return command
		}
		verb := strings.Fields(command)[1]
		return strings.Replace(command, verb, verb+" --address "+r.listen, 1) // in place of its default
	})
	for _, match := range address.FindAllStringSubmatch(text, -1) {
		if host := match[1]; !slices.Contains(ours, host) {
			r.t.Fatalf("an example names %s; write localhost, or mark the block as not run:\n%s", host, text)
		}
	}
	return text
}

// copyIn copies a file or a folder to a place in the reader's folder.
func (r *reader) copyIn(from, to string) {
	must(r.t, filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "payments.csv" { // left by someone who tried that example
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil {
			r.write(filepath.Join(to, strings.TrimPrefix(path, from)), string(data))
		}
		return err
	}))
}

func (r *reader) write(name, text string) {
	if ext := filepath.Ext(name); ext == ".yaml" || ext == ".properties" {
		text = r.localize(text)
	}
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

var endlessVerb = regexp.MustCompile(`kafka-adapter (watch|launch)\b`)

func isEndless(command string) bool {
	return endlessVerb.MatchString(command) && !strings.Contains(command, "--until-idle")
}

func (r *reader) follow(b block) {
	switch {
	case isEndless(b.script):
		r.followEndless(b)
	case b.output == "":
		r.run(b.script)
	case strings.HasPrefix(b.script, "kafka-adapter status"): // its counts follow a commit by a moment
		kafkatest.Retry(r.t, "the status", func() error { return b.compare(r.output(b.script)) })
	default:
		if err := b.compare(r.output(b.script)); err != nil {
			r.t.Error(err)
		}
	}
}

func (r *reader) followEndless(b block) {
	before := len(r.printed())
	for _, command := range b.commands() {
		if isEndless(command) {
			r.start(command)
		} else {
			r.run(command)
		}
	}
	if b.output != "" {
		kafkatest.Retry(r.t, "the log", func() error { return b.compare(r.printed()[before:]) })
	}
}

func (b block) compare(printed string) error {
	if looksLike(printed, b.output) {
		return nil
	}
	return fmt.Errorf("line %d printed\n%s\nand the page shows\n%s", b.line, printed, b.output)
}

// output runs a script and returns what it prints, apart from what endless commands print meanwhile.
func (r *reader) output(script string) string {
	r.t.Helper()
	cmd := r.shell(script)
	var printed strings.Builder
	both := io.MultiWriter(&printed, cmd.Stdout)
	cmd.Stdout, cmd.Stderr = both, both
	if err := cmd.Run(); err != nil {
		r.t.Fatalf("%s\nended with %v, and the page has printed:\n%s", script, err, r.printed())
	}
	return printed.String()
}

func (r *reader) shell(script string) *exec.Cmd {
	screen, err := os.OpenFile(r.screen, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(r.t, err)
	r.t.Cleanup(func() { screen.Close() })
	cmd := kafkatest.Command(r.t, "sh", "-ec", r.localize(script))
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.dir, bytes.NewReader(r.stdin), screen, screen
	cmd.Env = []string{kafkatest.SearchPath(r.t), "HOME=" + os.Getenv("HOME")}
	return cmd
}

// complaint also finds a failure early in a pipeline, and an example that had nothing to work on.
var complaint = regexp.MustCompile(`kafka-adapter: error|kafka-adapter: warning: .*(no message|empty)|level=ERROR`)

func (r *reader) run(script string) {
	r.t.Helper()
	if err := r.shell(script).Run(); err != nil || complaint.MatchString(r.printed()) {
		r.t.Fatalf("%s\nended with %v, and the page has printed:\n%s", script, err, r.printed())
	}
}

var running = regexp.MustCompile(`msg"?[=:]"?running\b`)

// start returns once the command has a watch running.
func (r *reader) start(command string) {
	before := len(r.printed())
	p := &process{cmd: r.shell("exec env " + strings.TrimSuffix(command, "&")), exited: make(chan struct{})}
	must(r.t, p.cmd.Start())
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	r.endless = append(r.endless, p)
	kafkatest.Eventually(r.t, command+" to run", func() bool {
		select {
		case <-p.exited:
			r.t.Fatalf("%s\nended with %v, and the page has printed:\n%s", command, p.err, r.printed())
		default:
		}
		return running.MatchString(r.printed()[before:])
	})
}

// interrupt gives each endless command its Ctrl-C.
func (r *reader) interrupt() {
	for _, p := range r.endless {
		_ = p.cmd.Process.Signal(os.Interrupt) // if it has ended, p.err says how
		kafkatest.Await(r.t, "the end of "+p.cmd.String(), p.exited)
		if p.err != nil {
			r.t.Errorf("%s\nended with %v, and the page has printed:\n%s", p.cmd, p.err, r.printed())
		}
	}
}

func (r *reader) printed() string {
	text, _ := os.ReadFile(r.screen) // there is none before the first command
	return string(text)
}
