// Package eval is the verb that tries a rule.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/window"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

// Options say what a rule is tried on.
type Options struct {
	Imports []string
	// File, unless it is empty, is read in place of standard input.
	File string
	// Format and Keys are those of an input card. A key is NAME=VALUE.
	Format string
	Keys   []string
	Warn   func(text string)
}

// Run tries a rule on each record of in, which it knows as value, and
// writes each result as a line of JSON. A rule that does not use value runs once.
// It may use the functions and resources of the imported files.
func Run(ctx context.Context, text string, o Options, in io.Reader, out io.Writer) error {
	scope, err := mapping.Import(o.Imports...)
	if err != nil {
		return err
	}
	codec, err := o.codec(scope)
	if err != nil {
		return err
	}
	scope.Names = []string{"value"}
	rule, err := rules.Compile(text, scope)
	if err != nil {
		return fault.Default(fault.Load, err)
	}
	state := rules.State{Vars: make([]record.Value, 1)}
	show := func() error {
		result, err := rule.Eval(&state)
		if err != nil {
			return err
		}
		line, err := json.Append(nil, result)
		if err != nil {
			return err
		}
		_, err = out.Write(append(line, '\n'))
		return fault.Default(fault.TargetDown, err)
	}
	if !rule.Uses(0) {
		return show()
	}
	name := "standard input"
	if o.File != "" {
		file, err := os.Open(o.File)
		if err != nil {
			return fault.Default(fault.SourceDown, err)
		}
		defer file.Close()
		name, in = o.File, window.Pipe{ReadCloser: file, Context: ctx}
	}
	if gz.Named(o.File) && o.Format != plain.Bytes.Name {
		in = gz.NewReader(in, gz.Streamed)
	}
	reader := codec.NewReader(in, o.Warn)
	for count := 0; ; count++ {
		state.Reset()
		read, err := reader.Read(ctx, &state.Arena)
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return fault.Hint(fault.New(fault.BadInput, "the rule uses value, and %s has none", name), "pipe JSON into it, or give --file and --format")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fault.Default(fault.SourceDown, fmt.Errorf("%s: %w", name, err))
		}
		state.Vars[0] = read.Value
		if err := show(); err != nil {
			return fmt.Errorf("%s: line %d: %w", name, read.Line, err)
		}
	}
}
