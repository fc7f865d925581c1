package mapping

import (
	"fmt"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/rules"
)

// fileVariable is all that a rule about a whole file sees. It sees no card, so a card may have that name too.
const fileVariable = "file"

// fileCheck is an input's keys check and totals.
type fileCheck struct {
	rule   *rules.Rule
	totals card.Totals
}

// compileWith returns what compiles rules that depend on one variable alone.
func (m *Map) compileWith(variable string) card.CompileFunc {
	scope := m.closedScope(variable)
	return func(value yamlfile.Value) *rules.Rule { return compileIn(value, scope) }
}

func (m *Map) compileFileCheck(in *InputCard) {
	totals := card.CompileTotals(in.Fields.Get("totals"), m.compileWith(in.Variable()))
	at := in.Fields.Get("check")
	rule := totals.CompileAbout(at, m.compileWith(fileVariable), "name", "records", "first", "last", "totals")
	switch {
	case rule == nil:
		card.Refuse(in.Fields, "has no effect without check, which is what reads it", "totals")
	case in.HasMessages() && in.Overridden():
		m.Warn(in, "it reads messages and no file's records, so check has no effect")
	case in.HasMessages():
		at.Fail("check is for a file's records, and this card reads messages")
	case in.Number == 1 && m.Scope == overrides.BurstScope && !in.Traits().Unpacks && !in.Integral:
		at.Check(fault.Refuse("under burst scope the records would be committed before check has seen the last one",
			"use map scope, or a pattern such as inbox/*.csv, whose files each commit as a whole"))
	default:
		in.fileCheck = &fileCheck{rule: rule, totals: totals}
	}
}

// Checker follows the records of one file for its card's check. The nil Checker accepts every file.
type Checker struct {
	*fileCheck
	content     *card.Content
	state       rules.State
	held        format.Tally
	first, last record.Value
}

// NewChecker returns nil if the card has no check.
func (in *InputCard) NewChecker(env *card.Env, content *card.Content) *Checker {
	if in.fileCheck == nil {
		return nil
	}
	c := &Checker{fileCheck: in.fileCheck, content: content}
	c.state.Vars, c.state.Warn = make([]record.Value, 1), env.WarnOnce
	c.state.Fixed, c.state.Random = env.Fixed, env.Random()
	return c
}

// Add takes the next record: its value, the message that rules see it in, and its line or 0.
func (c *Checker) Add(value, message record.Value, line int) error {
	if c == nil {
		return nil
	}
	c.state.Reset()
	c.state.Vars[0] = message
	share, err := c.totals.Share(&c.state)
	if err != nil {
		return c.locate(fmt.Errorf("line %d: %w", max(line, 1), err))
	}
	c.held.Records++
	c.held.Totals = c.held.Totals.Plus(share)
	c.last = value.Clone()
	if c.held.Records == 1 {
		c.first = c.last
	}
	return nil
}

// Finish returns why the file fails its check, or nil.
func (c *Checker) Finish() error {
	if c == nil {
		return nil
	}
	c.state.Reset()
	c.state.Vars[0] = record.NewObject([]record.Field{
		{Name: "name", Value: record.NewText(c.content.Name)},
		{Name: "records", Value: record.NewInt(c.held.Records)},
		{Name: "first", Value: c.first},
		{Name: "last", Value: c.last},
		{Name: "totals", Value: c.totals.Value(c.held.Totals)},
	})
	passes, err := c.rule.Test(&c.state)
	switch {
	case err != nil:
		return c.locate(fmt.Errorf("check, with %s: %w", c.totals.Describe(c.held), err))
	case !passes:
		return fault.Hint(c.locate(fault.New(fault.BadInput, "check is false, with %s", c.totals.Describe(c.held))), "see whether the file is whole, and get it again if not")
	}
	return nil
}

func (c *Checker) locate(err error) error {
	return &card.LocatedError{Place: c.content.Location, Err: err}
}
