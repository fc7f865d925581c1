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
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var (
	xmlDeclaration   = regexp.MustCompile(`^\s*<\?xml\s[^>]*\?>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)["']`)
)

// toUTF8 follows a byte order mark, the card, and then the declaration.
func (c *codec) toUTF8(data []byte) ([]byte, error) {
	given := c.Encoding
	declared := declaredEncoding.FindSubmatch(xmlDeclaration.Find(data))
	// Editors change the encoding and leave the declaration. Text in another
	// encoding is next to never valid UTF-8, so valid UTF-8 is taken as such.
	if given.Charset == nil && declared != nil && (!utf8.Valid(data) || bytes.IndexByte(data, 0x1b) >= 0) {
		if name := string(declared[1]); !strings.HasPrefix(strings.ToLower(name), "utf") {
			var err error
			if given, err = text.Named(name); err != nil {
				return nil, fault.Hint(record.BadLine(1, "%v", err), text.NameEncoding)
			}
		}
	}
	return given.Decode(data)
}

// A parser builds an object whose one field is the root element.
// encoding/xml expands no entity that a document declares, and opens no file.
type parser struct {
	decoder *xml.Decoder
	lists   []string
	skipped int // lines before the decoder's first
}

func (c *codec) Decode(_ context.Context, _ *record.Arena, data []byte) (record.Value, error) {
	data, err := c.toUTF8(data)
	if err != nil {
		return record.Value{}, err
	}
	declaration := xmlDeclaration.Find(data)
	p := parser{
		decoder: xml.NewDecoder(bytes.NewReader(bytes.TrimRight(data[len(declaration):], "\x1a"))),
		lists:   c.lists,
		skipped: text.CountLines(declaration),
	}
	var root []record.Field
	for {
		token, err := p.decoder.RawToken()
		if errors.Is(err, io.EOF) && root != nil {
			return record.NewObject(root).AsElement(), nil
		}
		if err != nil {
			return record.Value{}, p.syntaxError(err, "there is no element")
		}
		switch token := token.(type) {
		case xml.StartElement:
			if root != nil {
				return record.Value{}, fault.Hint(p.invalid("a second root element, <"+fullName(token.Name)+">"),
					"wrap the elements in one, or give each a file or message of its own")
			}
			value, err := p.element(token, 1)
			if err != nil {
				return record.Value{}, err
			}
			root = []record.Field{{Name: fullName(token.Name), Value: value}}
		case xml.EndElement:
			return record.Value{}, p.invalid("</" + fullName(token.Name) + "> closes nothing")
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				return record.Value{}, p.invalid("the text " + record.Excerpt(string(text)) + " is outside any element")
			}
		}
	}
}

func (p *parser) element(start xml.StartElement, depth int) (record.Value, error) {
	if depth > record.MaxDepth {
		return record.Value{}, p.invalid(record.TooDeep)
	}
	var e element
	for _, attribute := range start.Attr {
		i, existed := e.Slot("@" + fullName(attribute.Name))
		if existed {
			return record.Value{}, p.invalid("the attribute " + fullName(attribute.Name) + " is given twice")
		}
		e.Fields[i].Value = record.NewUntyped(attribute.Value)
	}
	for {
		token, err := p.decoder.RawToken()
		if err != nil {
			return record.Value{}, p.syntaxError(err, "the data ends inside <"+fullName(start.Name)+">")
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			child, err := p.element(token, depth+1)
			if err != nil {
				return record.Value{}, err
			}
			name := fullName(token.Name)
			e.add(name, child, slices.Contains(p.lists, name) || slices.Contains(p.lists, token.Name.Local))
		case xml.EndElement:
			if token.Name != start.Name {
				return record.Value{}, p.invalid("<" + fullName(start.Name) + "> is closed by </" + fullName(token.Name) + ">")
			}
			return e.value(), nil
		}
	}
}

type element struct {
	record.Builder
	repeated map[int][]record.Value // by the position of their field
	text     []byte
	parent   bool
}

func (e *element) add(name string, child record.Value, alwaysList bool) {
	e.parent = true
	i, existed := e.Slot(name)
	if !existed && !alwaysList {
		e.Fields[i].Value = child.AsLone()
		return
	}
	if e.repeated == nil {
		e.repeated = map[int][]record.Value{}
	}
	if existed && e.repeated[i] == nil {
		e.repeated[i] = []record.Value{e.Fields[i].Value.AsItem()}
	}
	e.repeated[i] = append(e.repeated[i], child)
	e.Fields[i].Value = record.NewList(e.repeated[i])
}

func (e *element) value() record.Value {
	if e.parent {
		e.text = bytes.Trim(e.text, " \t\r\n")
	}
	text := record.NewUntyped(jsonscan.View(e.text))
	if len(e.Fields) == 0 {
		return text.AsElement()
	}
	if len(e.text) > 0 {
		e.Set(record.TextField, text)
	}
	return record.NewObject(e.Fields).AsElement()
}

func fullName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func (p *parser) invalid(problem string) error {
	line, _ := p.decoder.InputPos()
	return record.BadLine(line+p.skipped, "invalid XML: %s", problem)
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
