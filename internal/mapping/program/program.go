// Package program runs another program as the logic of a map: once for each
// burst, or as persistent workers that serve many.
package program

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Spec says what to run and how to read its result.
type Spec struct {
	// Args is the program and its arguments, which may hold {inN} and {outN}.
	Args []string
	// Dir is the working directory, or "" for ours.
	Dir string
	// Env holds NAME=value pairs to add to the inherited environment.
	Env []string
	// Timeout bounds one burst; 0 leaves it unbounded.
	Timeout time.Duration
	// SuccessCodes count as success, beside 0.
	SuccessCodes []int
	// OutageCodes mean that the message is not to blame.
	OutageCodes []int
	// Pipeline is the most requests that a persistent program has open at once. With 0, each burst starts a process.
	Pipeline int
	// Warn, if set, hears of misbehaviour that no burst can be blamed for.
	Warn func(text string)
}

// DefaultTimeout is long enough for a slow map and still ends a hung one.
const DefaultTimeout = 5 * time.Minute

// DefaultOutageCodes are EX_TEMPFAIL of sysexits.h, and ITX's return codes for
// an unavailable target and source.
func DefaultOutageCodes() []int { return []int{75, 9, 12} }

// Burst is one run's data. Cards are numbered from 1.
type Burst interface {
	// Input writes an input card. It may run at the same time as Output.
	Input(card int, w io.Writer) error
	// Output reads an output card, on the goroutine that called Run and
	// perhaps before the program has ended. If Run fails, discard what was read.
	Output(card int, r io.Reader) error
	// Env returns NAME=value pairs that describe the burst.
	Env() []string
}

// Program runs bursts. It is safe for concurrent use.
type Program struct {
	spec    Spec
	log     io.Writer
	inputs  []int
	outputs []int
	reaper  reaper

	mu   sync.Mutex
	idle []*worker
}

// New starts nothing. What the program writes to standard error goes to log.
func New(spec Spec, log io.Writer) *Program {
	inputs, outputs := Placeholders(spec.Args)
	return &Program{spec: spec, log: Shared(log), inputs: inputs, outputs: outputs}
}

// Run has the program process one burst. An error for which fault.IsData
// holds is the burst's fault; any other is an outage or an interruption.
func (p *Program) Run(ctx context.Context, burst Burst) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.spec.Pipeline > 0 {
		_, err := p.RunAll(ctx, []Burst{burst})
		return err
	}
	if p.spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, p.spec.Timeout, errTimeout)
		defer cancel()
	}
	return p.runOnce(ctx, burst)
}

// Close ends the persistent workers. No Run may be in progress.
func (p *Program) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, w := range idle {
		stopping.Go(w.retire)
	}
	stopping.Wait()
	p.reaper.close()
}

func (p *Program) warn(text string) {
	if p.spec.Warn != nil {
		p.spec.Warn(text)
	}
}

var placeholder = regexp.MustCompile(`(?i)\{(in|out)([0-9]{1,6})\}`)

// Placeholders returns the numbers of the cards that args name as {inN} and {outN}.
func Placeholders(args []string) (inputs, outputs []int) {
	for _, arg := range args {
		for _, match := range placeholder.FindAllStringSubmatch(arg, -1) {
			if side, card := parsePlaceholder(match); side == "in" {
				inputs = append(inputs, card)
			} else {
				outputs = append(outputs, card)
			}
		}
	}
	slices.Sort(inputs)
	slices.Sort(outputs)
	return slices.Compact(inputs), slices.Compact(outputs)
}

func parsePlaceholder(match []string) (side string, card int) {
	card, _ = strconv.Atoi(match[2]) // the pattern allows only a few digits
	if len(match[1]) == len("in") {
		return "in", card
	}
	return "out", card
}

// Shared lets programs and watches that run at once write to a writer that is not made for that.
func Shared(w io.Writer) io.Writer { return &lockedWriter{w: w} }

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

// Unwrap is for safefile.PipeOf.
func (l *lockedWriter) Unwrap() io.Writer { return l.w }

func (l *lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}
