// Package overrides reads ITX's command line: map names, each followed by the
// options that redirect its cards.
package overrides

import (
	"strings"
	"time"

	"kafka-adapter/internal/fault"
)

// The aliases of the kinds of card that an override can choose.
const (
	Kafka = "KAFKA" // -IAKAFKA, -OAKAFKA, -IMKAFKA, -OMKAFKA
	File  = "FILE"  // -IF, -OF
	Echo  = "ECHO"  // -IE, -OE
)

// Scope is when a map's work commits.
type Scope string

// The scopes.
const (
	MapScope   Scope = "map"   // PM
	BurstScope Scope = "burst" // PB
)

// Retry is Rn:s. The zero value tries once.
type Retry struct {
	Attempts int
	Interval time.Duration
}

// Card is the override of one card.
type Card struct {
	// Option is the word as typed, such as -OF1+. Unlike Value it holds no secret.
	Option string
	Output bool
	Number int
	Alias  string
	// Value is commands, a path or inline data.
	Value string
	// Keep stands for a value of ".": the card keeps its own commands or path.
	Keep bool

	Append        bool
	Retry         Retry
	FailOnWarning bool // AF
}

// Set holds all the options of one map.
type Set struct {
	Cards []Card
	// Scope is "" unless a card has PM or PB.
	Scope Scope
	// Audit is -AE, and AuditFile its file, if it names one.
	Audit     bool
	AuditFile string
	// DryRun says that nothing will be written.
	DryRun bool
}

// Run is one map of a command line.
type Run struct {
	Map string
	Set Set
}

// ParseArgs reads a command line, where @file stands for the arguments in that
// file. Its errors are fault.Usage.
func ParseArgs(args []string) ([]Run, error) {
	p := parser{words: args}
	var runs []Run
	for len(p.words) > 0 {
		var err error
		switch word := p.take(); {
		case strings.HasPrefix(word, "@"):
			err = p.include(word[1:])
		case !isOption(word):
			runs = append(runs, Run{Map: unquote(word)})
		case strings.HasPrefix(word, "--"):
			err = misplacedFlag(word)
		case len(runs) == 0:
			err = fault.Hint(fault.New(fault.Usage, "%s comes before any map", optionName(word)), "name the map file first")
		default:
			err = p.option(word, &runs[len(runs)-1].Set)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(runs) == 0 {
		return nil, fault.New(fault.Usage, "no map is named")
	}
	return runs, nil
}

// Parse reads the options of one map from a string. Its errors are fault.Usage.
func Parse(text string) (Set, error) {
	words, err := split(text)
	if err != nil {
		return Set{}, err
	}
	p := parser{words: words}
	var set Set
	for len(p.words) > 0 {
		word := p.take()
		if !isOption(word) {
			return Set{}, fault.Hint(fault.New(fault.Usage, "the overrides hold a word that belongs to no option"),
				"put a card's commands in quotes: -IAKAFKA1 '-TP orders'")
		}
		if err := p.option(word, &set); err != nil {
			return Set{}, err
		}
	}
	return set, nil
}
