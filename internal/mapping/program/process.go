package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/config/secretenv"
	"kafka-adapter/internal/fault"
)

const (
	// stderrGrace is how long a process that the program left behind may keep
	// its standard error open.
	stderrGrace = time.Second
	maxQuoted   = 400
)

// messageVariables are the names by which a program learns of its message.
// They are never inherited, so that an absent one really is absent.
var messageVariables = []string{"KAFKA_TOPIC", "KAFKA_PARTITION", "KAFKA_OFFSET", "KAFKA_TIMESTAMP", "KAFKA_KEY"}

var errTimeout = errors.New("the program's timeout passed")

// process is a running child in a process group of its own.
type process struct {
	stdin  *os.File
	stdout *os.File // nil when standard output goes to the log
	group  *group
	stderr *tail
	// exited is closed once state is set.
	exited chan struct{}
	state  *os.ProcessState
}

// start runs args. Unless wantStdout is set, standard output joins standard error.
func (p *Program) start(args, env []string, wantStdout bool) (*process, error) {
	child := &process{stderr: &tail{log: p.log}, exited: make(chan struct{})}
	cmd := p.command(args, env)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = child.stderr, child.stderr, stderrGrace

	// The pipes are ours, not exec's, which would close them when the child
	// exits, with its output still unread.
	stdin, ourStdin, err := os.Pipe()
	if err != nil {
		return nil, p.cannotStart(err)
	}
	defer closeQuietly(stdin)
	cmd.Stdin, child.stdin = stdin, ourStdin
	if wantStdout {
		ourStdout, stdout, err := os.Pipe()
		if err != nil {
			child.closePipes()
			return nil, p.cannotStart(err)
		}
		defer closeQuietly(stdout)
		cmd.Stdout, child.stdout = stdout, ourStdout
	}
	started := make(chan error)
	go func() {
		// Linux takes the end of the thread that started a child for its parent's death.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		child.group, err = startGroup(cmd, &p.reaper)
		started <- err
		if err == nil {
			_ = cmd.Wait() // the state tells all that matters
			child.state = cmd.ProcessState
			close(child.exited)
		}
	}()
	if err := <-started; err != nil {
		child.closePipes()
		return nil, p.cannotStart(err)
	}
	return child, nil
}

func (p *Program) command(args, env []string) *exec.Cmd {
	name := args[0]
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		if absolute, err := filepath.Abs(filepath.Join(p.spec.Dir, name)); err == nil {
			name = absolute
		}
	}
	cmd := exec.Command(name, args[1:]...) //nolint:gosec,noctx // the map's author chose it; abort ends the whole group
	cmd.Dir = p.spec.Dir
	inherited := slices.DeleteFunc(secretenv.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(messageVariables, name)
	})
	cmd.Env = slices.Concat(inherited, p.spec.Env, env)
	return cmd
}

// abort ends the whole group and wakes whoever is blocked on its pipes, which
// a process that left the group might still hold open.
func (c *process) abort() {
	c.group.kill()
	c.closePipes()
}

func (c *process) closePipes() {
	closeQuietly(c.stdin)
	if c.stdout != nil {
		closeQuietly(c.stdout)
	}
}

// release frees what is left of a process that has exited or was aborted.
func (c *process) release() {
	<-c.exited
	c.closePipes()
	c.group.release()
}

// abortOn aborts the process when ctx ends. The function that it returns
// calls that off, and reports whether it came too late.
func (c *process) abortOn(ctx context.Context) (aborted func() bool) {
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		c.abort()
		close(done)
	})
	return func() bool {
		if stop() {
			return false
		}
		<-done
		return true
	}
}

func (p *Program) name() string { return filepath.Base(p.spec.Args[0]) }

func (p *Program) succeeded(code int) bool {
	return code == 0 || slices.Contains(p.spec.SuccessCodes, code)
}

// kindOf sorts a code that is no success.
func (p *Program) kindOf(code int) fault.Kind {
	switch {
	case !slices.Contains(p.spec.OutageCodes, code):
		return fault.BadOutput
	case code == int(fault.SourceDown):
		return fault.SourceDown
	}
	return fault.TargetDown
}

func (p *Program) cannotStart(err error) error {
	failure := fault.New(fault.TargetDown, "cannot start %s: %w", p.name(), err)
	switch name := p.spec.Args[0]; {
	case errors.Is(err, os.ErrPermission):
		return fault.Hint(failure, "make it executable, or name its interpreter first")
	case len(p.spec.Args) == 1 && strings.Contains(name, " "):
		return fault.Hint(failure, "no shell splits the text: give each argument by itself")
	case errors.Is(err, exec.ErrNotFound):
		return fault.Hint(failure, "it is not on PATH; write ./%s for a program beside the map", name)
	}
	return failure
}

// exitError describes a process that ended by itself.
func (p *Program) exitError(c *process, when string) error {
	if c.state == nil {
		return fault.New(fault.TargetDown, "cannot tell how %s ended", p.name())
	}
	code := c.state.ExitCode()
	how := fmt.Sprintf("exited with code %d", code)
	if code < 0 {
		how = "was ended by " + strings.Replace(c.state.String(), "signal: ", "a signal (", 1) + ")"
	}
	return fault.New(p.kindOf(code), "%s %s%s%s", p.name(), how, when, c.stderr.lastLine())
}

// abortError describes a process that we ended because ctx was over.
func (p *Program) abortError(ctx context.Context, c *process) error {
	if !errors.Is(context.Cause(ctx), errTimeout) {
		return ctx.Err()
	}
	err := fault.New(fault.BadOutput, "%s was stopped after its timeout of %s%s", p.name(), p.spec.Timeout, c.stderr.lastLine())
	if p.spec.Pipeline > 0 {
		return fault.Hint(err, "check that it flushes each reply, or raise timeout")
	}
	return fault.Hint(err, "raise timeout if it needs longer")
}

// tail passes a program's standard error on, and keeps its end for errors.
type tail struct {
	log io.Writer
	mu  sync.Mutex
	end []byte
}

func (t *tail) Write(data []byte) (int, error) {
	_, _ = t.log.Write(data) // a broken log must not fail the program
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, data[max(0, len(data)-maxQuoted):]...)
	t.end = slices.Delete(t.end, 0, max(0, len(t.end)-maxQuoted))
	return len(data), nil
}

func (t *tail) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = t.end[:0]
}

// lastLine returns `: "line"`, or "" if the program said nothing.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.end)
	return quoted(text[bytes.LastIndexByte(text, '\n')+1:])
}

func quoted(text []byte) string {
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return ""
	}
	return fmt.Sprintf(": %q", text[:min(len(text), maxQuoted)])
}

func closeQuietly(f *os.File) { _ = f.Close() }
