package record

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// jsonParser validates and builds values in one pass. Strings without escapes
// and all numbers point into the text.
type jsonParser struct {
	text    string
	arena   *Arena
	stack   []Field
	problem string // once set, the position returned with it is where it lies
}

// ParseJSON reads one JSON value, which shares memory with text. Errors are fault.BadInput.
func ParseJSON(a *Arena, text string) (Value, error) { return parseJSON(a, text, 1) }

func parseJSON(a *Arena, text string, line int) (Value, error) {
	p := jsonParser{text: text, arena: a}
	if a != nil {
		p.stack = a.stack[:0]
	}
	v, i := p.value(p.skipSpace(0), 0)
	if a != nil && cap(p.stack) <= largestBlock {
		a.stack = p.stack
	}
	if p.problem == "" {
		if i = p.skipSpace(i); i == len(text) {
			return v, nil
		}
		p.expected(i, "nothing more")
	}
	before := text[:i]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	err := badLine(line+strings.Count(before, "\n"), "invalid JSON at column %d: %s", column, p.problem)
	if p.problem == notUTF8 {
		err = fault.Hint(err, nameEncoding)
	}
	return Value{}, err
}

const notUTF8 = "the encoding is not UTF-8"

func (p *jsonParser) expected(i int, what string) {
	if i >= len(p.text) {
		p.problem = "expected " + what + ", but the data ends"
		return
	}
	found, _, _ := strings.Cut(p.text[i:], "\n")
	p.problem = "expected " + what + ", found " + Excerpt(found)
}

func (p *jsonParser) skipSpace(i int) int {
	for uint(i) < uint(len(p.text)) && p.text[i] <= ' ' && isSpace(p.text[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// at returns the byte at i, and 0 past the end.
func (p *jsonParser) at(i int) byte {
	if uint(i) < uint(len(p.text)) {
		return p.text[i]
	}
	return 0
}

func (p *jsonParser) value(i, depth int) (Value, int) {
	switch c := p.at(i); {
	case c == '"':
		s, end := p.string(i + 1)
		return NewText(s), end
	case c-'0' <= 9 || c == '-':
		if end := numberEnd(p.text, i); end > 0 {
			return spelled(p.text[i:end]), end
		}
		p.expected(i, "a number such as 7 or -0.5")
	case depth == MaxDepth && (c == '{' || c == '['):
		p.problem = tooDeep
	case c == '{':
		return p.object(p.skipSpace(i+1), depth+1)
	case c == '[':
		return p.list(p.skipSpace(i+1), depth+1)
	case strings.HasPrefix(p.text[i:], "true"):
		return NewBool(true), i + len("true")
	case strings.HasPrefix(p.text[i:], "false"):
		return NewBool(false), i + len("false")
	case strings.HasPrefix(p.text[i:], "null"):
		return Value{}, i + len("null")
	default:
		p.expected(i, "a value")
	}
	return Value{}, i
}

func (p *jsonParser) object(i, depth int) (Value, int) {
	if p.at(i) == '}' {
		return NewObject(nil), i + 1
	}
	base := len(p.stack)
	var seen uint64 // a bit for each name, so that most objects need no search for repeats
	suspect := false
	for {
		var name string
		var v Value
		if name, i = p.name(i); p.problem != "" {
			return Value{}, i
		}
		if v, i = p.value(i, depth); p.problem != "" {
			return Value{}, i
		}
		bit := nameBit(name)
		suspect, seen = suspect || seen&bit != 0, seen|bit
		p.push(name, v)
		if i = p.skipSpace(i); p.at(i) != ',' {
			break
		}
		i = p.skipSpace(i + 1)
	}
	if p.at(i) != '}' {
		p.expected(i, "a comma or }")
		return Value{}, i
	}
	fields := p.arena.Fields(len(p.stack) - base)
	if suspect && p.repeats(p.stack[base:], fields) {
		return Value{}, i
	}
	copy(fields, p.stack[base:])
	p.stack = p.stack[:base]
	return NewObject(fields), i + 1
}

func (p *jsonParser) push(name string, v Value) {
	p.stack = append(p.stack, Field{})
	p.stack[len(p.stack)-1].Set(name, v)
}

func nameBit(name string) uint64 {
	if name == "" {
		return 1
	}
	return 1 << ((uint(len(name))*11 + uint(name[0]) + uint(name[len(name)-1])*5) % 64)
}

// repeats refuses a name that occurs twice: readers disagree on which one counts.
func (p *jsonParser) repeats(fields, scratch []Field) bool {
	names := Builder{Fields: scratch[:0]}
	for i := range fields {
		if _, existed := names.Slot(fields[i].Name); existed {
			p.problem = fmt.Sprintf("the object that ends here has the field %s twice", Excerpt(fields[i].Name))
			return true
		}
	}
	return false
}

// name reads a field's name and its colon.
func (p *jsonParser) name(i int) (string, int) {
	if p.at(i) != '"' {
		p.expected(i, "a field name in double quotes")
		return "", i
	}
	// Nearly every name is plain, and has its colon right behind it.
	if end := plainEnd(p.text, i+1); strings.HasPrefix(p.text[end:], `":`) {
		return p.text[i+1 : end], p.skipSpace(end + 2)
	}
	name, i := p.string(i + 1)
	if p.problem != "" {
		return "", i
	}
	if i = p.skipSpace(i); p.at(i) != ':' {
		p.expected(i, "a colon")
		return "", i
	}
	return name, p.skipSpace(i + 1)
}

func (p *jsonParser) list(i, depth int) (Value, int) {
	if p.at(i) == ']' {
		return NewList(nil), i + 1
	}
	base := len(p.stack)
	for {
		var item Value
		if item, i = p.value(i, depth); p.problem != "" {
			return Value{}, i
		}
		p.push("", item)
		if i = p.skipSpace(i); p.at(i) != ',' {
			break
		}
		i = p.skipSpace(i + 1)
	}
	if p.at(i) != ']' {
		p.expected(i, "a comma or ]")
		return Value{}, i
	}
	items := p.arena.Values(len(p.stack) - base)
	for n := range items {
		items[n] = p.stack[base+n].Value
	}
	p.stack = p.stack[:base]
	return NewList(items), i + 1
}
