package mapping

import (
	"fmt"
	"path/filepath"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
)

// lookupDefaults read a whole topic, whatever -LSN is given, and leave no trace.
const lookupDefaults = "-QTY S -LSN 0 -OCS never -AOR earliest"

// bindCards settles where each card's data is, from the file and the overrides.
func (m *Map) bindCards(given []overrides.Card) error {
	inputs, outputs := make([]overrides.Card, len(m.inputs)), make([]overrides.Card, len(m.outputs))
	for _, override := range given {
		side, slots := "input", inputs
		if override.Output {
			side, slots = "output", outputs
		}
		if override.Number < 1 || override.Number > len(slots) {
			return fault.Hint(fault.New(fault.NoCard, "%s: %s has no %s %d", override.Option, m.path, side, override.Number),
				"it has %s, and cards count from 1", suggest.Count(len(slots), side))
		}
		slots[override.Number-1] = override
	}
	for i, in := range m.inputs {
		if err := m.bindInput(in, inputs[i]); err != nil {
			return err
		}
	}
	for i, out := range m.outputs {
		if err := m.bindOutput(out, outputs[i]); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) bindInput(in *input, override overrides.Card) (err error) {
	if err := m.bindMedium(&in.card, override); err != nil {
		return err
	}
	m.keepCommands(in)
	switch in.medium {
	case nowhere:
		return fault.Hint(in.fields.Wrap(fmt.Errorf("%s has neither kafka nor file", in)),
			"add one, or give -IAKAFKA%d or -IF%[1]d", in.number)
	case inline:
		in.data = override.Value
	case onKafka:
		text, options := m.commandsOf(&in.card, override)
		options.ReadOnly = m.readOnly
		if in.number > 1 {
			options.Defaults, options.Table = lookupDefaults, true
		}
		if in.consumer, err = commands.ParseConsumer(text, options); err != nil {
			return in.commandError(override, err)
		}
		m.warn(in, in.consumer.Warnings...)
	}
	return m.bindFolder(in, override)
}

func (m *Map) bindOutput(out *output, override overrides.Card) (err error) {
	if err := m.bindMedium(&out.card, override); err != nil {
		return err
	}
	// A card that appends goes on doing so under -OF: replacing a file is the
	// mistake that cannot be undone.
	out.appends = out.appends || override.Append
	if out.medium != onKafka {
		return nil
	}
	if out.producer, err = commands.ParseProducer(m.commandsOf(&out.card, override)); err != nil {
		return out.commandError(override, err)
	}
	m.warn(out, out.producer.Warnings...)
	return nil
}

func (m *Map) bindMedium(c *card, override overrides.Card) error {
	c.retry, c.failOnWarning = override.Retry, override.FailOnWarning
	hasKafka, file := c.fields.Get("kafka").Present(), c.fields.Get("file")
	switch {
	case override.Keep && (override.Medium == overrides.Kafka && !hasKafka || override.Medium == overrides.File && !file.Present()):
		return fault.Hint(fault.New(fault.Usage, `%s: "." keeps the card's own setting, and %s has none of that kind`, override.Option, c),
			"give the commands or the path in full")
	case override.Medium == overrides.Kafka, override.Medium == 0 && hasKafka:
		c.medium = onKafka
	case override.Medium == overrides.Echo && override.Output:
		c.medium = onStream
	case override.Medium == overrides.Echo:
		c.medium = inline
	case override.Medium == overrides.File && !override.Keep:
		if err := m.bindFile(c, override.Value, ""); err != nil {
			return fault.New(fault.Usage, "%s: %w", override.Option, err)
		}
	case file.Present():
		return file.Wrap(m.bindFile(c, file.Text(), m.dir))
	}
	return nil
}

func (m *Map) bindFile(c *card, path, dir string) error {
	path, err := m.resources.Expand(path)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(path) == "":
		return fmt.Errorf("the path of %s is empty", c)
	case path == "-":
		c.medium = onStream
	default:
		c.medium, c.path = inFile, inDir(dir, path)
	}
	return nil
}

func inDir(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// commandsOf lays an override over the card's own commands, if it has any.
func (m *Map) commandsOf(c *card, override overrides.Card) (string, commands.Options) {
	if own := c.fields.Get("kafka"); own.Present() {
		return own.Text(), commands.Options{Resources: m.resources, Dir: m.dir, Override: override.Value}
	}
	return override.Value, commands.Options{Resources: m.resources}
}

// commandError names each place that the card's commands came from.
func (c *card) commandError(override overrides.Card, err error) error {
	switch own := c.fields.Get("kafka"); {
	case !own.Present():
		return fmt.Errorf("%s: %w", override.Option, err)
	case override.Value != "":
		return fmt.Errorf("%s: %s with %s: %w", own.Place(), c, override.Option, err)
	default:
		return fmt.Errorf("%s: %s: %w", own.Place(), c, err)
	}
}
