package xml

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

var (
	xmlDeclaration   = regexp.MustCompile(`^\s*<\?xml\s[^>]*\?>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)["']`)
)

// toUTF8 follows a byte order mark, the card, and then the declaration.
func (c *codec) toUTF8(ctx context.Context, data []byte) ([]byte, error) {
	given := c.Encoding
	declared := declaredEncoding.FindSubmatch(xmlDeclaration.Find(data))
	// Editors change the encoding and leave the declaration. Text in another
	// encoding is next to never valid UTF-8, so valid UTF-8 is taken as such.
	if given.Charset == nil && declared != nil && (!utf8.Valid(data) || bytes.IndexByte(data, 0x1b) >= 0) {
		// A declaration of UTF-16 that can be read as single bytes is wrong.
		if name := strings.ToLower(string(declared[1])); !strings.HasPrefix(name, "utf") || strings.HasSuffix(name, "8") {
			var err error
			if given, err = text.Named(name); err != nil {
				return nil, fault.Hint(record.BadLine(1, "%v", err), text.NameEncoding)
			}
		}
	}
	return given.Decode(ctx, data)
}

// A parser builds an object whose one field is the root element.
// encoding/xml expands no entity that a document declares, and opens no file.
type parser struct {
	data       []byte
	decoder    *xml.Decoder
	lists      []string
	namespaces map[string]string // by the prefixes in scope; "" has the default
	skipped    int               // lines before the decoder's first
}

func (c *codec) Decode(ctx context.Context, _ *record.Arena, data []byte) (record.Value, error) {
	data, err := c.toUTF8(ctx, data)
	if err != nil {
		return record.Value{}, err
	}
	declaration := xmlDeclaration.Find(data)
	data = bytes.TrimRight(data[len(declaration):], "\x1a")
	p := parser{
		data:       data,
		decoder:    xml.NewDecoder(bytes.NewReader(data)),
		namespaces: map[string]string{},
		lists:      c.lists,
		skipped:    text.CountLines(declaration),
	}
	var root []record.Field
	for {
		token, err := p.token()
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
			var e element
			if err := p.element(&e, token, 1); err != nil {
				return record.Value{}, err
			}
			root = []record.Field{{Name: fullName(token.Name), Value: e.value()}}
		case xml.EndElement:
			return record.Value{}, p.invalid("</" + fullName(token.Name) + "> closes nothing")
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				return record.Value{}, p.invalid("the text " + record.Excerpt(string(text)) + " is outside any element")
			}
		}
	}
}

var attributeSpaces = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// token is RawToken, with tabs and line ends in attributes as spaces (XML 1.0, section 3.3.3).
// Only the source tells them from references such as &#10;, which stay.
func (p *parser) token() (xml.Token, error) {
	from := p.decoder.InputOffset()
	token, err := p.decoder.RawToken()
	start, _ := token.(xml.StartElement)
	if !slices.ContainsFunc(start.Attr, func(a xml.Attr) bool { return strings.ContainsAny(a.Value, "\n\t") }) {
		return token, err
	}
	tag := attributeSpaces.Replace(string(p.data[from:p.decoder.InputOffset()]))
	return xml.NewDecoder(strings.NewReader(tag)).RawToken()
}

// declare brings an element's namespaces into scope. Undo is nil if it has none.
func (p *parser) declare(attributes []xml.Attr) (undo func()) {
	var outer map[string]string
	for _, a := range attributes {
		prefix := a.Name.Local
		if a.Name == (xml.Name{Local: "xmlns"}) {
			prefix = ""
		} else if a.Name.Space != "xmlns" {
			continue
		}
		if outer == nil {
			outer = map[string]string{}
		}
		outer[prefix], p.namespaces[prefix] = p.namespaces[prefix], a.Value
	}
	if outer == nil {
		return nil
	}
	return func() { maps.Copy(p.namespaces, outer) }
}

func (p *parser) element(e *element, start xml.StartElement, depth int) error {
	if depth > record.MaxDepth {
		return p.invalid(record.TooDeep)
	}
	for _, attribute := range start.Attr {
		i, existed := e.Slot("@" + fullName(attribute.Name))
		if existed {
			return p.invalid("the attribute " + fullName(attribute.Name) + " is given twice")
		}
		e.Fields[i].Value = record.NewUntyped(attribute.Value)
	}
	if undo := p.declare(start.Attr); undo != nil {
		defer undo()
	}
	e.namespace = p.namespaces[start.Name.Space]
	for {
		token, err := p.token()
		if err != nil {
			return p.syntaxError(err, "the data ends inside <"+fullName(start.Name)+">")
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			var inner element
			if err := p.element(&inner, token, depth+1); err != nil {
				return err
			}
			name := fullName(token.Name)
			e.add(name, xml.Name{Space: inner.namespace, Local: token.Name.Local}, inner.value(),
				slices.Contains(p.lists, name) || slices.Contains(p.lists, token.Name.Local))
		case xml.EndElement:
			if token.Name != start.Name {
				return p.invalid("<" + fullName(start.Name) + "> is closed by </" + fullName(token.Name) + ">")
			}
			return nil
		}
	}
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
