package burst

import (
	"fmt"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// evaluate runs a rule map on the burst.
func (b *Burst) evaluate() error {
	if len(b.runner.Map.Inputs) == 0 {
		return b.buildAll()
	}
	value, err := b.firstInput()
	if err != nil {
		return card.About(b.first, fault.Recurring(err))
	}
	b.State.Vars[0] = value
	return b.buildAll()
}

// buildAll builds every output from the value that input 1 has, unless that is a duplicate.
func (b *Burst) buildAll() error {
	if b.auditor != nil {
		return b.auditor.build(b.buildOutputs)
	}
	return b.buildOutputs()
}

func (b *Burst) buildOutputs() error {
	if b.first.Unique != nil {
		if left, err := b.dropDuplicates(); err != nil || !left {
			return err
		}
	}
	m, vars := b.runner.Map, b.State.Vars
	b.showTables()
	b.Subject.Part = b.Count
	for i, out := range m.Outputs {
		if err := b.build(i, &vars[len(m.Inputs)+i]); err != nil {
			return card.About(out, err)
		}
		if codec, ok := out.Codec.(format.Alterer); ok {
			if warning := codec.Altered(); warning != "" {
				b.runner.Env.WarnOnce(out.String() + ": " + warning)
			}
		}
	}
	return nil
}

// showTables sets the variables of the look-up tables.
func (b *Burst) showTables() {
	m, vars := b.runner.Map, b.State.Vars
	for i := 1; i < len(m.Inputs); i++ {
		vars[i] = b.tables.Value(i - 1)
	}
}

// build evaluates output i into its variable, and queues the result.
func (b *Burst) build(i int, variable *record.Value) error {
	out := b.runner.Map.Outputs[i]
	*variable = record.Value{}
	if out.Acknowledges {
		return nil
	}
	if out.When != nil {
		wanted, err := out.When.Test(&b.State)
		if err != nil {
			return fmt.Errorf("when: %w", err)
		}
		if !wanted {
			return nil
		}
	}
	result, err := out.Rule.Eval(&b.State)
	if err != nil {
		return err
	}
	if replier, ok := b.emitters[i].(card.Replier); ok {
		return b.request(i, replier, result, variable)
	}
	if !out.Split || result.Kind() != record.List {
		*variable = result
		return b.emit(i, result)
	}
	for n, item := range result.Items() {
		*variable = item
		if err := b.emit(i, item); err != nil {
			return fmt.Errorf("item %d: %w", n+1, err)
		}
	}
	*variable = result
	return nil
}

// emit queues one message or one record.
func (b *Burst) emit(i int, v record.Value) error {
	// No rows make no message: an empty one would not be a table.
	noRows := v.Kind() == record.List && len(v.Items()) == 0 && b.runner.Map.Outputs[i].Format.Rows
	if b.emitters[i] == nil || noRows {
		return nil
	}
	if b.Replay && !v.IsNil() {
		b.auditor.replayed(i)
	}
	return b.emitters[i].Value(v)
}
