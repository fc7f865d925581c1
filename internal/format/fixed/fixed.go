// Package fixed is the format fixed: records whose fields have set widths, as a COBOL copybook or the card lists them.
package fixed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/text"
)

// Format is its row in the table of formats.
var Format = &format.Format{Name: "fixed", New: fromCard, Keys: []format.Key{
	text.EncodingKey,
	{Name: "copybook"},
	{Name: "fields"},
	{Name: "records"},
	{Name: "occurs"},
	{Name: "floats"},
	{Name: "byte_order"},
	{Name: "choose", Side: "input"},
	text.LineEndKey,
}}

// framing is how the records of a file are kept apart.
type framing string

const (
	oneLength framing = "fixed"
	lines     framing = "lines"
	rdw       framing = "rdw"
)

type codec struct {
	layout *copybook.Layout
	*plan
	charset *charset
	path    string // of the copybook, if there is one
	framing framing
	lineEnd []byte
	// keepsMax says that a table takes the room of all its entries, however few it has.
	keepsMax bool
	ieee     bool
	// littleEndian says that COMP-5 and floats have their low byte first.
	littleEndian bool
	choose       []yamlfile.Entry
	// variables is the most that a rule of choose has.
	variables          int
	decoders, encoders sync.Pool
}

func fromCard(card format.Card) (format.Codec, error) {
	c := &codec{
		framing:  framing(cmp.Or(card.Get("records").Choice(string(oneLength), string(lines), string(rdw)), string(oneLength))),
		keepsMax: card.Get("occurs").Choice("actual", "max") == "max",
		ieee:     card.Get("floats").Choice("ibm", "ieee") == "ieee",
	}
	var err error
	c.charset, err = newCharset(card.Get("encoding").Text())
	if err != nil {
		return nil, err
	}
	if err := c.readLayout(card); err != nil {
		return nil, err
	}
	c.plan = newPlan(c.layout)
	if err := c.readByteOrder(card); err != nil {
		return nil, err
	}
	if !card.Output {
		c.choose = card.Get("choose").Entries()
	}
	crlf := text.WantsCRLF(card)
	c.lineEnd = c.charset.fromASCII(nil, text.LineEnd(crlf))
	switch {
	case crlf && c.framing != lines:
		return nil, fault.Hint(errors.New("line_end needs records: lines"), "add that, or remove line_end")
	case c.framing == lines && c.binary != nil:
		return nil, fault.Hint(fmt.Errorf("%s is %s, whose bytes may look like a line end", c.binary.Label(), c.binary.Type),
			"have the file transferred as binary, and set records to fixed or rdw")
	}
	return c, nil
}

func (c *codec) readLayout(card format.Card) (err error) {
	path, fields := card.Get("copybook"), card.Get("fields")
	if path.Present() == fields.Present() {
		return fault.Hint(errors.New("format fixed needs either copybook or fields"), "write copybook: FILE, or fields: {name: X(12), amount: 9(6)V99}")
	}
	if fields.Present() {
		root, count := new(copybook.Item), 0
		if err := addFields(root, fields, &count); err != nil {
			return err
		}
		c.layout, err = copybook.New(root)
		return err
	}
	c.path = path.Text()
	if !filepath.IsAbs(c.path) {
		c.path = filepath.Join(card.Dir, c.path)
	}
	source, err := textfile.ReadUnchecked(c.path) // its comments may be in any encoding
	if err != nil {
		return err
	}
	c.layout, err = copybook.Parse(source)
	if err != nil {
		return fmt.Errorf("%s: %w", c.path, err)
	}
	return nil
}

// fillerPattern allows a number, since the keys of a mapping must differ.
var fillerPattern = regexp.MustCompile(`^FILLER\d*$`)

func addFields(group *copybook.Item, fields yamlfile.Value, count *int) error {
	for _, entry := range fields.Entries() {
		*count++
		if *count > copybook.MaxItems {
			return copybook.ErrTooManyItems
		}
		var err error
		it := &copybook.Item{Name: entry.Key}
		if entry.Value.IsMapping() {
			err = addFields(it, entry.Value, count)
		} else {
			it, err = copybook.Field(entry.Key, entry.Value.Required().Text())
		}
		if err != nil {
			return err
		}
		if fillerPattern.MatchString(copybook.Fold(it.Name)) {
			it.Name = ""
		}
		group.Add(it)
	}
	return nil
}

// Files implements card.Dependent.
func (c *codec) Files() []string {
	if c.path == "" {
		return nil
	}
	return []string{c.path}
}

// Decode reads one record, which has no descriptor word.
func (c *codec) Decode(_ context.Context, a *record.Arena, data []byte) (record.Value, error) {
	if c.framing == lines {
		data = c.charset.trimLineEnd(data)
	}
	err := c.checkEncoding(data)
	if err != nil {
		return record.Value{}, err
	}
	v, err := c.decode(a, data)
	if err != nil {
		return record.Value{}, withCause(err, cmp.Or(c.encodingCause(data), c.messageCause(data)))
	}
	return v, nil
}

// Encode writes one record, without a line end or a descriptor word.
func (c *codec) Encode(_ context.Context, dst []byte, v record.Value) ([]byte, error) {
	return c.encode(dst, v)
}
