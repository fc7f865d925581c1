package rules

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
)

// formatFunctions read and write data that is held within a field, as a card of that format would.
var formatFunctions = map[string]function{
	"toXML":            {1, 1, encodeAs((*call).xmlCodec)},
	"fromXML":          {1, 1, fromXML},
	"toCSV":            {1, 3, encodeAs((*call).csvCodec)},
	"fromCSV":          {1, 3, fromCSV},
	"fromDecimalBytes": {1, 2, fromDecimalBytes},
}

// csvCodec takes a delimiter and columns from the second and third arguments, if there are any.
func (c *call) csvCodec() format.Codec {
	options := csv.Options{Delimiter: c.textOr(1, "")}
	if c.has(2) {
		for _, column := range c.list(2) {
			name, err := toText(column)
			c.fail(err)
			options.Columns = append(options.Columns, name)
		}
	}
	codec, err := csv.New(options)
	c.fail(err)
	return codec
}

func (c *call) xmlCodec() format.Codec {
	codec, err := xml.New(xml.Options{})
	c.fail(err)
	return codec
}

func encodeAs(codecOf func(*call) format.Codec) func(*call) value {
	return func(c *call) value {
		codec := codecOf(c)
		if c.err != nil {
			return value{}
		}
		data, err := codec.Encode(context.Background(), nil, c.args[0])
		return c.result(record.ViewText(data), err)
	}
}

// chargeParsed pays for a text's copy and its fields before they are built.
func (c *call) chargeParsed(text string, fields int) bool {
	c.paid = true
	return c.err == nil && c.succeeds(c.state.charge(len(text)+fields*(record.FieldSize+record.ItemSize)))
}

func fromXML(c *call) value {
	text, options := c.text(0), xml.Options{}
	// Text has been decoded already, so its declaration no longer says what its bytes are.
	if !c.args[0].Binary() && utf8.ValidString(text) {
		options.Encoding = "utf-8"
	}
	codec, err := xml.New(options)
	if !c.succeeds(err) || !c.chargeParsed(text, strings.Count(text, "<")+strings.Count(text, "=")) {
		return value{}
	}
	return c.result(codec.Decode(context.Background(), nil, []byte(text)))
}

// fromCSV always gives a list, so that a rule need not ask how many rows there are.
func fromCSV(c *call) value {
	text, codec := c.text(0), c.csvCodec()
	if !c.chargeParsed(text, 0) {
		return value{}
	}
	var rows []value
	for reader := codec.NewReader(strings.NewReader(text), c.state.Warn); ; {
		row, err := reader.Read(context.Background(), nil)
		if errors.Is(err, io.EOF) {
			break
		}
		if !c.succeeds(err) || !c.succeeds(c.state.charge(row.Value.Size()+record.ItemSize)) {
			return value{}
		}
		rows = append(rows, row.Value)
	}
	if rows == nil && !c.has(2) && strings.TrimSpace(text) != "" {
		// Most likely the one line was data, which must not vanish as a header.
		return c.fail(hinted(`if it has no header, name its cells: fromCSV(x, ",", ["id", "name"])`, "the text has no row under its header"))
	}
	return record.NewList(rows)
}

// fromDecimalBytes reads the Decimal of Kafka Connect, as Debezium sends it: an integer
// in two's complement, high byte first, which JSON holds as Base64.
func fromDecimalBytes(c *call) value {
	const mostBytes, mostScale = 415, 1000 // 1,000 digits
	if c.args[0].IsNil() {
		return value{}
	}
	if !c.has(1) { // a VariableScaleDecimal
		data, _ := c.args[0].Get("value")
		scale, ok := c.args[0].Get("scale")
		if !ok {
			return c.fail(hinted("give the column's scale as the second argument", "%w", mismatch("an object with scale and value", c.args[0])))
		}
		c.args = []value{data, scale}
	}
	data, scale := c.text(0), c.int(1)
	if !c.args[0].Binary() {
		data = fromBase64(c).Text()
	}
	if data == "" || len(data) > mostBytes || max(scale, -scale) > mostScale {
		return c.fail(fmt.Errorf("a decimal has 1 to %d bytes and a scale within ±%d, not %d and %d", mostBytes, mostScale, len(data), scale))
	}
	unscaled := new(big.Int).SetBytes([]byte(data))
	if data[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return record.NewDecimal(decimal.NewFromBigInt(unscaled, int32(-scale)))
}
