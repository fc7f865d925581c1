// Package console is how the verbs talk to a person: warnings, errors with
// their hints, listings and progress. Whatever it prints is first made safe
// for a terminal, since much of it comes from messages and brokers.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"kafka-adapter/internal/fault"
)

const prefix = "kafka-adapter: "

// Console holds the standard streams. Results go to Stdout, and everything
// else to Stderr. It is safe for concurrent use.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Log prints "kafka-adapter: warning: text key=value" for Warn, the same
	// without a label for Info, and nothing for Debug.
	Log *slog.Logger

	mu       sync.Mutex
	progress *Progress // the one on display, or nil
}

// New returns a console on the given streams.
func New(stdin io.Reader, stdout, stderr io.Writer) *Console {
	c := &Console{Stdin: stdin, Stdout: stdout, Stderr: stderr}
	c.Log = slog.New(&handler{console: c})
	return c
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Warn prints each text as a warning.
func (c *Console) Warn(texts ...string) {
	for _, text := range texts {
		c.Log.Warn(text)
	}
}

// Note prints something that only a person at a terminal needs to hear.
func (c *Console) Note(format string, args ...any) {
	if IsTerminal(c.Stderr) {
		c.Log.Info(fmt.Sprintf(format, args...))
	}
}

// Error prints err, and its hint if it has one.
func (c *Console) Error(err error) {
	text := fault.Text(err)
	if errors.Is(err, context.Canceled) {
		text = strings.ReplaceAll(text, context.Canceled.Error(), "interrupted")
	}
	text = prefix + "error: " + PrintableLines(text) + "\n"
	if hint := fault.HintOf(err); hint != "" {
		text += prefix + "hint: " + PrintableLines(hint) + "\n"
	}
	c.print(text)
}

// Printf writes a result to Stdout.
func (c *Console) Printf(format string, args ...any) error {
	_, err := fmt.Fprintf(c.Stdout, format, args...)
	return fault.Default(fault.TargetDown, err)
}

func (c *Console) print(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.clear()
	_, _ = io.WriteString(c.Stderr, text) // there is nowhere left to report a failure
}

// Printable escapes control characters and bytes that are not UTF-8, so that
// text stays on one line and cannot steer a terminal.
func Printable(text string) string { return escape(text, "") }

// PrintableLines is Printable, but keeps line breaks and tabs.
func PrintableLines(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && !strings.ContainsRune(keep, r) {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
