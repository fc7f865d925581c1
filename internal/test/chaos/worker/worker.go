// Package worker holds the chaos run's programs on the public adapter API.
// Each runs as a process of its own, so that it can be killed.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/chaos/message"
)

const jobVariable = "KAFKA_CHAOS_JOB"

// Job says what a worker does. With Get it copies a topic, and without it makes messages.
type Job struct {
	Get, Put string // command strings
	// CommitEarly is a copier's mistake, made on purpose: it commits its GET before it writes.
	CommitEarly bool

	Writer  int
	Journal string
	Pace    message.Pace
}

// Command returns the running program as a worker. Its main must begin with RunIfAsked.
func (j Job) Command() (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(j)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(text))
	return cmd, err
}

// RunIfAsked returns unless this process is a worker. A worker runs until SIGTERM.
func RunIfAsked() {
	text := os.Getenv(jobVariable)
	if text == "" {
		return
	}
	if err := run(text); err != nil {
		slog.Error("giving up", "error", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(text string) error {
	var job Job
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	work := job.write
	if job.Get != "" {
		work = job.copy
	}
	for {
		session := adapter.New()
		err := work(ctx, session)
		if closeErr := session.Close(); closeErr != nil {
			slog.Warn("closing", "error", closeErr)
		}
		// A request of a killed predecessor that arrives late can fence us.
		if !errors.Is(err, adapter.ErrFenced) {
			return err
		}
		slog.Warn("starting afresh", "error", err)
	}
}

// outlast returns nil for an error that a session should recover from.
func outlast(err error) error {
	const targetDown, sourceDown = 9, 12
	code := adapter.Code(err)
	if errors.Is(err, context.Canceled) || (code == targetDown || code == sourceDown) && !errors.Is(err, adapter.ErrFenced) {
		slog.Warn("rolled back", "error", err)
		return nil
	}
	return err
}
