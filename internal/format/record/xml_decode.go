package record

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
)

// textField names the text of an element that also has attributes or children.
const textField = "#text"

var (
	xmlDeclaration   = regexp.MustCompile(`^\s*<\?xml\s[^>]*\?>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)["']`)
)

// xmlToUTF8 follows a byte order mark, the card, and then the declaration.
func (c *Codec) xmlToUTF8(data []byte) ([]byte, error) {
	given := c.charset
	declared := declaredEncoding.FindSubmatch(xmlDeclaration.Find(data))
	// Editors change the encoding and leave the declaration. Text in another
	// encoding is next to never valid UTF-8, so valid UTF-8 is taken as such.
	if given == nil && declared != nil && (!utf8.Valid(data) || bytes.IndexByte(data, 0x1b) >= 0) {
		if name := string(declared[1]); !strings.HasPrefix(strings.ToLower(name), "utf") {
			var err error
			if given, err = findCharset(name); err != nil {
				return nil, fault.Hint(badLine(1, "%v", err), nameEncoding)
			}
		}
	}
	data, script, err := transcode(data, given)
	if err != nil {
		return nil, err
	}
	return script.toUTF8(data, 1)
}

// An xmlParser builds an object whose one field is the root element.
// encoding/xml expands no entity that a document declares, and opens no file.
type xmlParser struct {
	decoder *xml.Decoder
	lists   []string
	skipped int // lines before the decoder's first
}

func (c *Codec) decodeXML(data []byte) (Value, error) {
	data, err := c.xmlToUTF8(data)
	if err != nil {
		return Value{}, err
	}
	declaration := xmlDeclaration.Find(data)
	p := xmlParser{
		decoder: xml.NewDecoder(bytes.NewReader(bytes.TrimRight(data[len(declaration):], "\x1a"))),
		lists:   c.options.Lists,
		skipped: countLines(declaration),
	}
	var root []Field
	for {
		token, err := p.decoder.RawToken()
		if errors.Is(err, io.EOF) && root != nil {
			return NewObject(root).marked(markXML), nil
		}
		if err != nil {
			return Value{}, p.syntaxError(err, "there is no element")
		}
		switch token := token.(type) {
		case xml.StartElement:
			if root != nil {
				return Value{}, fault.Hint(p.invalid("a second root element, <"+fullName(token.Name)+">"),
					"wrap the elements in one, or give each a file or message of its own")
			}
			value, err := p.element(token, 1)
			if err != nil {
				return Value{}, err
			}
			root = []Field{{fullName(token.Name), value}}
		case xml.EndElement:
			return Value{}, p.invalid("</" + fullName(token.Name) + "> closes nothing")
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				return Value{}, p.invalid("the text " + Excerpt(string(text)) + " is outside any element")
			}
		}
	}
}

func (p *xmlParser) element(start xml.StartElement, depth int) (Value, error) {
	if depth > MaxDepth {
		return Value{}, p.invalid(tooDeep)
	}
	var e xmlElement
	for _, attribute := range start.Attr {
		i, existed := e.Slot("@" + fullName(attribute.Name))
		if existed {
			return Value{}, p.invalid("the attribute " + fullName(attribute.Name) + " is given twice")
		}
		e.Fields[i].Value = NewUntyped(attribute.Value)
	}
	for {
		token, err := p.decoder.RawToken()
		if err != nil {
			return Value{}, p.syntaxError(err, "the data ends inside <"+fullName(start.Name)+">")
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			child, err := p.element(token, depth+1)
			if err != nil {
				return Value{}, err
			}
			name := fullName(token.Name)
			e.add(name, child, slices.Contains(p.lists, name) || slices.Contains(p.lists, token.Name.Local))
		case xml.EndElement:
			if token.Name != start.Name {
				return Value{}, p.invalid("<" + fullName(start.Name) + "> is closed by </" + fullName(token.Name) + ">")
			}
			return e.value(), nil
		}
	}
}

type xmlElement struct {
	Builder
	repeated map[int][]Value // by the position of their field
	text     []byte
	parent   bool
}

func (e *xmlElement) add(name string, child Value, alwaysList bool) {
	e.parent = true
	i, existed := e.Slot(name)
	if !existed && !alwaysList {
		e.Fields[i].Value = child.marked(markLone)
		return
	}
	if e.repeated == nil {
		e.repeated = map[int][]Value{}
	}
	if existed && e.repeated[i] == nil {
		e.repeated[i] = []Value{e.Fields[i].Value.AsItem()}
	}
	e.repeated[i] = append(e.repeated[i], child)
	e.Fields[i].Value = NewList(e.repeated[i])
}

func (e *xmlElement) value() Value {
	if e.parent {
		e.text = bytes.Trim(e.text, " \t\r\n")
	}
	text := NewUntyped(view(e.text))
	if len(e.Fields) == 0 {
		return text.marked(markXML)
	}
	if len(e.text) > 0 {
		e.Set(textField, text)
	}
	return NewObject(e.Fields).marked(markXML)
}

func fullName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func (p *xmlParser) invalid(problem string) error {
	line, _ := p.decoder.InputPos()
	return badLine(line+p.skipped, "invalid XML: %s", problem)
}

func (p *xmlParser) syntaxError(err error, atEnd string) error {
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
