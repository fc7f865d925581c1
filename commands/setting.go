package commands

import (
	"cmp"
	"slices"
	"strings"
)

// Side says whether settings are for reading, for writing or for both.
type Side int

// The sides.
const (
	EitherSide Side = iota
	ConsumerSide
	ProducerSide
)

// String returns "consumer", "producer" or "both".
func (s Side) String() string {
	switch s {
	case ConsumerSide:
		return "consumer"
	case ProducerSide:
		return "producer"
	default:
		return "both"
	}
}

// MarshalText returns the same words as String.
func (s Side) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Command describes one adapter command.
type Command struct {
	Name     string // with its dash: "-SRV"
	LongName string // with its dash, or empty
	Side     Side
	Value    string // the form of its value; empty for a flag, and in brackets if it is optional
	Default  string
	Property string // the Kafka property that stands for it, or empty
	Summary  string
}

// Table returns every command, in the order of the reference page.
func Table() []Command {
	var table []Command
	for _, s := range settings {
		if s.name != "" {
			table = append(table, Command{
				Name: s.name, LongName: s.long, Side: s.side, Value: s.value,
				Default: s.defaultText(), Property: s.property, Summary: s.summary,
			})
		}
	}
	return table
}

// arity is how many words follow a command.
type arity int

const (
	oneValue arity = iota
	noValue
	optionalValue
	manyValues
)

// A setting is one row of the table: a command, a property, or both.
type setting struct {
	name, long string
	property   string
	aliases    []string // librdkafka's and other spellings of property
	side       Side
	value      string
	summary    string

	initial string // the default, as a user would write it
	absent  string // the default in words, where no value stands for it
	implied string // the value of a command that is written without one

	arity      arity
	addsUp     bool   // may be repeated
	rival      string // the command whose place this one takes
	trace      bool   // takes + after its name
	path       bool
	secret     bool
	twin       bool // a registry's copy of a TLS setting, which the reference does not list again
	mayBeEmpty bool
	computed   pieceRule // nil where no part of the value may be computed

	// apply stores one value. Its error says what was expected and never
	// repeats the value, which may be a secret.
	apply func(d *draft, value string) error
	// applyLater runs only once a registry is used, so that a properties file
	// with a value that we cannot honour still serves for plain bytes.
	applyLater applier

	slot int // its place in draft.entries; rivals share one
}

func (s *setting) defaultText() string { return cmp.Or(s.absent, s.initial) }

func (s *setting) serves(side Side) bool { return s.side == EitherSide || s.side == side }

func (s *setting) needsValue() bool { return s.arity == oneValue || s.arity == manyValues }

// mayHoldSecret reports whether stray text after the command must not be shown.
func (s *setting) mayHoldSecret() bool { return s.secret || s.name == "-AP" }

// A section is a group of settings under one heading of the reference page.
type section struct {
	title    string
	settings []*setting
}

var sections = []section{
	{"Connection and topics", commonCommands},
	{"Reading", consumerCommands},
	{"Writing", producerCommands},
	{"Frames and logical messages", layoutCommands},
	{"Schemas", schemaCommands},
	{"Security", securityCommands},
	{"Tracing", traceCommands},
}

var (
	settings = allSettings()
	// byName holds commands under their upper-case names, and properties under
	// their lower-case ones.
	byName, commandNames, propertyNames = indexSettings()
)

func allSettings() []*setting {
	var all []*setting
	for _, section := range sections {
		all = append(all, section.settings...)
	}
	all = slices.Concat(all, clientProperties, securityProperties, schemaProperties)
	for i, s := range all {
		s.slot = i
		if s.rival != "" {
			s.slot = slices.IndexFunc(all, func(other *setting) bool { return other.name == s.rival })
		}
	}
	return all
}

func indexSettings() (index map[string]*setting, commands, properties []string) {
	index = map[string]*setting{}
	for _, s := range settings {
		for _, name := range append([]string{s.name, s.long, s.property}, s.aliases...) {
			switch {
			case name == "":
				continue
			case name[0] == '-':
				commands = append(commands, name)
			default:
				properties = append(properties, name)
			}
			index[name] = s
		}
	}
	return index, commands, properties
}

// findCommand looks a command up by its name without the dash, in any case.
func findCommand(name string) *setting { return byName["-"+strings.ToUpper(name)] }

// findProperty looks a property up by its key, in any case.
func findProperty(key string) *setting {
	if strings.HasPrefix(key, "-") {
		return nil
	}
	return byName[strings.ToLower(key)]
}
