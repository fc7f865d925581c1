package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/security"
)

// Validate makes the checks of Open that need no connection, and changes no
// file. It reads the look-up tables that are files. Warnings go to o.Log.
func (m *Map) Validate(ctx context.Context, o OpenOptions) (err error) {
	// A map that only a watch can run is sound.
	if err := m.checkRun(); err != nil && !o.Watch && m.checkWatch() != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	pool := write.NewOfflinePool()
	defer func() { err = cmp.Or(err, pool.Close()) }()
	r, err := m.newRunner(pool, o, true)
	if err == nil {
		err = cmp.Or(m.checkCredentials(), r.openOutputs(ctx), r.openCalls(ctx))
	}
	for _, in := range m.lookups() {
		if err == nil {
			_, err = pool.Decoder(in.consumer) // which reads its schema files
			err = about(in, err)
		}
		if err == nil && in.medium == inFile {
			_, err = r.readTable(ctx, in, func() {})
			err = about(in, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	return nil
}

// checkCredentials reads the stores and key files that the commands name.
func (m *Map) checkCredentials() error {
	var first error
	check := func(part fmt.Stringer, c *commands.Connection) {
		_, err := security.Load(c.Security)
		first = cmp.Or(first, about(part, err))
	}
	for _, in := range m.inputs {
		if in.consumer != nil {
			check(in, &in.consumer.Connection)
		}
	}
	for _, out := range m.outputs {
		if out.producer != nil {
			check(out, &out.producer.Connection)
		}
	}
	for _, c := range m.calls {
		if c.producer != nil {
			check(c, &c.producer.Connection)
		} else if c.consumer != nil {
			check(c, &c.consumer.Connection)
		}
	}
	return first
}

// Eval tries a rule on each JSON value of in, which it knows as value, and
// writes each result as a line of JSON. A rule that does not use value runs once.
func Eval(ctx context.Context, text string, in io.Reader, out io.Writer) error {
	rule, err := rules.Compile(text, rules.Scope{Names: []string{"value"}})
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
	codec, err := json.Format.New(format.Options{Format: json.Format})
	if err != nil {
		return err
	}
	reader := codec.NewReader(in, func(string) {})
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
