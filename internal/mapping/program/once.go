package program

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"kafka-adapter/internal/fault"
)

// runOnce starts the program for one burst.
func (p *Program) runOnce(ctx context.Context, burst Burst) error {
	if len(p.inputs)+len(p.outputs) == 0 {
		return p.execute(ctx, p.spec.Args, burst)
	}
	dir, err := os.MkdirTemp("", "kafka-adapter-burst-") // mode 0700
	if err != nil {
		return scratchError(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if dir, err = filepath.Abs(dir); err != nil {
		return scratchError(err)
	}
	for _, card := range p.inputs {
		if err := writeInput(cardFile(dir, "in", card), card, burst); err != nil {
			return err
		}
	}
	if err := p.execute(ctx, fillPlaceholders(p.spec.Args, dir), burst); err != nil {
		return err
	}
	for _, card := range p.outputs {
		if err := readOutput(cardFile(dir, "out", card), card, burst); err != nil {
			return err
		}
	}
	return nil
}

// execute runs the program to its end, with card 1 on each standard stream
// unless a file stands in for it.
func (p *Program) execute(ctx context.Context, args []string, burst Burst) error {
	child, err := p.start(args, burst.Env(), !slices.Contains(p.outputs, 1))
	if err != nil {
		return err
	}
	defer child.release()
	aborted := child.abortOn(ctx)

	var helpers sync.WaitGroup
	var inputErr, outputErr error
	helpers.Go(func() {
		defer closeQuietly(child.stdin)
		if !slices.Contains(p.inputs, 1) {
			inputErr = burst.Input(1, lenientWriter{child.stdin})
		}
	})
	helpers.Go(func() {
		<-child.exited
		closeQuietly(child.stdin)
		if !p.succeeded(child.state.ExitCode()) {
			child.abort()
		}
	})
	endless := false
	if child.stdout != nil {
		outputErr = burst.Output(1, child.stdout)
		if outputErr == nil {
			_, _ = io.Copy(io.Discard, child.stdout)
		} else if endless = !endsSoon(child.stdout); endless {
			child.abort()
		}
	}
	helpers.Wait()

	switch {
	case aborted():
		return p.abortError(ctx, child)
	case endless:
		return outputErr
	case !p.succeeded(child.state.ExitCode()):
		return p.exitError(child, "")
	case inputErr != nil:
		return inputErr
	}
	return outputErr
}

// endsSoon discards the rest of a refused output, within reason. That lets the program end in
// its own way: its exit code may show an outage where the output alone would blame the message.
func endsSoon(output io.Reader) bool {
	const patience = 128 << 20
	_, err := io.CopyN(io.Discard, output, patience)
	return err != nil
}

// lenientWriter lets a program succeed without reading all of its input.
type lenientWriter struct{ w io.Writer }

func (l lenientWriter) Write(data []byte) (int, error) {
	_, _ = l.w.Write(data)
	return len(data), nil
}

func cardFile(dir, side string, card int) string {
	return filepath.Join(dir, side+strconv.Itoa(card))
}

func fillPlaceholders(args []string, dir string) []string {
	filled := make([]string, len(args))
	for i, arg := range args {
		filled[i] = placeholder.ReplaceAllStringFunc(arg, func(text string) string {
			side, card := parsePlaceholder(placeholder.FindStringSubmatch(text))
			return cardFile(dir, side, card)
		})
	}
	return filled
}

func writeInput(path string, card int, burst Burst) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // in our own private folder
	if err != nil {
		return scratchError(err)
	}
	return scratchError(errors.Join(burst.Input(card, file), file.Close()))
}

// readOutput takes a file that the program did not create for an empty one.
func readOutput(path string, card int, burst Burst) error {
	file, err := os.Open(path) //nolint:gosec // in our own private folder
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return scratchError(err)
	}
	defer closeQuietly(file)
	return scratchError(burst.Output(card, file))
}

// scratchError makes trouble with the disk an outage, whatever a reader of the
// file has called it, and leaves other errors as they are.
func scratchError(err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); !disk {
		return err
	}
	return fault.Hint(fault.New(fault.TargetDown, "the program's temporary files: %w", err),
		"free some space in %s, or point TMPDIR elsewhere", os.TempDir())
}
