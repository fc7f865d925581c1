// Package member keeps one of the product's processes running, as a service
// manager would, behind a fault proxy of its own.
package member

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

const (
	restartPause = 300 * time.Millisecond
	// lifeMark begins the line that parts one life's output from the next.
	lifeMark = "=== "
)

// Member is a place for one process after another. It is safe for concurrent use.
type Member struct {
	Name  string
	Dir   string // where it runs, and where Name.log gathers its output
	Proxy *faultproxy.Proxy
	// Command returns the process for a life, counted from 1.
	Command func(life int) (*exec.Cmd, error)

	mu      sync.Mutex
	current *life // nil while it is meant to be down
	lives   int
	exits   []Exit
	running sync.WaitGroup
}

// Exit is an end that nobody asked for.
type Exit struct {
	Code   int
	Reason string
}

type life struct {
	cmd       *exec.Cmd
	exited    chan struct{}
	dismissed chan struct{}
}

// Start runs the process, and runs it again whenever it ends by itself.
func (m *Member) Start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil {
		m.start()
	}
}

func (m *Member) start() {
	m.lives++
	cmd, err := m.spawn()
	m.current = nil
	if err != nil {
		m.exits = append(m.exits, Exit{Code: -1, Reason: fmt.Sprintf("%s cannot start: %v", m.Name, err)})
		return
	}
	l := &life{cmd: cmd, exited: make(chan struct{}), dismissed: make(chan struct{})}
	m.current = l
	m.running.Go(func() { m.watch(l) })
}

func (m *Member) spawn() (*exec.Cmd, error) {
	cmd, err := m.Command(m.lives)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(m.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	fmt.Fprintf(log, lifeMark+"%s life %d\n", time.Now().Format(time.StampMilli), m.lives)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.Dir, log, log
	apache.DieWithParent(cmd)
	return cmd, cmd.Start()
}

func (m *Member) logPath() string { return filepath.Join(m.Dir, m.Name+".log") }

// Log returns the output of all lives so far.
func (m *Member) Log() []byte {
	text, _ := os.ReadFile(m.logPath()) // there is none before the first life
	return text
}

// LogOfLife returns the output of the latest life.
func (m *Member) LogOfLife() []byte {
	text := m.Log()
	_, text, _ = bytes.Cut(text[max(0, bytes.LastIndex(text, []byte(lifeMark))):], []byte("\n"))
	return text
}

func (m *Member) watch(l *life) {
	_ = l.cmd.Wait() // ProcessState says how it ended
	close(l.exited)
	m.ifCurrent(l, func() {
		state := l.cmd.ProcessState
		m.exits = append(m.exits, Exit{Code: state.ExitCode(), Reason: fmt.Sprintf("%s, life %d: %v", m.Name, m.lives, state)})
	})
	select {
	case <-l.dismissed:
	case <-time.After(restartPause):
		m.ifCurrent(l, m.start)
	}
}

func (m *Member) ifCurrent(l *life, act func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == l {
		act()
	}
}

// dismiss returns the current life, if there is one, and sees that none follows it.
func (m *Member) dismiss() *life {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.current
	m.current = nil
	if l != nil {
		close(l.dismissed)
	}
	return l
}

// Kill ends the process with SIGKILL. It stays down until Start.
func (m *Member) Kill() {
	if l := m.dismiss(); l != nil {
		l.kill()
	}
}

func (l *life) kill() {
	_ = l.cmd.Process.Kill() // fails only if it has just ended
	<-l.exited
}

// Stop ends the process with SIGTERM and returns its exit code. If ctx ends
// first, it kills the process and fails.
func (m *Member) Stop(ctx context.Context) (code int, err error) {
	l := m.dismiss()
	if l == nil {
		return 0, nil
	}
	_ = l.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has just ended
	select {
	case <-l.exited:
		return l.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
	}
	_ = l.cmd.Process.Signal(syscall.SIGQUIT) // leaves its goroutines' stacks in the log
	select {
	case <-l.exited:
	case <-time.After(time.Second):
		l.kill()
	}
	return -1, errors.New(m.Name + " did not end on SIGTERM")
}

// Pause freezes the process, as a long garbage collection or a suspended machine would.
func (m *Member) Pause() { m.signal(freeze) }

// Resume ends a Pause.
func (m *Member) Resume() { m.signal(thaw) }

// Hangup sends SIGHUP.
func (m *Member) Hangup() { m.signal(syscall.SIGHUP) }

func (m *Member) signal(s os.Signal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil {
		_ = m.current.cmd.Process.Signal(s) // fails only if it has just ended
	}
}

// Exits returns the times that the process has ended by itself.
func (m *Member) Exits() []Exit {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.exits)
}

// Close kills the process and stops its proxy.
func (m *Member) Close() {
	m.Kill()
	m.running.Wait()
	m.Proxy.Close()
}
