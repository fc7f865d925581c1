// Package mapping runs maps. A map reads input cards and builds output cards, by
// rules or with a program.
//
// RunAll is the whole of the run verb. A launcher calls Load or Watch, then
// Open, and hands each event to Runner.Burst.
package mapping

import (
	"fmt"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/mapping/rules"
)

// Map is a loaded map, with its overrides applied and its rules compiled.
type Map struct {
	path      string // "" for a map made by Watch
	dir       string
	resources commands.Resources
	scope     overrides.Scope
	inputs    []*input
	outputs   []*output
	logic     logic
	program   program.Spec
	calls     []*call // each GET and PUT in the rules
	warnings  []string
	readOnly  bool // loaded for a dry run
}

// logic is what turns inputs into outputs.
type logic int

const (
	byRules logic = iota
	byProgram
	passThrough
)

// medium is where a card's data is.
type medium int

const (
	nowhere medium = iota
	onKafka
	inFile
	onStream // standard input or output
	inline   // -IE
)

// card is what inputs and outputs have in common.
type card struct {
	side   string // "input" or "output"
	number int
	name   string
	fields yamlfile.Fields // the card in the map file

	medium medium
	path   string
	format *format.Format
	codec  format.Codec
	stream header.Format // the shape in which a program reads or writes it

	retry         overrides.Retry
	failOnWarning bool
}

type input struct {
	card
	consumer *commands.Consumer
	folder   *folder.Settings // nil unless its path is a pattern
	data     string           // what -IE gave
	integral bool
	// captured says that its file holds what get --format json writes.
	captured bool
	// replaced holds the card's commands where a file stands in for its topics.
	replaced *commands.Consumer
	index    string
	refresh  time.Duration
	follow   bool
	onTrial  bool // it is read only to find mistakes
}

type output struct {
	card
	producer *commands.Producer
	appends  bool
	roll     ledger.Limits

	rule, when, key *rules.Rule
	headers         []headerRule
	split           bool
	tombstone       bool

	topic, timestamp *rules.Rule
	defaultTopic     string // -TP, on a card with a topic rule
}

// headerRule gives one header's value or, without a name, an object of headers.
type headerRule struct {
	name string
	rule *rules.Rule
}

func (c *card) String() string {
	if c.name == "" {
		return fmt.Sprintf("%s %d", c.side, c.number)
	}
	return fmt.Sprintf("%s %d (%s)", c.side, c.number, c.name)
}

// location names the data of a card that is not on Kafka.
func (c *card) location() string {
	switch c.medium {
	case onStream:
		return "standard " + c.side
	case inline:
		return "inline data"
	}
	return c.path
}

// listed reports whether rules see a list of messages where there would be one.
func (in *input) listed() bool {
	return in.integral || in.settings() != nil && in.settings().Layout.Logical
}

// Watch returns the map of the watch verb. With no put the output goes to
// standard output, and with no program the input passes straight through.
func Watch(consumer *commands.Consumer, put *commands.Producer, spec program.Spec, format header.Format) (*Map, error) {
	in := &input{card: card{side: "input", number: 1, medium: onKafka, stream: format}, consumer: consumer}
	out := &output{card: card{side: "output", number: 1, medium: onKafka, stream: format}, producer: put}
	if put == nil {
		out.medium = onStream
	}
	m := &Map{scope: overrides.BurstScope, inputs: []*input{in}, outputs: []*output{out}, logic: passThrough}
	if len(spec.Args) == 0 {
		return m, nil
	}
	m.logic = byProgram
	if spec.Timeout = program.DefaultTimeout; spec.OutageCodes == nil {
		spec.OutageCodes = program.DefaultOutageCodes()
	}
	m.program = spec
	return m, m.checkPlaceholders()
}

// Input returns the settings of input 1, or nil if it is not on Kafka.
func (m *Map) Input() *commands.Consumer {
	if len(m.inputs) == 0 {
		return nil
	}
	return m.inputs[0].consumer
}

// Outputs returns the settings of the output cards on Kafka.
func (m *Map) Outputs() []*commands.Producer {
	var producers []*commands.Producer
	for _, out := range m.outputs {
		if out.producer != nil {
			producers = append(producers, out.producer)
		}
	}
	return producers
}

// Files returns the files whose change calls for a reload: the map's own, its
// schemas, and the look-up tables that it reads only once.
func (m *Map) Files() []string {
	if m.path == "" {
		return nil
	}
	files := append([]string{m.path}, m.schemaFiles()...)
	for _, in := range m.lookups() {
		if in.medium == inFile && in.refresh == 0 {
			files = append(files, in.path)
		}
	}
	return files
}

// Computes reports whether a burst waits for nothing: no program, no GET and no followed table.
func (m *Map) Computes() bool {
	return m.logic != byProgram && !slices.ContainsFunc(m.calls, func(c *call) bool { return !c.put }) &&
		!slices.ContainsFunc(m.inputs, (*input).follows)
}

// lookups returns the inputs after the first.
func (m *Map) lookups() []*input { return m.inputs[min(1, len(m.inputs)):] }

func (m *Map) warn(about fmt.Stringer, texts ...string) {
	for _, text := range texts {
		m.warnings = append(m.warnings, about.String()+": "+text)
	}
}
