package xml

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
)

// A writer keeps the first error, after which its output means nothing.
type writer struct {
	out      []byte
	limit    int
	prefixes record.Builder // the namespace prefixes in scope
	err      error
}

// appendDocument appends the document whose root element is v's one field.
func (c *codec) appendDocument(dst []byte, v record.Value) ([]byte, error) {
	return appendElement(dst, c.declaration(), v)
}

func (c *codec) declaration() string {
	if c.Charset == nil {
		return `<?xml version="1.0" encoding="UTF-8"?>`
	}
	return `<?xml version="1.0" encoding="` + c.Name + `"?>`
}

// appendElement appends a declaration, and then v's one field as an element.
func appendElement(dst []byte, declaration string, v record.Value) ([]byte, error) {
	root := v.Fields()
	if len(root) != 1 || root[0].Value.Kind() == record.List {
		return nil, fault.Hint(fault.New(fault.BadOutput, "an XML document needs exactly one root element"),
			"give the rule one outer field that is not a list, as in {invoice: {id: 7}}")
	}
	w := writer{out: dst, limit: len(dst) + record.MaxSize}
	w.write(declaration)
	w.element(root[0].Name, root[0].Value, 1)
	return w.out, w.err
}

func (w *writer) write(pieces ...string) {
	for _, piece := range pieces {
		if len(w.out)+len(piece) > w.limit {
			w.fail("split it into several messages", "the output is %s", record.OverLimit)
			return
		}
		w.out = append(w.out, piece...)
	}
}

func (w *writer) fail(hint, format string, args ...any) {
	if w.err == nil {
		w.err = fault.Hint(fault.New(fault.BadOutput, format, args...), "%s", hint)
	}
}

func (w *writer) element(name string, v record.Value, depth int) {
	switch {
	case depth > record.MaxDepth:
		w.fail("flatten it", "the output is %s", record.TooDeep)
	case v.Kind() == record.List:
		w.fail("wrap each inner list in an object, as in {item: ...}", "<%s> holds a list within a list", name)
	}
	if w.err != nil {
		return
	}
	fields, outer := v.Members(), len(w.prefixes.Fields)
	w.startTag(name, fields)
	content := len(w.out)
	if v.Kind() != record.Object && v.Kind() != record.Table {
		w.text(name, v, false)
	}
	if order := v.Order(); order != nil {
		fields = record.InOrder(fields, order)
	}
	for _, field := range fields {
		switch {
		case strings.HasPrefix(field.Name, "@"):
		case field.Name == record.TextField:
			w.text(name, field.Value, false)
		case field.Value.Kind() == record.List:
			for _, item := range field.Value.Items() {
				w.element(field.Name, item, depth+1)
			}
		default:
			w.element(field.Name, field.Value, depth+1)
		}
	}
	w.prefixes.Truncate(outer)
	if len(w.out) == content {
		w.out = append(w.out[:content-1], "/>"...)
	} else {
		w.write("</", name, ">")
	}
}

func (w *writer) startTag(name string, fields []record.Field) {
	for _, field := range fields {
		if prefix, ok := strings.CutPrefix(field.Name, "@xmlns:"); ok && !field.Value.IsNil() {
			w.prefixes.Slot(prefix)
		}
	}
	w.checkName(name)
	w.write("<", name)
	for _, field := range fields {
		if attribute, ok := strings.CutPrefix(field.Name, "@"); ok && !field.Value.IsNil() {
			w.checkName(attribute)
			w.write(" ", attribute, `="`)
			w.text(field.Name, field.Value, true)
			w.write(`"`)
		}
	}
	w.write(">")
}

// checkName keeps a name that came from a message from becoming markup.
func (w *writer) checkName(name string) {
	prefix, local, prefixed := strings.Cut(name, ":")
	switch {
	case !isXMLName(prefix) || prefixed && !isXMLName(local):
		w.fail("a name starts with a letter or _, and has no spaces", "%s cannot be a name in XML", record.Excerpt(name))
	case prefixed && !w.declared(prefix):
		w.fail(fmt.Sprintf(`add the field "@xmlns:%s" to it or to an element around it`, prefix),
			"the namespace prefix of %s is not declared", name)
	}
}

func (w *writer) declared(prefix string) bool {
	_, inScope := w.prefixes.Position(prefix)
	return inScope || prefix == "xml" || prefix == "xmlns"
}

func isXMLName(name string) bool {
	for i, r := range name {
		starts := r == '_' || unicode.IsLetter(r) && (r < utf8.RuneSelf || r >= 'À')
		follows := r == '-' || r == '.' || r == '·' || unicode.IsDigit(r) || unicode.IsMark(r)
		if !starts && (i == 0 || !follows) {
			return false
		}
	}
	return name != ""
}

// Line ends are escaped so that they survive parsing, and a document stays on one line.
var (
	textEscapes      = []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", "\n", "&#10;"}
	textEscaper      = strings.NewReplacer(textEscapes...)
	attributeEscaper = strings.NewReplacer(slices.Concat(textEscapes, []string{`"`, "&quot;", "\t", "&#9;"})...)
)

func (w *writer) text(owner string, v record.Value, attribute bool) {
	if w.err != nil {
		return
	}
	var buffer [64]byte
	plain, err := record.AppendText(buffer[:0], v)
	if err != nil {
		w.fail("pick a field of it, or wrap it in toJSON or join", "%s: %w", owner, err)
		return
	}
	text := jsonscan.View(plain)
	forbidden := func(r rune) bool { return r < ' ' && !jsonscan.IsSpace(byte(r)) || r == 0xfffe || r == 0xffff }
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, forbidden):
		w.fail("wrap binary data in toBase64", "%s: XML cannot hold the characters of %s", owner, record.Excerpt(text))
	case attribute:
		w.escape(text, attributeEscaper)
	default:
		w.escape(text, textEscaper)
	}
}

// escape goes piece by piece, since escapes can make a text six times as long.
func (w *writer) escape(text string, escaper *strings.Replacer) {
	for text != "" && w.err == nil {
		n := min(len(text), 1<<20)
		w.write(escaper.Replace(text[:n]))
		text = text[n:]
	}
}
