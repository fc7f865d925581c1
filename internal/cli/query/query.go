// Package query applies the rules of --where and --print to messages.
package query

import (
	"fmt"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/schema"
)

// names are the fields of a message as maps see it, and raw: the value as text, even if it is JSON.
var names = []string{"value", "key", "topic", "partition", "offset", "timestamp", "headers", "raw"}

const valueVar, keyVar, rawVar = 0, 1, 7

// Rule is a rule about one message. It serves one goroutine.
type Rule struct {
	option string
	rule   *rules.Rule
	state  rules.State
	text   []byte
}

// Compile prepares the rule that an option gives.
func Compile(option, source string) (*Rule, error) {
	rule, err := rules.Compile(source, rules.Scope{Names: names})
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: %w", option, err)
	}
	return &Rule{option: option, rule: rule, state: rules.State{Vars: make([]record.Value, len(names))}}, nil
}

func (r *Rule) bind(m *schema.Decoded) {
	r.state.Reset()
	arena := &r.state.Arena
	var raw record.Value
	if m.Value != nil {
		raw = record.NewUntyped(arena.Borrow(m.Value))
	}
	value := raw
	if m.HasValue {
		value = m.DecodedValue
	} else if m.Value != nil && r.rule.Uses(valueVar) {
		if parsed, err := json.Parse(arena, raw.Text()); err == nil {
			value = parsed
		}
	}
	message := m.ForRules(arena, value)
	for i, name := range names[:rawVar] {
		r.state.Vars[i], _ = message.Get(name)
	}
	r.state.Vars[rawVar] = raw
}

func (r *Rule) failure(m *schema.Decoded, err error) error {
	return fmt.Errorf("%s fails on %s: %w", r.option, Place(&m.Message), err)
}

// Text returns the rule's result for m: a list or an object as JSON, and
// anything else as text. It is valid until the next call.
func (r *Rule) Text(m *schema.Decoded) ([]byte, error) {
	r.bind(m)
	result, err := r.rule.Eval(&r.state)
	if err == nil {
		appendValue := record.AppendText
		if kind := result.Kind(); kind == record.List || kind == record.Object {
			appendValue = json.Append
		}
		r.text, err = appendValue(r.text[:0], result)
	}
	switch {
	case err != nil:
		return nil, r.failure(m, err)
	case r.text == nil:
		return []byte{}, nil // nil would stand for a tombstone
	}
	return r.text, nil
}

// Place names a message in the form that -TP takes.
func Place(m *header.Message) string { return fault.ShortPlace(m.Topic, m.Partition, m.Offset) }

// OnlyLook keeps a reader that passes over messages from committing them, unless -OCS asks for that.
func OnlyLook(s *commands.Consumer) {
	if !s.CommitGiven {
		s.Commit = commands.CommitNever
	}
}

// Filter is --where. The nil Filter matches every message.
type Filter struct {
	rule *Rule
	// strict is set when offsets are stored, so that a message which cannot be judged is not passed over for good.
	strict   bool
	warn     func(...string)
	failures int64
}

// NewFilter returns the filter for a reader with these settings, to which it applies OnlyLook. Without a rule it returns nil.
func NewFilter(source string, s *commands.Consumer, warn func(...string)) (*Filter, error) {
	if source == "" {
		return nil, nil
	}
	if s.Layout.Logical {
		return nil, fault.Refuse("--where picks single messages, and -LMM reads logical ones", "leave out -LMM, -LMC and -LMS")
	}
	rule, err := Compile("--where", source)
	if err != nil {
		return nil, err
	}
	OnlyLook(s)
	return &Filter{rule: rule, strict: s.Commits(), warn: warn}, nil
}

// ReadsContent reports whether the rule looks at the key or the value.
func (f *Filter) ReadsContent() bool {
	return f != nil && slices.ContainsFunc([]int{valueVar, keyVar, rawVar}, f.rule.rule.Uses)
}

// Matches applies the rule. One bad message must not end a search, so a
// failure other than FAIL counts as no match, unless offsets are stored.
func (f *Filter) Matches(m *schema.Decoded) (bool, error) {
	if f == nil {
		return true, nil
	}
	f.rule.bind(m)
	matches, err := f.rule.rule.Test(&f.rule.state)
	if err == nil {
		return matches, nil
	}
	err = f.rule.failure(m, err)
	switch {
	case fault.KindOf(err) == fault.Failed:
		return false, err
	case f.strict:
		return false, fault.Hint(err, "to pass over such messages, write VALID(rule, false)")
	}
	f.failures++
	if f.failures == 1 {
		f.warn(err.Error() + "; such messages count as no match")
	}
	return false, nil
}

// Finish tells how many messages could not be judged, if that is more than the one already named.
func (f *Filter) Finish() {
	if f != nil && f.failures > 1 {
		f.warn("--where failed on " + suggest.Count(f.failures, "message"))
	}
}
