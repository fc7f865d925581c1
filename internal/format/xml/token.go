package xml

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

type tokenKind int

const (
	otherToken tokenKind = iota // a comment, a processing instruction or a DOCTYPE
	textToken
	startToken
	endToken
)

// A tokenizer reads ordinary tags and text in place. It hands every other token to encoding/xml,
// which is several times slower, and so that alone decides what is refused and in which words.
// It expands no entity that a document declares, and opens no file.
type tokenizer struct {
	source string
	at     int
	arena  *record.Arena

	// The latest token.
	text       string // or the element's name, with its prefix
	attributes []attribute
	empty      bool // the tag ends in "/>"
}

type attribute struct{ name, value string }

// What a byte can be part of, as far as the tokenizer reads it by itself.
const (
	inText = 1 << iota
	inValue
	inName
	startsName
	isSpace
	needsCare // it is in text only if it is part of valid UTF-8, or once line ends are normalised
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c == '_', 'a' <= c|0x20 && c|0x20 <= 'z':
			table[c] = inText | inValue | inName | startsName
		case c == '-', c == '.', '0' <= c && c <= '9':
			table[c] = inText | inValue | inName
		case c == ' ':
			table[c] = inText | inValue | isSpace
		case c == '\n', c == '\t':
			table[c] = inText | isSpace
		case c == '\r':
			table[c] = inText | isSpace | needsCare
		case c == '"', c == '\'':
			table[c] = inText
		case c < ' ', c == '<', c == '&', c == '>', c == 0xef: // the last may begin U+FFFE or U+FFFF
		case c >= utf8.RuneSelf:
			table[c] = inText | inValue | needsCare
		default:
			table[c] = inText | inValue
		}
	}
	return table
}()

// next reads a token, or returns io.EOF.
func (t *tokenizer) next() (tokenKind, error) {
	kind, end := otherToken, 0
	switch {
	case t.at == len(t.source):
		return kind, io.EOF
	case t.source[t.at] != '<':
		kind, end = textToken, t.scanText()
	case t.byteAt(t.at+1) == '/':
		kind, end = endToken, t.scanEndTag()
	default:
		kind, end = startToken, t.scanStartTag()
	}
	if end == 0 {
		return t.unusual()
	}
	t.at = end
	return kind, nil
}

func (t *tokenizer) byteAt(i int) byte {
	if uint(i) < uint(len(t.source)) {
		return t.source[i]
	}
	return 0
}

// span returns where the bytes of a class that start at i end, and all the classes that they have.
func (t *tokenizer) span(i int, class uint8) (end int, seen uint8) {
	for source := t.source; uint(i) < uint(len(source)) && classes[source[i]]&class != 0; i++ {
		seen |= classes[source[i]]
	}
	return i, seen
}

// Each scan returns where its token ends, or 0 if that is not an ordinary one.

func (t *tokenizer) scanText() int {
	end, seen := t.span(t.at, inText)
	for t.byteAt(end) == '&' {
		_, size := predefinedEntity(t.source[end:])
		if size == 0 {
			return 0
		}
		end, _ = t.span(end+size, inText)
		seen = needsCare
	}
	t.text = t.source[t.at:end]
	if end < len(t.source) && t.source[end] != '<' || seen&needsCare != 0 && !utf8.ValidString(t.text) {
		return 0
	}
	if seen&needsCare != 0 {
		t.text = unescape(t.arena, t.text)
	}
	return end
}

// predefinedEntity returns the character that text starts with a reference to, and a size of 0 if there is none.
func predefinedEntity(text string) (c byte, size int) {
	for i, reference := range [...]string{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"} {
		if strings.HasPrefix(text, reference) {
			return `&<>"'`[i], len(reference)
		}
	}
	return 0, 0
}

// unescape replaces predefined entities, and ends every line with a line feed alone (XML 1.0, section 2.11).
func unescape(a *record.Arena, text string) string {
	out := a.Room(len(text))
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '&':
			c, size := predefinedEntity(text[i:])
			out, i = append(out, c), i+size-1
		case c != '\r':
			out = append(out, c)
		case !strings.HasPrefix(text[i+1:], "\n"):
			out = append(out, '\n')
		}
	}
	return jsonscan.View(out)
}

// nameEnd returns i if no name starts there. A name has at most one colon, after its prefix.
func (t *tokenizer) nameEnd(i int) int {
	if classes[t.byteAt(i)]&startsName == 0 {
		return i
	}
	end, _ := t.span(i, inName)
	if t.byteAt(end) == ':' && classes[t.byteAt(end+1)]&inName != 0 {
		end, _ = t.span(end+1, inName)
	}
	return end
}

func (t *tokenizer) scanEndTag() int {
	start := t.at + len("</")
	end := t.nameEnd(start)
	if end == start || t.byteAt(end) != '>' {
		return 0
	}
	t.text = t.source[start:end]
	return end + 1
}

func (t *tokenizer) scanStartTag() int {
	start := t.at + len("<")
	end := t.nameEnd(start)
	t.text, t.attributes = t.source[start:end], t.attributes[:0]
	for end > start {
		start, _ = t.span(end, isSpace)
		if t.empty = t.byteAt(start) == '/'; t.empty && t.byteAt(start+1) == '>' {
			return start + len("/>")
		}
		if t.byteAt(start) == '>' {
			return start + len(">")
		}
		if start == end {
			return 0
		}
		end = t.scanAttribute(start)
	}
	return 0
}

func (t *tokenizer) scanAttribute(start int) int {
	equals := t.nameEnd(start)
	quote := t.byteAt(equals + 1)
	if equals == start || t.byteAt(equals) != '=' || quote != '"' && quote != '\'' {
		return 0
	}
	end, seen := t.span(equals+2, inValue)
	value := t.source[equals+2 : end]
	if t.byteAt(end) != quote || seen&needsCare != 0 && !utf8.ValidString(value) {
		return 0
	}
	t.attributes = append(t.attributes, attribute{t.source[start:equals], value})
	return end + 1
}

var attributeSpaces = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// unusual has encoding/xml read the next token.
func (t *tokenizer) unusual() (tokenKind, error) {
	from := t.at
	decoder := xml.NewDecoder(strings.NewReader(t.source[from:]))
	token, err := decoder.RawToken()
	t.at += int(decoder.InputOffset())
	switch token := token.(type) {
	case xml.CharData:
		t.text = jsonscan.View(token)
		return textToken, err
	case xml.EndElement:
		t.text = fullName(token.Name)
		return endToken, err
	case xml.StartElement:
		tag := t.source[from:t.at]
		// Tabs and line ends in attributes are spaces (XML 1.0, section 3.3.3).
		// Only the source tells them from references such as &#10;, which stay.
		if slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return strings.ContainsAny(a.Value, "\n\t") }) {
			var spaced xml.Token
			spaced, err = xml.NewDecoder(strings.NewReader(attributeSpaces.Replace(tag))).RawToken()
			token, _ = spaced.(xml.StartElement)
		}
		t.text, t.attributes, t.empty = fullName(token.Name), t.attributes[:0], strings.HasSuffix(tag, "/>")
		for _, a := range token.Attr {
			t.attributes = append(t.attributes, attribute{fullName(a.Name), a.Value})
		}
		return startToken, err
	}
	return otherToken, err
}

func fullName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// splitName is the reverse of fullName.
func splitName(name string) (prefix, local string) {
	if i := strings.IndexByte(name, ':'); i > 0 && i < len(name)-1 {
		return name[:i], name[i+1:]
	}
	return "", name
}
