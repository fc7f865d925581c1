package xml

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)["']`)

// declarationOf returns the XML declaration that data starts with, and any space before it.
func declarationOf(data []byte) []byte {
	const space = " \t\n\f\r"
	rest, found := bytes.CutPrefix(bytes.TrimLeft(data, space), []byte("<?xml"))
	if !found {
		return nil
	}
	end := bytes.IndexByte(rest, '>')
	if end < 2 || strings.IndexByte(space, rest[0]) < 0 || rest[end-1] != '?' {
		return nil
	}
	return data[:len(data)-len(rest)+end+1]
}

// toUTF8 follows a byte order mark, the card, and then the declaration.
func (c *codec) toUTF8(data []byte) ([]byte, error) {
	name := encodingOf(data)
	if c.Charset != nil || name == "" {
		return c.Encoding.Decode(data)
	}
	declared, err := text.Named(name)
	if err != nil {
		return nil, fault.Hint(record.BadLine(1, "%v", err), text.NameEncoding)
	}
	// Editors change the encoding and leave the declaration, so either may be the wrong one.
	if declared.Converts() && utf8.Valid(data) && bytes.ContainsFunc(data, beyondASCII) && bytes.IndexByte(data, 0) < 0 {
		return nil, fault.Hint(record.BadLine(1, "the document declares %s, but its text is also valid UTF-8", declared.Name),
			"mend the declaration, or say which is right with encoding: on the card, such as utf-8")
	}
	return declared.Decode(data)
}

// encodingOf returns the encoding that a document declares, or "" if that is UTF-8 or makes no difference.
func encodingOf(data []byte) string {
	const escape = 0x1b // ISO-2022-JP and its kin hide their characters in ASCII
	switch {
	// XML 1.0, appendix F: the declaration's first bytes give the byte order.
	case bytes.HasPrefix(data, []byte("<\x00?\x00")):
		return "utf-16le"
	case bytes.HasPrefix(data, []byte("\x00<\x00?")):
		return "utf-16be"
	}
	declaration := declarationOf(data)
	if declaration == nil || bytes.Contains(declaration, []byte("UTF-8")) {
		return ""
	}
	found := declaredEncoding.FindSubmatch(declaration)
	if found == nil || !bytes.ContainsFunc(data, beyondASCII) && bytes.IndexByte(data, escape) < 0 {
		return ""
	}
	// A declaration of UTF-16 that could be read as single bytes is wrong.
	if name := strings.ToLower(string(found[1])); !strings.HasPrefix(name, "utf") {
		return name
	}
	return ""
}

func beyondASCII(r rune) bool { return r >= utf8.RuneSelf }

// A parser builds an object whose one field is the root element.
type parser struct {
	tokenizer
	lists      []string
	skipped    int               // lines before the tokenizer's first
	namespaces map[string]string // by the prefixes in scope; "" has the default
	hidden     []attribute       // the prefixes that open elements have declared, each with its namespace outside them
	open       []*element        // by depth; they are reused from one element to the next
}

var parsers = sync.Pool{New: func() any { return &parser{namespaces: map[string]string{}} }}

func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	const kept = 64 << 10 // the parser of a huge message must not pin its memory
	data, err := c.toUTF8(data)
	if err != nil {
		return record.Value{}, err
	}
	declaration := declarationOf(data)
	p := parsers.Get().(*parser)
	p.source, p.at, p.arena = a.Borrow(bytes.TrimRight(data[len(declaration):], "\x1a")), 0, a
	p.lists, p.skipped = c.lists, text.CountLines(declaration)
	root, err := p.document()
	if err == nil && len(data) <= kept {
		clear(p.namespaces) // its keys lie in data
		parsers.Put(p)
	}
	return root, err
}

func (p *parser) document() (root record.Value, _ error) {
	for {
		switch kind, err := p.next(); {
		case errors.Is(err, io.EOF) && !root.IsNil():
			return root, nil
		case err != nil:
			return record.Value{}, p.syntaxError(err, "there is no element")
		case kind == startToken && !root.IsNil():
			return record.Value{}, fault.Hint(p.invalid("a second root element, <"+p.text+">"),
				"wrap the elements in one, or give each a file or message of its own")
		case kind == startToken:
			name := p.text
			value, _, err := p.element(1)
			if err != nil {
				return record.Value{}, err
			}
			fields := p.arena.Fields(1)
			fields[0].Set(name, value)
			root = record.NewObject(fields).AsElement()
		case kind == endToken:
			return record.Value{}, p.invalid("</" + p.text + "> closes nothing")
		case kind == textToken && strings.TrimSpace(p.text) != "":
			return record.Value{}, p.invalid("the text " + record.Excerpt(strings.TrimSpace(p.text)) + " is outside any element")
		}
	}
}

// element reads on from a start tag. It also returns the element's namespace and local name.
func (p *parser) element(depth int) (v record.Value, qualified xml.Name, err error) {
	if depth > record.MaxDepth {
		return v, qualified, p.invalid(record.TooDeep)
	}
	if depth > len(p.open) {
		p.open = append(p.open, new(element))
	}
	e, name, outer := p.open[depth-1], p.text, len(p.hidden)
	e.reset()
	for _, a := range p.attributes {
		if !e.addAttribute(p.arena.Join("@", a.name), a.value) {
			return v, qualified, p.invalid("the attribute " + a.name + " is given twice")
		}
		p.declare(a)
	}
	prefix, local := splitName(name)
	qualified = xml.Name{Space: p.namespaces[prefix], Local: local}
	if !p.empty {
		if err := p.content(e, name, depth); err != nil {
			return v, qualified, err
		}
	}
	for _, was := range slices.Backward(p.hidden[outer:]) {
		p.namespaces[was.name] = was.value
	}
	p.hidden = p.hidden[:outer]
	return e.value(p.arena), qualified, nil
}

// declare brings a namespace into scope, if that is what the attribute does.
func (p *parser) declare(a attribute) {
	prefix := ""
	if space, local := splitName(a.name); space == "xmlns" {
		prefix = local
	} else if a.name != "xmlns" {
		return
	}
	p.hidden = append(p.hidden, attribute{prefix, p.namespaces[prefix]})
	p.namespaces[prefix] = a.value
}

// content reads up to the end tag.
func (p *parser) content(e *element, name string, depth int) error {
	for {
		switch kind, err := p.next(); {
		case err != nil:
			return p.syntaxError(err, "the data ends inside <"+name+">")
		case kind == textToken:
			e.text = append(e.text, p.text...)
		case kind == startToken:
			child := p.text
			value, qualified, err := p.element(depth + 1)
			if err != nil {
				return err
			}
			e.add(child, qualified, value, slices.Contains(p.lists, child) || slices.Contains(p.lists, qualified.Local))
		case kind == endToken && p.text != name:
			return p.invalid("<" + name + "> is closed by </" + p.text + ">")
		case kind == endToken:
			return nil
		}
	}
}

func (p *parser) invalid(problem string) error {
	return record.BadLine(p.skipped+1+strings.Count(p.source[:p.at], "\n"), "invalid XML: %s", problem)
}

func (p *parser) syntaxError(err error, atEnd string) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return p.invalid(atEnd)
	case !ok:
		return p.invalid(err.Error())
	case strings.Contains(syntax.Msg, "entity"):
		return fault.Hint(p.invalid(syntax.Msg),
			"write & as &amp; and other characters as themselves or as &#233;: entities from a DOCTYPE are never expanded")
	}
	return p.invalid(syntax.Msg)
}
