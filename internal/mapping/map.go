// Package mapping loads and checks maps. A map reads input cards and builds output cards,
// by rules, with a program or with a Go function. Package burst runs one.
package mapping

import (
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/mapping/rules"
)

// Map is a loaded map, with its overrides applied and its rules compiled.
type Map struct {
	*card.Source
	Scope   overrides.Scope
	Inputs  []*InputCard
	Outputs []*OutputCard
	Calls   []card.Call // each GET, PUT, DBLOOKUP and DBQUERY in the rules, by its id

	// State is the name of the map's state, or "" if it has none.
	State string
	// Audit is nil unless the map has that key.
	Audit *Audit
	// Timed says that some rule uses trigger, and Scheduled that a watch runs the map at set times.
	Timed, Scheduled bool

	Logic    Logic
	Program  program.Spec
	Function Function

	observer *rules.Observer

	library *library // nil for a map that has no file
}

// Logic is what turns inputs into outputs.
type Logic int

// The logics.
const (
	ByRules Logic = iota
	ByProgram
	ByFunction
	PassThrough
)

// Function is a map's logic in Go. It has a Sender for each output.
type Function func(b *card.Burst, outputs []card.Sender) error

// OutputCard is one of the outputs of a map.
type OutputCard struct {
	card.Entry
	// Rule and When are nil unless the map has rules.
	Rule, When *rules.Rule
	Split      bool
	// Acknowledges says that it has neither, and takes the replies to input 1.
	Acknowledges bool
	// Rules holds those two and the card's own.
	Rules []*rules.Rule
}

// Watch returns the map of the watch verb. With no put the output goes to
// standard output, and with no program the input passes straight through.
func Watch(consumer *commands.Consumer, put *commands.Producer, spec program.Spec, stream header.Format) (*Map, error) {
	m := fromSettings(consumer, []*commands.Producer{put}, stream)
	m.Logic = PassThrough
	if len(spec.Args) == 0 {
		return m, nil
	}
	spec.Timeout = program.DefaultTimeout
	if spec.OutageCodes == nil {
		spec.OutageCodes = program.DefaultOutageCodes()
	}
	m.Logic, m.Program = ByProgram, spec
	return m, m.checkPlaceholders()
}

// Func returns the map of a Go function.
func Func(consumer *commands.Consumer, producers []*commands.Producer, function Function) *Map {
	m := fromSettings(consumer, producers, "")
	m.Logic, m.Function = ByFunction, function
	return m
}

func fromSettings(consumer *commands.Consumer, producers []*commands.Producer, stream header.Format) *Map {
	m := &Map{Source: new(card.Source), Scope: overrides.BurstScope}
	newSpec := func(side card.Side, number int) *card.Spec {
		return &card.Spec{Source: m.Source, Side: side, Number: number, Format: formats.All[0], Stream: stream}
	}
	if consumer != nil {
		in := &InputCard{Entry: card.Entry{Spec: newSpec(card.Input, 1)}}
		in.use(kinds.Consumer(in.Spec, consumer))
		m.Inputs = []*InputCard{in}
	}
	for i, settings := range producers {
		spec := newSpec(card.Output, i+1)
		m.Outputs = append(m.Outputs, &OutputCard{Entry: card.Entry{Spec: spec, Card: kinds.Producer(spec, settings)}})
	}
	return m
}

// Deck returns the map's cards, as a run or a watch has them.
func (m *Map) Deck(watch bool) *card.Deck {
	d := &card.Deck{Calls: m.Calls, BurstScope: m.Scope == overrides.BurstScope, Watch: watch, State: m.State, Counts: m.counts()}
	d.Scheduled = m.Scheduled
	for _, in := range m.Inputs {
		d.Inputs = append(d.Inputs, in.Entry)
	}
	for _, out := range m.Outputs {
		d.Outputs = append(d.Outputs, out.Entry)
	}
	if m.Audit != nil {
		d.Outputs = append(d.Outputs, m.Audit.Entry)
	}
	return d
}

// OnSchedule returns the map as a schedule runs it.
func (m *Map) OnSchedule() *Map {
	scheduled := *m
	scheduled.Scheduled, scheduled.Scope = true, overrides.MapScope
	return &scheduled
}

// First returns input 1, or an input without a card if there is none.
func (m *Map) First() *InputCard {
	if len(m.Inputs) == 0 {
		return new(InputCard)
	}
	return m.Inputs[0]
}

// Lookups returns the inputs after the first.
func (m *Map) Lookups() []*InputCard { return m.Inputs[min(1, len(m.Inputs)):] }

// Files returns the files whose change calls for a reload: the map's own, those that it imports, and those of its cards.
func (m *Map) Files() []string {
	if m.Path == "" {
		return nil
	}
	files := append([]string{m.Path}, m.library.paths()...)
	deck := m.Deck(false)
	for _, c := range deck.Cards() {
		if dependent, ok := c.(card.Dependent); ok {
			files = append(files, dependent.Files()...)
		}
	}
	for _, e := range deck.Entries() {
		if dependent, ok := e.Codec.(card.Dependent); ok {
			files = append(files, dependent.Files()...)
		}
	}
	return files
}

// SameSettings reports whether the cards of two maps that were loaded from the same text are the same.
func (m *Map) SameSettings(other *Map) bool {
	ours, theirs := m.Deck(false), other.Deck(false)
	sameCalls := slices.EqualFunc(ours.Calls, theirs.Calls, func(a, b card.Call) bool { return same(a.Card, b.Card) })
	return sameCalls && slices.EqualFunc(ours.Entries(), theirs.Entries(), func(a, b card.Entry) bool { return same(a.Card, b.Card) })
}

func same(ours, theirs card.Card) bool {
	comparer, ok := ours.(card.Comparer)
	return !ok || comparer.Same(theirs)
}

// Computes reports whether a burst waits for nothing: no program, no GET, no database and no followed table.
func (m *Map) Computes() bool {
	waits := m.Deck(false).Any(func(t card.Traits) bool { return t.Waits || t.Asks })
	return m.Logic != ByProgram && m.Logic != ByFunction && !waits && !slices.ContainsFunc(m.Inputs, (*InputCard).Follows)
}
