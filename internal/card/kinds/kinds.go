// Package kinds is the table of the kinds of card. No other code asks which kind a card is.
package kinds

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/database"
	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/memory"
	"kafka-adapter/internal/card/schedule"
	"kafka-adapter/internal/card/service"
	"kafka-adapter/internal/fault"
)

// all lists the kinds. Where several share a key or an alias, the first that takes a card has it.
var all = []*card.Kind{kafka.Kind, folder.Kind, file.StreamKind, file.Kind, memory.Kind, file.EchoKind, database.Kind, service.Kind}

// Choices returns the keys that choose a kind.
func Choices() (keys []string) {
	for _, kind := range all {
		if kind.Key != "" && !slices.Contains(keys, kind.Key) {
			keys = append(keys, kind.Key)
		}
	}
	return keys
}

// Sections returns the top-level keys that the kinds give a map.
func Sections() (sections []*card.Section) {
	for _, kind := range all {
		if kind.Section != nil {
			sections = append(sections, kind.Section)
		}
	}
	return sections
}

// InputKeys returns the further keys that the kinds give inputs.
func InputKeys() []string { return gather(func(k *card.Kind) []string { return k.InputKeys }) }

// OutputKeys returns the further keys that the kinds give outputs, but for RuleKeys.
func OutputKeys() []string { return gather(func(k *card.Kind) []string { return k.OutputKeys }) }

// RuleKeys returns the keys of outputs that need a map with rules.
func RuleKeys() []string { return gather(func(k *card.Kind) []string { return k.RuleKeys }) }

func gather(of func(*card.Kind) []string) (keys []string) {
	for _, kind := range all {
		for _, key := range of(kind) {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Parse returns the card that a spec describes, or nil if it names no place.
func Parse(spec *card.Spec) (card.Card, error) {
	chosen, own, err := parse(spec)
	if err != nil {
		return nil, err
	}
	spec.Kind = own
	for _, kind := range all {
		if kind == own || kind.Foreign == nil {
			continue
		}
		if err := kind.Foreign(spec, chosen); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

func parse(spec *card.Spec) (card.Card, *card.Kind, error) {
	override := spec.Override
	for _, kind := range all {
		written := kind.Key != "" && spec.Fields.Get(kind.Key).Present()
		switch {
		case override.Alias == "" && !written, override.Alias != "" && override.Alias != kind.Alias:
			continue
		case override.Keep && !written:
			err := fault.New(fault.Usage, `%s: "." keeps the card's own setting, and %s has none of that kind`, override.Option, spec)
			return nil, nil, fault.Hint(err, "give the commands or the path in full")
		}
		if chosen, err := kind.Parse(spec); chosen != nil || err != nil {
			return chosen, kind, err
		}
	}
	return nil, nil, nil
}

// StandIn returns the shape that a card's own kind would have given its messages, or nil.
func StandIn(spec *card.Spec) *card.Shape {
	for _, kind := range all {
		if kind.StandIn != nil && spec.Fields.Get(kind.Key).Present() {
			return kind.StandIn(spec)
		}
	}
	return nil
}

// Compiler returns what compiles the rules under an output's further keys, or nil.
func Compiler(e card.Entry) card.Compiler {
	if own, ok := e.Card.(card.Compiler); ok {
		return own
	}
	for _, kind := range all {
		if kind.Unused != nil {
			return kind.Unused(e.Spec)
		}
	}
	return nil
}

// ParseCall returns the card of a call in a rule.
func ParseCall(spec *card.CallSpec) (card.Card, error) {
	var aliases []string
	for _, kind := range all {
		if spec.Query != nil && kind.ParseQuery != nil {
			return kind.ParseQuery(spec)
		}
		if spec.Query != nil || kind.ParseCall == nil {
			continue
		}
		if kind.Alias == spec.Alias {
			return kind.ParseCall(spec)
		}
		aliases = append(aliases, strconv.Quote(kind.Alias))
	}
	return nil, fault.Hint(fmt.Errorf("there is no adapter %q", spec.Alias), "use %s", strings.Join(aliases, " or "))
}

// Consumer returns the input for settings that a verb or a Go program has parsed.
func Consumer(spec *card.Spec, settings *commands.Consumer) card.Card {
	return kafka.NewInput(spec, settings)
}

// Producer is Consumer for an output. Nil settings stand for standard output.
func Producer(spec *card.Spec, settings *commands.Producer) card.Card {
	if settings == nil {
		return file.NewStreamCard(spec)
	}
	return kafka.NewOutput(spec, new(*settings))
}

// Given returns the input that a test gives in place of a card's own: the file at path, or else data.
func Given(spec *card.Spec, path string, data []byte) card.Card {
	if path != "" {
		return file.NewInput(spec, path)
	}
	return memory.NewInput(string(data))
}

// Schedule returns the trigger of a watch that runs at set times. It is a setting of the watch, and no card of its map.
func Schedule(expression, zone, missed string) card.Trigger {
	return schedule.Trigger{Expression: expression, Zone: zone, Missed: schedule.Missed(missed)}
}
