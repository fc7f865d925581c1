package sqldb

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/internal/format/record"
)

// Only PostgreSQL has arrays, so their text is in its syntax: {1,NULL,"a b"}.

func appendArray(dst []byte, c *Column, v record.Value, zone *time.Location) ([]byte, error) {
	if v.Kind() != record.List {
		return nil, fmt.Errorf("%s is not a list", shown(v))
	}
	dst = append(dst, '{')
	for i, item := range v.Items() {
		if i > 0 {
			dst = append(dst, ',')
		}
		var err error
		if item.Kind() == record.List && c.Item.Type != JSON {
			dst, err = appendArray(dst, c, item, zone)
		} else {
			dst, err = appendItem(dst, c.Item, item, zone)
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return append(dst, '}'), nil
}

func appendItem(dst []byte, c *Column, v record.Value, zone *time.Location) ([]byte, error) {
	data, t, err := appendData(nil, c, v, zone)
	switch {
	case err != nil:
		return nil, err
	case t == Null:
		return append(dst, "NULL"...), nil
	case t == Bytes:
		data = hex.AppendEncode([]byte(`\x`), data)
	}
	dst = append(dst, '"')
	for _, b := range data {
		if b == '"' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"'), nil
}

var errArray = errors.New("the array is cut short")

// decodeArray reads the array that starts at data's first brace, and returns what follows it.
func decodeArray(data []byte, item *Column, zone *time.Location) (record.Value, []byte, error) {
	_, data, _ = bytes.Cut(data, []byte("{"))
	var items []record.Value
	for len(data) > 0 {
		var value record.Value
		var err error
		switch data[0] {
		case '}':
			return record.NewList(items), data[1:], nil
		case '{':
			value, data, err = decodeArray(data, item, zone)
		default:
			value, data, err = decodeItem(data, item, zone)
		}
		if err != nil {
			return value, nil, err
		}
		items = append(items, value)
		data = bytes.TrimPrefix(data, []byte(","))
	}
	return record.Value{}, nil, errArray
}

func decodeItem(data []byte, item *Column, zone *time.Location) (value record.Value, rest []byte, err error) {
	text, rest := cutItem(data)
	if data[0] != '"' && string(text) == "NULL" {
		return value, rest, nil
	}
	if item.Type == Bytes {
		text, err = hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`)))
		if err != nil {
			return value, nil, err
		}
	}
	value, err = decode(nil, Cell{item.Type, text}, item, zone)
	return value, rest, err
}

func cutItem(data []byte) (text, rest []byte) {
	inQuotes := false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '"':
			inQuotes = !inQuotes
		case b == '\\' && i+1 < len(data):
			i++
			text = append(text, data[i])
		case !inQuotes && (b == ',' || b == '}'):
			return text, data[i:]
		default:
			text = append(text, b)
		}
	}
	return text, nil
}
