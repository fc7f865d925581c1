package rules

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

var textFunctions = map[string]function{
	"string":      {1, 1, stringOf},
	"upper":       {1, 1, recase(strings.ToUpper)},
	"lower":       {1, 1, recase(strings.ToLower)},
	"trim":        {1, 2, trim},
	"trimPrefix":  {2, 2, func(c *call) value { return c.part(strings.TrimPrefix(c.text(0), c.text(1))) }},
	"trimSuffix":  {2, 2, func(c *call) value { return c.part(strings.TrimSuffix(c.text(0), c.text(1))) }},
	"hasPrefix":   {2, 2, func(c *call) value { return record.NewBool(strings.HasPrefix(c.text(0), c.text(1))) }},
	"hasSuffix":   {2, 2, func(c *call) value { return record.NewBool(strings.HasSuffix(c.text(0), c.text(1))) }},
	"indexOf":     {2, 2, position(strings.Index)},
	"lastIndexOf": {2, 2, position(strings.LastIndex)},
	"split":       {2, 3, split},
	"join":        {1, 2, join},
	"replace":     {3, 4, replace},
	"repeat":      {2, 2, repeat},
	"padLeft":     {2, 3, padLeft},
	"padRight":    {2, 3, func(c *call) value { text, fill := padding(c); return record.NewText(text + fill) }},
	"toJSON":      {1, 1, toJSON},
	"fromJSON":    {1, 1, fromJSON},
	"toBase64":    {1, 1, toBase64},
	"fromBase64":  {1, 1, fromBase64},
}

// part returns text that was cut from the first argument. A piece of a CSV cell
// may be a number as much as the cell may.
func (c *call) part(text string) value { return c.existing(c.args[0].Content().Derive(text)) }

// fits checks the size of a result, base + count*each, before it is made.
func (c *call) fits(base, count, each int) bool {
	if base > record.MaxSize || each > 0 && count > (record.MaxSize-base)/each {
		c.fail(errTooLarge)
	}
	return c.err == nil
}

func stringOf(c *call) value {
	v := c.args[0].Content()
	if v.Kind() == record.List || v.Kind() == record.Object {
		return c.fail(hinted("use toJSON or join", "%w", mismatch("a single value", v)))
	}
	c.paid = v.Kind() == record.Text
	return record.NewText(argument(c, 0, plainText))
}

func recase(change func(string) string) func(*call) value {
	return func(c *call) value {
		text := c.text(0)
		if !utf8.ValidString(text) {
			return c.fail(hinted("give the card a format and an encoding", "%s is not UTF-8", describe(c.args[0])))
		}
		return record.NewText(change(text))
	}
}

func trim(c *call) value {
	if c.has(1) {
		return c.part(strings.Trim(c.text(0), c.text(1)))
	}
	return c.part(strings.TrimSpace(c.text(0)))
}

func position(search func(text, part string) int) func(*call) value {
	return func(c *call) value {
		text := c.text(0)
		at := search(text, c.text(1))
		if at > 0 {
			at = lengthOf(c.args[0], text[:at])
		}
		return newInt(at)
	}
}

func split(c *call) value {
	text, separator, most := c.text(0), c.text(1), c.intOr(2, -1)
	if len(text) >= longText {
		if count := strings.Count(text, separator) + 1; most < 0 || most > count {
			most = count
		}
		if !c.succeeds(c.state.afford(most * 2 * record.ItemSize)) { // each is held twice below
			return value{}
		}
	}
	parts := strings.SplitN(text, separator, most)
	items, err := c.state.newItems(len(parts))
	c.fail(err)
	for i := range items {
		items[i] = c.part(parts[i])
	}
	return record.NewList(items)
}

func join(c *call) value {
	items, glue := c.list(0), c.textOr(1, "")
	var joined strings.Builder
	for i, item := range items {
		text, err := plainText(item)
		c.fail(err)
		if !c.fits(joined.Len(), 1, len(glue)+len(text)) {
			break
		}
		if i > 0 {
			joined.WriteString(glue)
		}
		joined.WriteString(text)
	}
	return record.NewText(joined.String())
}

func replace(c *call) value {
	text, old, replacement, most := c.text(0), c.text(1), c.text(2), c.intOr(3, -1)
	count := strings.Count(text, old)
	if most >= 0 {
		count = min(count, most)
	}
	if !c.fits(len(text), count, len(replacement)-len(old)) {
		return value{}
	}
	return c.args[0].Content().Derive(strings.Replace(text, old, replacement, count))
}

func repeat(c *call) value {
	text, count := c.text(0), c.int(1)
	if count < 0 {
		return c.fail(fmt.Errorf("cannot repeat %d times", count))
	}
	if !c.fits(0, count, len(text)) {
		return value{}
	}
	return record.NewText(strings.Repeat(text, count))
}

// padLeft puts zeros after a number's sign.
func padLeft(c *call) value {
	text, fill := padding(c)
	if strings.HasPrefix(fill, "0") && text != "" && (text[0] == '-' || text[0] == '+') && numeric(text) {
		return record.NewText(text[:1] + fill + text[1:])
	}
	return record.NewText(fill + text)
}

// padding returns the first argument as text, and what it lacks of the width.
func padding(c *call) (text, fill string) {
	text, fill = argument(c, 0, plainText), c.textOr(2, " ")
	missing := max(c.int(1)-lengthOf(c.args[0], text), 0)
	if utf8.RuneCountInString(fill) != 1 {
		c.fail(errors.New("the fill must be one character"))
	}
	if !c.fits(len(text), missing, len(fill)) {
		return "", ""
	}
	return text, strings.Repeat(fill, missing)
}

func toJSON(c *call) value {
	s := c.state
	text, err := json.Append(s.scratch[:0], c.args[0])
	if err != nil {
		return c.fail(err)
	}
	s.keep(text)
	return record.NewText(s.arena.Copy(text))
}

func fromJSON(c *call) value {
	s, text := c.state, strings.TrimPrefix(c.text(0), "\ufeff")
	// Every item and field follows one of these. While it parses, the parser holds each several times.
	size := (strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")) * record.FieldSize
	if !c.succeeds(s.afford(2*size)) || !c.succeeds(s.charge(size+len(text))) {
		return value{}
	}
	return c.existing(c.result(json.Parse(s.arena, text)))
}

func toBase64(c *call) value {
	text := c.text(0)
	if !c.fits(0, len(text)/3, 4) {
		return value{}
	}
	return record.NewText(base64.StdEncoding.EncodeToString([]byte(text)))
}

// fromBase64 also reads the URL alphabet, wrapped lines and missing padding.
func fromBase64(c *call) value {
	var joined strings.Builder
	for line := range strings.FieldsSeq(c.text(0)) {
		joined.WriteString(line)
	}
	text, alphabet := joined.String(), base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		alphabet = base64.RawURLEncoding
	}
	data, err := alphabet.DecodeString(strings.TrimRight(text, "="))
	return c.result(record.NewBinary(string(data)), err)
}
