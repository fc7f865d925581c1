package rules

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/format/record"
)

// maxItems bounds a list that is made of other lists, to about record.MaxSize of memory.
const maxItems = 5_000_000

var errTooMany = errors.New("the list is longer than the limit of 5,000,000 items")

var listFunctions = map[string]function{
	"len":     {1, 1, length},
	"list":    {1, 1, asList},
	"first":   {1, 1, func(c *call) value { return itemOrNil(c, 0) }},
	"last":    {1, 1, func(c *call) value { return itemOrNil(c, -1) }},
	"take":    {2, 2, take},
	"reverse": {1, 1, reverse},
	"sort":    {1, 2, sort},
	"uniq":    {1, 1, uniq},
	"concat":  {1, many, concat},
	"flatten": {1, 1, func(c *call) value { return record.NewList(c.flattened(nil, c.list(0), 0)) }},
}

func length(c *call) value {
	switch v := c.args[0]; {
	case v.IsLone() && v.Content().Kind() == record.Text:
		return c.fail(hinted("write len(list(x)) to count elements, or len(string(x)) to count characters",
			"an element may be one of several, or text"))
	case v.IsLone():
		return newInt(1)
	case v.Kind() == record.Text:
		return newInt(c.state.length(v))
	case v.Kind() == record.Table:
		return newInt(v.Entries().Len())
	case v.Kind() == record.List, hasFields(v):
		return newInt(len(v.Items()) + len(v.Fields()))
	default:
		return c.fail(mismatch("text, a list or an object", v))
	}
}

func asList(c *call) value {
	switch v := c.args[0]; v.Kind() {
	case record.List:
		return c.existing(v)
	case record.Nil:
		return record.NewList(nil)
	default:
		c.args[0] = v.AsItem()
		return record.NewList(c.args)
	}
}

func itemOrNil(c *call, i int) value {
	if c.args[0].IsNil() {
		return value{}
	}
	items := c.list(0)
	if len(items) == 0 {
		return value{}
	}
	return c.existing(items[(i+len(items))%len(items)])
}

func take(c *call) value {
	items, count := c.list(0), c.int(1)
	if count < 0 {
		return c.fail(fmt.Errorf("cannot take %d items", count))
	}
	return c.existing(record.NewList(items[:min(count, len(items))]))
}

func reverse(c *call) value {
	items := slices.Clone(c.list(0))
	slices.Reverse(items)
	return record.NewList(items)
}

func sort(c *call) value {
	items := c.list(0)
	return c.result(sortedBy(items, items, record.NewText(c.textOr(1, "asc"))))
}

// sortedBy orders items by their keys, and keeps the order of those that tie.
func sortedBy(items, keys []value, direction value) (_ value, err error) {
	sign := 1
	if direction.Text() == "desc" {
		sign = -1
	} else if direction.Text() != "asc" {
		return value{}, mismatch(`"asc" or "desc"`, direction)
	}
	type keyed struct{ item, key value }
	pairs := make([]keyed, len(items))
	for i := range pairs {
		pairs[i] = keyed{items[i], keys[i]}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) (order int) {
		if err == nil {
			order, err = compare(a.key, b.key)
		}
		return order * sign
	})
	sorted := make([]value, len(items))
	for i, pair := range pairs {
		sorted[i] = pair.item
	}
	return record.NewList(sorted), err
}

func uniq(c *call) value {
	var kept []value
	var key []byte
	seen, size := map[string]bool{}, 0
	for _, item := range c.list(0) {
		key = c.fingerprint(key[:0], item, 0)
		if c.err != nil {
			return value{}
		}
		if !seen[string(key)] {
			size += len(key) + record.FieldSize
			if !c.succeeds(c.state.afford(size)) {
				return value{}
			}
			seen[string(key)] = true
			kept = append(kept, item)
		}
	}
	return record.NewList(kept)
}

// fingerprint appends bytes that are the same for equal values of one kind.
func (c *call) fingerprint(dst []byte, v value, depth int) []byte {
	if depth > record.MaxNesting {
		c.fail(errTooDeep)
	}
	if !c.fits(len(dst), 1, len(v.Text())) {
		return dst
	}
	dst = append(dst, byte(v.Kind()))
	switch v.Kind() {
	case record.List:
		for _, item := range v.Items() {
			dst = c.fingerprint(dst, item, depth+1)
		}
	case record.Object, record.Table:
		byName := func(a, b record.Field) int { return strings.Compare(a.Name, b.Name) }
		for _, field := range slices.SortedFunc(slices.Values(v.Members()), byName) {
			dst = c.fingerprint(dst, record.NewText(field.Name), depth+1)
			dst = c.fingerprint(dst, field.Value, depth+1)
		}
	case record.Time:
		dst, _ = record.AppendText(dst, record.NewTime(v.Time().UTC()))
	case record.Duration:
		dst = strconv.AppendInt(dst, int64(v.Duration()), 10)
	default:
		key, _ := v.Key()
		dst = append(binary.AppendUvarint(dst, uint64(len(key))), key...)
	}
	return append(dst, ';')
}

func concat(c *call) value {
	var all []value
	for i := range c.args {
		items := c.list(i)
		if len(all)+len(items) > maxItems {
			return c.fail(errTooMany)
		}
		var err error
		switch {
		case !c.state.onHeap() || len(all) < longList && (i > 0 || len(items) < longList):
			all, err = append(all, items...), c.state.charge(len(items)*record.ItemSize)
		case i == 0:
			all = items
		default:
			all, err = c.state.appendItems(all, items)
		}
		if err != nil {
			return c.fail(err)
		}
	}
	return c.existing(record.NewList(all))
}

// flattened appends the items to dst, and the items of any that is a list.
func (c *call) flattened(dst, items []value, depth int) []value {
	for _, item := range items {
		switch {
		case c.err != nil:
			return dst
		case depth > record.MaxNesting:
			c.fail(errTooDeep)
		case len(dst) >= maxItems:
			c.fail(errTooMany)
		case item.Kind() == record.List:
			dst = c.flattened(dst, item.Items(), depth+1)
		default:
			dst = append(dst, item.AsItem())
		}
	}
	return dst
}
