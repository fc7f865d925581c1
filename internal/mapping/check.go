package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/safefile"
)

// checkCards refuses cards that would lose data or never finish, however the map is run.
func (m *Map) checkCards() error {
	m.settleFormats()
	for i, in := range m.inputs {
		if err := m.checkInput(in, m.inputs[:i]); err != nil {
			return fmt.Errorf("%s: %s: %w", in.fields.Place(), in, err)
		}
	}
	for i, out := range m.outputs {
		if err := cmp.Or(m.checkFileKeys(out), m.checkOutput(out, m.outputs[:i])); err != nil {
			return fmt.Errorf("%s: %s: %w", out.fields.Place(), out, err)
		}
	}
	return cmp.Or(m.checkNoOutputFeedsFolder(), m.checkFilePuts())
}

func (m *Map) checkInput(in *input, earlier []*input) error {
	switch {
	case in.medium == onStream && slices.ContainsFunc(earlier, func(other *input) bool { return other.medium == onStream }):
		return fault.Refuse("an earlier card reads standard input already", "give one of them a file")
	case in.medium == onStream && in.refresh > 0:
		return fault.Refuse("standard input cannot be read again", "remove refresh, or name a file")
	case !in.hasMessages() && in.index == keyIndex:
		return fault.Refuse("a file's records have no key for index: $key", "name a field as the index")
	case in.follow && in.consumer == nil && in.fields.Get("kafka").Text() == "" && in.fields.Get("file").Present():
		return fault.Refuse("only a topic can be followed", "use refresh for a file")
	case in.consumer == nil:
		return nil
	case in.consumer.Commit == commands.CommitAuto && slices.ContainsFunc(m.Outputs(), transactional):
		return fault.Refuse("-OCS auto commits outside the transaction of -TID", "remove -OCS auto")
	case in.number == 1:
		return nil
	case get.Endless(in.consumer):
		return fault.Refuse("it is read whole, and -QTY S -LSN S never ends", "give -LSN a number of seconds")
	case in.consumer.ErrorTopic != "":
		return fault.Refuse("only input 1 can set messages aside", "move -ETP there")
	case in.refresh > 0 && in.consumer.Commits():
		return fault.Refuse("a refresh would miss the messages that were committed", "remove -OCS")
	case in.follow:
		return in.checkFollow()
	}
	return nil
}

func (in *input) checkFollow() error {
	switch {
	case in.index == "":
		return fault.Refuse("a followed table needs an index, or it would grow for ever", "add index: $key, or name a field")
	case in.refresh > 0:
		return fault.Refuse("follow keeps the table current already", "remove refresh")
	case match.HasPattern(in.consumer.Topics):
		return fault.Refuse("a followed table cannot have a topic pattern, since a key might be in a topic that it has not noticed yet", "name the topics, or use refresh")
	case in.consumer.Commits():
		return fault.Refuse("a followed table cannot commit", "remove -OCS")
	case in.consumer.Quantity != commands.Unlimited || in.consumer.Listen != 0:
		return fault.Refuse("a followed table is read without end", "remove -QTY and -LSN")
	}
	return nil
}

func (m *Map) checkOutput(out *output, earlier []*output) error {
	switch {
	case out.medium == inFile && slices.ContainsFunc(earlier, func(other *output) bool { return sameFile(&out.card, &other.card) }):
		return fault.Refuse("an earlier card writes "+out.path+" too", "give each card a file of its own")
	case out.medium == inFile && out.appends && m.scope == overrides.BurstScope && len(m.inputs) > 0 && sameFile(&out.card, &m.inputs[0].card):
		return fault.Refuse("it appends to the file that input 1 reads, which would never end", "write to another file")
	case out.medium == nowhere && (m.logic == byProgram || !out.format.Opaque || out.key != nil || out.appends || !m.needs(out)):
		m.warn(out, "it has neither kafka nor file, so its result is written nowhere")
	case m.logic != byRules || out.producer == nil:
		return nil
	case len(out.producer.Topics) == 0 && out.topic == nil:
		return fault.Refuse("rules give a value and no frame, so -TP is needed", "name the topic, or give the card a topic rule")
	case out.producer.Layout.Version != 0:
		m.warn(out, "-HDR has no effect on a rule's result; the card's key and headers fill those fields")
	}
	return nil
}

