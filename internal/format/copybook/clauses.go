package copybook

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// clauses is what an entry says, before the layout is worked out.
type clauses struct {
	level     int
	picture   string
	usage     string // a value of usages
	hasSign   bool
	sync      bool
	redefined string
	counter   []string // its name, and then those of groups above it
}

// The usages, each by one of its names.
const (
	usageDisplay = "DISPLAY"
	usageBinary  = "COMP"
	usageSingle  = "COMP-1"
	usageDouble  = "COMP-2"
	usagePacked  = "COMP-3"
	usageNative  = "COMP-5"
)

// usages gives "" for those that are not supported.
var usages = map[string]string{
	"DISPLAY": usageDisplay, "BINARY": usageBinary, "COMP": usageBinary, "COMP-0": usageBinary, "COMP-4": usageBinary,
	"COMP-1": usageSingle, "COMP-2": usageDouble, "COMP-3": usagePacked, "PACKED-DECIMAL": usagePacked, "COMP-5": usageNative,
	"COMP-6": "", "COMP-X": "", "COMP-N": "", "POINTER": "", "INDEX": "", "NATIONAL": "", "DISPLAY-1": "",
}

func usageOf(word string) (usage string, known bool) {
	usage, known = usages[strings.Replace(word, "COMPUTATIONAL", "COMP", 1)]
	return usage, known
}

var clauseWords = []string{
	"PIC", "PICTURE", "USAGE", "REDEFINES", "OCCURS", "DEPENDING", "ASCENDING", "DESCENDING", "INDEXED", "SIGN", "LEADING", "TRAILING",
	"SYNC", "SYNCHRONIZED", "JUST", "JUSTIFIED", "BLANK", "VALUE", "VALUES",
}

func isClause(word string) bool {
	_, isUsage := usageOf(word)
	return isUsage || slices.Contains(clauseWords, word)
}

// clauses reads the rest of an entry.
func (p *parser) clauses(it *Item) error {
	for !p.accept(".") {
		if err := p.clause(it); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) clause(it *Item) error {
	switch word := strings.ToUpper(p.next()); word {
	case "":
		return it.mistake("the entry does not end with a period")
	case "PIC", "PICTURE":
		return p.picture(it)
	case "USAGE", "SIGN", "IS", "GLOBAL", "EXTERNAL":
	case "REDEFINES":
		it.Redefines = true
		it.redefined = p.name()
	case "OCCURS":
		return p.occurs(it)
	case "DEPENDING":
		p.accept("ON")
		it.counter = []string{p.name()}
		for p.accept("OF", "IN") {
			it.counter = append(it.counter, p.name())
		}
	case "ASCENDING", "DESCENDING", "INDEXED":
		for p.name() != "" {
			continue
		}
	case "LEADING", "TRAILING":
		it.hasSign = true
		it.SignLeading = word == "LEADING"
		it.SignSeparate = p.accept("SEPARATE")
		p.accept("CHARACTER")
	case "SYNC", "SYNCHRONIZED":
		it.sync = true
		p.accept("LEFT", "RIGHT")
	case "JUST", "JUSTIFIED":
		it.Justified = true
		p.accept("RIGHT")
	case "BLANK":
		p.accept("WHEN")
		it.BlankWhenZero = p.accept("ZERO", "ZEROS", "ZEROES")
	case "VALUE", "VALUES":
		return p.value(it)
	default:
		return p.usage(it, word)
	}
	return nil
}

func (p *parser) picture(it *Item) error {
	if it.picture != "" {
		return it.mistake("it has two pictures")
	}
	p.accept("IS")
	it.picture = strings.ToUpper(p.next())
	for strings.HasPrefix(p.peek(), "(") {
		it.picture += strings.ToUpper(p.next())
	}
	return nil
}

func (p *parser) usage(it *Item, word string) error {
	usage, known := usageOf(word)
	switch {
	case !known:
		return fault.Hint(mistakeAt(p.line, "%s: %s is no clause", it.Label(), record.Excerpt(word)),
			"check its spelling, and that the entry before it ends with a period by column 72")
	case usage == "":
		return fault.Hint(it.mistake("the usage %s is not supported", word), "to pass over the field, make it FILLER PIC X(n) with its size in bytes")
	}
	it.usage = usage
	return nil
}

func (p *parser) occurs(it *Item) error {
	most, err := strconv.Atoi(p.next())
	if err == nil && p.accept("TO") {
		it.Min = most
		most, err = strconv.Atoi(p.next())
	}
	if err != nil || it.Min < 0 || most < max(it.Min, 1) || most > MaxRecord {
		return it.mistake("OCCURS needs a number of entries from 1 to %d", MaxRecord)
	}
	it.Max = most
	p.accept("TIMES")
	return nil
}

var figuratives = map[string]Literal{
	"SPACE": {Text: " "}, "ZERO": {Text: "0"}, "ZEROE": {Text: "0"}, "QUOTE": {Text: `"`},
	"LOW-VALUE": {Text: "\x00", Raw: true}, "HIGH-VALUE": {Text: "\xff", Raw: true}, "NULL": {Text: "\x00", Raw: true},
}

func (p *parser) value(it *Item) error {
	p.accept("IS", "ARE")
	repeat := p.accept("ALL")
	word := p.next()
	if figurative, ok := figuratives[strings.TrimSuffix(strings.ToUpper(word), "S")]; ok {
		it.Value = figurative
		it.Value.Repeat = true
		return nil
	}
	it.Value = Literal{Text: word, Repeat: repeat}
	open := strings.IndexAny(word, `"'`)
	if open < 0 {
		if _, ok := record.ParseNumber(strings.Replace(word, ",", ".", 1)); !ok {
			return it.mistake("VALUE needs a literal, not %s", record.Excerpt(word))
		}
		return nil
	}
	quote := word[open : open+1]
	it.Value.Text = strings.ReplaceAll(strings.TrimSuffix(word[open+1:], quote), quote+quote, quote)
	if strings.EqualFold(word[:open], "X") {
		raw, err := hex.DecodeString(it.Value.Text)
		if err != nil {
			return it.mistake("%s is not hexadecimal", record.Excerpt(word))
		}
		it.Value = Literal{Text: string(raw), Raw: true, Repeat: repeat}
	}
	return nil
}
