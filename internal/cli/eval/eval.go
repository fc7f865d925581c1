// Package eval is the verb that tries a rule.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

// Run tries a rule on each JSON value of in, which it knows as value, and
// writes each result as a line of JSON. A rule that does not use value runs once.
// It may use the functions and resources of the imported files.
func Run(ctx context.Context, text string, imports []string, in io.Reader, out io.Writer) error {
	scope, err := mapping.Import(imports...)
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
	reader := json.Codec.NewReader(in, func(string) {})
	for count := 0; ; count++ {
		state.Reset()
		read, err := reader.Read(ctx, &state.Arena)
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return fault.Hint(fault.New(fault.BadInput, "the rule uses value, and standard input has none"), "pipe JSON into it")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fault.Default(fault.SourceDown, fmt.Errorf("standard input: %w", err))
		}
		state.Vars[0] = read.Value
		if err := show(); err != nil {
			return fmt.Errorf("standard input: line %d: %w", read.Line, err)
		}
	}
}
