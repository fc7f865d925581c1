package copybook

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// The level numbers with a meaning of their own.
const (
	deepestLevel   = 49
	renamesLevel   = 66
	loneLevel      = 77
	conditionLevel = 88
)

func parseLines(lines []line) (*Layout, error) {
	tokens, err := tokenize(lines)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	root := new(Item)
	last := root
	for count := 0; len(p.tokens) > 0; {
		it, err := p.entry()
		if err != nil {
			return nil, err
		}
		if it == nil {
			continue
		}
		count++
		if count > MaxItems {
			return nil, mistakeAt(it.Line, "%v", ErrTooManyItems)
		}
		for last.level >= it.level {
			last = last.Parent
		}
		if last == root && it.level == 1 && len(root.Children) > 0 && root.Children[0].level != 1 {
			return nil, fault.Hint(it.mistake("an 01 level follows fields that have none"), "put an 01 level above the first field")
		}
		last.Add(it)
		last = it
	}
	return New(root)
}

// Add makes child the last member of a group.
func (it *Item) Add(child *Item) {
	child.Parent = it
	it.Children = append(it.Children, child)
}

// Field returns the item with a picture and the clauses that may follow it, as in S9(7)V99 COMP-3.
func Field(name, description string) (*Item, error) {
	tokens, err := tokenize([]line{{code: []rune(description)}})
	if err != nil {
		return nil, err
	}
	p := parser{tokens: append(tokens, token{text: "."})}
	if !isClause(p.peek()) {
		p.tokens = slices.Insert(p.tokens, 0, token{text: "PIC"})
	}
	it := &Item{Name: name}
	if err := p.clauses(it); err != nil {
		return nil, err
	}
	p.accept(".")
	if len(p.tokens) > 0 {
		return nil, it.mistake("%s follows the period", record.Excerpt(p.peek()))
	}
	return it, nil
}

// New lays out the items that have been added to root.
func New(root *Item) (*Layout, error) {
	if len(root.Children) == 0 {
		return nil, errors.New("it describes no field")
	}
	l := &Layout{Root: root}
	switch first := root.Children[0]; {
	case first.level != 1:
	case len(root.Children) > 1:
		l.Several = true
		for _, other := range root.Children[1:] {
			other.Redefines = true
			other.redefined = ""
		}
	case len(first.Children) > 0 && first.Max == 0:
		l.Root = first
		first.Parent = nil
	}
	if first := root.Children[0]; first.level == 1 { // what it redefines is in the program
		first.Redefines = false
	}
	if err := l.Root.settle(); err != nil {
		return nil, err
	}
	if _, err := l.Root.place(0); err != nil {
		return nil, err
	}
	return l, l.findCounters()
}

type parser struct {
	tokens []token
	line   int // of the last token taken
}

// peek returns the next token in upper case, or "" at the end.
func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToUpper(p.tokens[0].text)
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	p.line = t.line
	return t.text
}

// accept takes the next token if it is one of the words.
func (p *parser) accept(words ...string) bool {
	found := slices.Contains(words, p.peek())
	if found {
		p.next()
	}
	return found
}

// name takes the next token if it is a name, and otherwise returns "".
func (p *parser) name() string {
	word := p.peek()
	if isClause(word) || !strings.ContainsFunc(word, unicode.IsLetter) || strings.ContainsAny(word, `"'`) {
		return ""
	}
	return p.next()
}

// entry reads up to a period. It returns nil for an entry that takes no room.
func (p *parser) entry() (*Item, error) {
	if p.accept(".") {
		return nil, nil
	}
	word := p.next()
	level, err := strconv.Atoi(word)
	switch {
	case strings.EqualFold(word, "COPY"):
		return nil, fault.Hint(mistakeAt(p.line, "COPY is not supported"), "put the other copybook's lines in its place")
	case err != nil || len(word) > 2:
		return nil, fault.Hint(mistakeAt(p.line, "expected a level number, and found %s", record.Excerpt(word)),
			"a copybook holds only data descriptions; a comment has * in column 7")
	case level == renamesLevel || level == conditionLevel:
		return nil, p.skipEntry()
	case level == loneLevel:
		level = 1
	case level < 1 || level > deepestLevel:
		return nil, mistakeAt(p.line, "%d is no level number", level)
	}
	it := &Item{Line: p.line, clauses: clauses{level: level}}
	if !p.accept("FILLER") {
		it.Name = p.name()
	}
	return it, p.clauses(it)
}

// skipEntry does not let a missing period swallow the next field.
func (p *parser) skipEntry() error {
	start := p.line
	for !p.accept(".") {
		word := p.peek()
		if word == "" || isClause(word) && !strings.HasPrefix(word, "VALUE") {
			return mistakeAt(start, "the entry does not end with a period")
		}
		p.next()
	}
	return nil
}
