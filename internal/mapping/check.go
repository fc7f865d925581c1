package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/mapping/rules"
)

// checkCards refuses cards that would lose data or never finish, however the map is run.
func (m *Map) checkCards() error {
	m.settleFormats()
	for _, in := range m.Inputs {
		if err := cmp.Or(in.check(), in.checkAnswered()); err != nil {
			return in.Blame(err)
		}
	}
	for _, out := range m.Outputs {
		if out.Card == nil && m.isWasted(out) {
			m.Warn(out, "it has "+noPlace()+", so its result is written nowhere")
		}
	}
	return m.review(false)
}

func (m *Map) review(watch bool) error {
	deck := m.Deck(watch)
	for _, c := range deck.Cards() {
		reviewer, ok := c.(card.Reviewer)
		if !ok {
			continue
		}
		if err := reviewer.Review(deck); err != nil {
			return err
		}
	}
	return nil
}

func (in *InputCard) check() error {
	switch {
	case !in.HasMessages() && in.Index == KeyIndex:
		return fault.Refuse("a file's records have no key for index: $key", "name a field as the index")
	case !in.Follow:
		return nil
	case !in.Follows() && !in.Overridden():
		return fault.Refuse("only a topic can be followed", "use refresh for a file")
	case in.Follows() && in.Index == "":
		return fault.Refuse("a followed table needs an index, or it would grow for ever", "add index: $key, or name a field")
	case in.Follows() && in.Refresh > 0:
		return fault.Refuse("follow keeps the table current already", "remove refresh")
	}
	return nil
}

// CheckPlaces refuses to use up input for a result that goes nowhere. It is no check
// at load, so that a map whose places come from overrides can be validated and tested.
func (m *Map) CheckPlaces() error {
	consumes := m.Deck(false).Any(func(t card.Traits) bool { return t.Consumes })
	for _, out := range m.Outputs {
		if out.Card == nil && m.Rules && consumes && !m.Needs(out) {
			return card.About(out, fault.Refuse("it has "+noPlace()+", so the input would be used up and this result lost",
				"give the card a place to write to, or remove it; run --dry-run shows results and uses nothing up"))
		}
	}
	return nil
}

// CheckState refuses state that could not be kept. Like CheckPlaces it spares tests and dry runs, which keep it in memory.
func (m *Map) CheckState(watch bool) error { return kinds.ReviewState(m.Deck(watch)) }

// isWasted reports whether an output without a place was probably meant to have one.
func (m *Map) isWasted(out *OutputCard) bool {
	if m.Logic == ByProgram || !out.Format.Opaque || out.Fields.Get("key").Present() || out.Fields.Get("append").Bool(false) {
		return true
	}
	return !m.Needs(out)
}

// Needs reports whether evaluating out matters even if its result is not written.
func (m *Map) Needs(out *OutputCard) bool {
	if slices.ContainsFunc(out.Rules, (*rules.Rule).Acts) {
		return true
	}
	uses := func(rule *rules.Rule) bool { return rule.Uses(len(m.Inputs) + out.Number - 1) }
	return slices.ContainsFunc(m.Outputs[out.Number:], func(later *OutputCard) bool { return slices.ContainsFunc(later.Rules, uses) })
}

// checkPlaceholders makes sure that the program can reach every card, and no other.
func (m *Map) checkPlaceholders() error {
	inputs, outputs := program.Placeholders(m.Program.Args)
	if m.Program.Pipeline > 0 && len(inputs)+len(outputs) > 0 {
		return fault.Hint(errors.New("a persistent program takes its bursts on standard input, not in files"),
			"remove persistent and pipeline, or {inN} and {outN}")
	}
	return fault.Default(fault.Usage, cmp.Or(checkReach("in", inputs, len(m.Inputs)), checkReach("out", outputs, len(m.Outputs))))
}

func checkReach(side string, named []int, cards int) error {
	for _, number := range named {
		if number < 1 || number > cards {
			return fmt.Errorf("{%s%d} names no card: there is a total of %s, counted from 1", side, number, suggest.Count(cards, side+"put"))
		}
	}
	for number := 2; number <= cards; number++ {
		if !slices.Contains(named, number) {
			return fault.Hint(fmt.Errorf("the program cannot reach %sput %d", side, number), "pass it {%s%d} as an argument", side, number)
		}
	}
	return nil
}

// CheckRun refuses what the run verb cannot finish.
func (m *Map) CheckRun() error {
	switch {
	case !m.First().Traits().Endless:
		return nil
	case m.First().Integral:
		return fault.Refuse("fetch: integral needs an end, and -QTY S -LSN S has none", "give -LSN a number of seconds, or batch with -LMM")
	case m.Scope == overrides.MapScope:
		return fault.Refuse("input 1 has -QTY S -LSN S and never ends, so under map scope nothing would ever commit",
			"add scope: burst to the map or PB to the override, or give -LSN a number of seconds")
	}
	return nil
}

// CheckWatch refuses what has no meaning for one event after another.
func (m *Map) CheckWatch() error {
	if first := m.First(); first.Integral && !first.Traits().Unpacks && !m.Scheduled {
		return fault.Refuse("a watch has no end for fetch: integral to wait for", "remove it, or give the watch a schedule; -LMM gives rules a list too")
	}
	return m.review(true)
}