// needs reports whether evaluating out matters even if its result is not written.
func (m *Map) needs(out *output) bool {
	if out.rule.Acts() || out.when != nil && out.when.Acts() {
		return true
	}
	uses := func(rule *rules.Rule) bool { return rule != nil && rule.Uses(len(m.inputs)+out.number-1) }
	return slices.ContainsFunc(m.outputs[out.number:], func(later *output) bool {
		return uses(later.rule) || uses(later.when) || uses(later.key) || uses(later.topic) || uses(later.timestamp) ||
			slices.ContainsFunc(later.headers, func(h headerRule) bool { return uses(h.rule) })
	})
}

func transactional(p *commands.Producer) bool { return p.Delivery.TransactionalID != "" }

func sameFile(a, b *card) bool {
	return a.medium == inFile && b.medium == inFile && safefile.Same(a.path, b.path)
}

// checkFilePuts refuses two ways of writing one file. In a commit, replacing
// it would drop what the other has appended.
func (m *Map) checkFilePuts() error {
	var earlier []*pathTemplate
	for _, c := range m.calls {
		if !c.put || c.path == nil {
			continue
		}
		path := c.path.pattern()
		if slices.ContainsFunc(earlier, func(other *pathTemplate) bool {
			return other.appends != c.path.appends && safefile.Same(other.pattern(), path)
		}) {
			return fmt.Errorf("%s: %w", m.path, fault.Refuse("one PUT replaces "+path+" and another appends to it", "give both -APPEND, or join their data in one PUT"))
		}
		for _, out := range m.outputs {
			if out.medium == inFile && safefile.Same(out.path, path) {
				return fmt.Errorf("%s: %s: %w", out.fields.Place(), out, fault.Refuse("a PUT writes "+path+" too", "give each a file of its own"))
			}
		}
		earlier = append(earlier, c.path)
	}
	return nil
}

// checkPlaceholders makes sure that the program can reach every card, and no other.
func (m *Map) checkPlaceholders() error {
	inputs, outputs := program.Placeholders(m.program.Args)
	if m.program.Pipeline > 0 && len(inputs)+len(outputs) > 0 {
		return fault.Hint(errors.New("a persistent program takes its bursts on standard input, not in files"),
			"remove persistent and pipeline, or {inN} and {outN}")
	}
	return fault.Default(fault.Usage, cmp.Or(checkReach("in", inputs, len(m.inputs)), checkReach("out", outputs, len(m.outputs))))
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

// checkRun refuses what the run verb cannot finish.
func (m *Map) checkRun() error {
	switch {
	case !get.Endless(m.Input()):
		return nil
	case m.inputs[0].integral:
		return fault.Refuse("fetch: integral needs an end, and -QTY S -LSN S has none", "give -LSN a number of seconds, or batch with -LMM")
	case m.scope == overrides.MapScope:
		return fault.Refuse("input 1 has -QTY S -LSN S and never ends, so under map scope nothing would ever commit",
			"add scope: burst to the map or PB to the override, or give -LSN a number of seconds")
	}
	return nil
}

// checkWatch refuses what has no meaning for one event after another.
func (m *Map) checkWatch() error {
	if len(m.inputs) > 0 && m.inputs[0].integral && m.Folder() == nil {
		return fault.Refuse("a watch has no end for fetch: integral to wait for", "remove it; -LMM gives rules a list too")
	}
	for _, in := range m.lookups() {
		if in.consumer != nil && in.consumer.Commits() {
			return about(in, fault.Refuse("a look-up table in a watch cannot commit", "remove -OCS"))
		}
	}
	for _, c := range m.calls {
		if c.producer != nil && transactional(c.producer) {
			return fault.Refuse("a PUT in a watch cannot have a -TID of its own", "put -TID on an output card: each PUT on that cluster joins its transaction")
		}
		if c.consumer != nil {
			if err := m.checkWatchedGet(c.consumer); err != nil {
				return err
			}
		}
	}
	return nil
}
