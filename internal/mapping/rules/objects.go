package rules

import (
	"errors"
	"slices"

	"kafka-adapter/internal/format/record"
)

var objectFunctions = map[string]function{
	"get":       {2, 2, get},
	"keys":      {1, 1, eachField(0, func(f record.Field) value { return record.NewText(f.Name) })},
	"values":    {1, 1, eachField(0, func(f record.Field) value { return f.Value })},
	"toPairs":   {1, 1, eachField(2, func(f record.Field) value { return record.NewList([]value{record.NewText(f.Name), f.Value}) })},
	"fromPairs": {1, 1, fromPairs},
	"merge":     {2, many, merge},
	"omit":      {2, many, omit},
	"type":      {1, 1, func(c *call) value { return record.NewText(typeNames[c.args[0].Kind()]) }},
}

var typeNames = map[record.Kind]string{
	record.Nil: "nil", record.Bool: "bool", record.Number: "number", record.Text: "string", record.List: "array",
	record.Object: "map", record.Table: "map", record.Time: "date", record.Duration: "duration",
}

func get(c *call) value {
	if c.args[0].IsNil() {
		return value{}
	}
	found, err := c.state.index(c.args[0], c.args[1], true)
	if errors.Is(err, errNoItem) {
		return value{}
	}
	return c.existing(c.result(found, err))
}

// eachField lists an item for each field. An item that is a new list has inner items of its own.
func eachField(inner int, item func(record.Field) value) func(*call) value {
	return func(c *call) value {
		fields := c.fields(0)
		if !c.succeeds(c.state.charge(len(fields) * inner * record.ItemSize)) {
			return value{}
		}
		items := c.state.arena.Values(len(fields))
		for i, field := range fields {
			items[i] = item(field)
		}
		return record.NewList(items)
	}
}

func fromPairs(c *call) value {
	var object record.Builder
	for _, pair := range c.list(0) {
		items := pair.Items()
		if len(items) != 2 {
			return c.fail(mismatch("a pair, [name, value]", pair))
		}
		name, err := toKey(items[0])
		if err == nil {
			err = c.state.charge(keySize(items[0], name))
		}
		if err != nil {
			return c.fail(err)
		}
		object.Set(name, items[1])
	}
	return record.NewObject(object.Fields)
}

func merge(c *call) value {
	if all := c.args[0].Fields(); c.state.onHeap() && len(all) >= wideObject && !slices.ContainsFunc(c.args, needsOrder) {
		for i := 1; i < len(c.args) && c.err == nil; i++ {
			var err error
			all, err = c.state.setFields(all, c.fields(i))
			c.fail(err)
		}
		return c.existing(record.NewObject(all))
	}
	var object record.Builder
	for i := range c.args {
		for _, field := range c.fields(i) {
			object.Set(field.Name, field.Value)
		}
	}
	return c.inOrderOf(record.NewObject(object.Fields), c.args...)
}

func needsOrder(v value) bool { return v.HasOrder() || v.HasRepeats() }

// inOrderOf keeps the order of the XML elements, and the repeats of the headers, that an object was made from.
func (c *call) inOrderOf(object value, sources ...value) value {
	object = object.InOrderOf(sources...).WithRepeatsOf(sources...)
	if object.HasRepeats() {
		c.fail(c.state.charge(len(object.AllFields()) * record.FieldSize))
	}
	c.fail(c.state.charge(len(object.Order()) * record.FieldSize))
	return object
}

// omit matches names as a.b does, so that a CSV column cannot slip through by its letter case.
func omit(c *call) value {
	fields := c.fields(0)
	kept := c.state.arena.Fields(len(fields))[:0]
	for _, field := range fields {
		unwanted := false
		for i := 1; i < len(c.args); i++ {
			unwanted = unwanted || c.args[0].Answers(field.Name, c.text(i))
		}
		if !unwanted {
			kept = append(kept, field)
		}
	}
	return c.inOrderOf(c.args[0].With(kept), c.args[0])
}
