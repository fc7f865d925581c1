package json

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// parser validates and builds values in one pass. Strings without escapes
// and all numbers point into the text.
type parser struct {
	jsonscan.Scanner
	arena *record.Arena
	stack []record.Field // the members of containers that are still open
}

// Parse reads one JSON value, which shares memory with source. Errors are fault.BadInput.
func Parse(a *record.Arena, source string) (record.Value, error) { return parse(a, source, 1) }

func parse(a *record.Arena, source string, line int) (record.Value, error) {
	const kept = 1 << 16 // one huge message must not pin its memory for good
	p := parser{Scanner: jsonscan.Scanner{Text: source}, arena: a}
	if a != nil {
		p.stack, p.Store = a.Stack[:0], a.Scratch[:0]
	}
	v := p.value(0)
	if a != nil && max(cap(p.stack), cap(p.Store)) <= kept {
		a.Stack, a.Scratch = p.stack, p.Store
	}
	p.Peek()
	if p.At < len(p.Text) {
		p.Fail(jsonscan.Expected("nothing more"))
	}
	if p.Err != nil {
		return record.Value{}, p.explain(line)
	}
	return v, nil
}

// explain words the scanner's error, with its place.
func (p *parser) explain(line int) error {
	problem, hint, before := p.Err.Error(), "", p.Text
	if errors.Is(p.Err, jsonscan.ErrEscape) {
		p.Err = jsonscan.Expected(`an escape such as \\, \n or \u00e9`)
	}
	found, _, _ := strings.Cut(p.Rest, "\n")
	switch _, expected := errors.AsType[jsonscan.Expected](p.Err); {
	case expected && p.Rest == "":
		problem = p.Err.Error() + ", but the data ends"
	case expected && strings.HasPrefix(found, "\x00"):
		problem, hint = "found a NUL byte, so the encoding may not be UTF-8", text.NameEncoding
	case expected:
		problem = p.Err.Error() + ", found " + record.Excerpt(found)
	case errors.Is(p.Err, jsonscan.ErrSurrogate):
		problem = fmt.Sprintf("half of a surrogate pair, %.*s, stands alone", jsonscan.UnitSize, p.Rest)
		hint = "the sender has probably cut a text in the middle of a character such as an emoji"
	case errors.Is(p.Err, jsonscan.ErrNotUTF8):
		problem, hint = "the encoding is not UTF-8", text.NameEncoding
		before += p.Rest[:strings.IndexRune(p.Rest, utf8.RuneError)]
	case errors.Is(p.Err, jsonscan.ErrControl) && (found == "" || found[0] == '\r'):
		problem = jsonscan.ErrUnclosed.Error()
	case errors.Is(p.Err, jsonscan.ErrControl):
		problem = fmt.Sprintf("the control character %q must be escaped", found[0])
	}
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fault.Hint(record.BadLine(line+strings.Count(before, "\n"), "invalid JSON at column %d: %s", column, problem), "%s", hint)
}

func (p *parser) value(depth int) record.Value {
	c := p.Current()
	if c <= ' ' {
		c = p.Peek()
	}
	switch {
	case c == '"':
		if s, plain := p.PlainString(); plain {
			return record.NewText(s)
		}
		return record.NewText(p.string("a value"))
	case c-'0' <= 9 || c == '-':
		start := p.At
		if end, whole := jsonscan.NumberEnd(p.Text, start); whole && jsonscan.DigitsEnd(p.Text, end) == end {
			p.At = end
			return record.NewSpelled(p.Text[start:end])
		}
		p.Fail(jsonscan.Expected("a number such as 7 or -0.5"))
	case depth == record.MaxDepth && (c == '{' || c == '['):
		p.Fail(errors.New(record.TooDeep))
	case c == '{':
		return p.object(depth + 1)
	case c == '[':
		return p.list(depth + 1)
	case p.Word("true"), p.Word("false"):
		return record.NewBool(c == 't')
	case !p.Word("null"):
		p.Fail(jsonscan.Expected("a value"))
	}
	return record.Value{}
}

func (p *parser) string(want jsonscan.Expected) string {
	s := p.String(want)
	if len(p.Store) > 0 {
		s, p.Store = p.arena.Copy(p.Store), p.Store[:0]
	}
	return s
}

func (p *parser) object(depth int) record.Value {
	p.At++
	base := len(p.stack)
	var seen uint64 // a bit for each name, so that most objects need no search for repeats
	suspect := false
	for first := true; ; first = false {
		name, plain := p.PlainMember(first)
		if !plain {
			if !p.More(first, '}') {
				break
			}
			name = p.string("a field name in double quotes")
			p.Expect(':', "a colon")
		}
		bit := nameBit(name)
		suspect, seen = suspect || seen&bit != 0, seen|bit
		p.push(name, p.value(depth))
	}
	fields := p.arena.Fields(len(p.stack) - base)
	if suspect && p.Err == nil {
		p.refuseRepeats(p.stack[base:], fields)
	}
	copy(fields, p.stack[base:])
	p.stack = p.stack[:base]
	return record.NewObject(fields)
}

func (p *parser) list(depth int) record.Value {
	p.At++
	base := len(p.stack)
	for first := true; p.More(first, ']'); first = false {
		p.push("", p.value(depth))
	}
	items := p.arena.Values(len(p.stack) - base)
	for n := range items {
		items[n] = p.stack[base+n].Value
	}
	p.stack = p.stack[:base]
	return record.NewList(items)
}

func (p *parser) push(name string, v record.Value) {
	n := len(p.stack)
	p.stack = slices.Grow(p.stack, 1)[:n+1]
	p.stack[n].Set(name, v)
}

func nameBit(name string) uint64 {
	if name == "" {
		return 1
	}
	return 1 << ((uint(len(name))*11 + uint(name[0]) + uint(name[len(name)-1])*5) % 64)
}

// refuseRepeats fails on a name that occurs twice: readers disagree on which one counts.
func (p *parser) refuseRepeats(fields, scratch []record.Field) {
	names := record.Builder{Fields: scratch[:0]}
	for i := range fields {
		if _, existed := names.Slot(fields[i].Name); existed {
			p.At-- // back to the closing brace
			p.Fail(fmt.Errorf("the object that ends here has the field %s twice", record.Excerpt(fields[i].Name)))
			return
		}
	}
}
