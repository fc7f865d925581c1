package rules

import (
	"errors"
	"time"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/config/timespan"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// Changes is a map's state, as one unit of work reads and changes it. Host.Mark covers it too.
type Changes interface {
	Next(name string) (int64, error)
	// Remember copies v. Nil forgets the key, and a lifetime of 0 has no end.
	Remember(key string, v record.Value, lifetime time.Duration) error
	Recall(a *record.Arena, key string) (record.Value, error)
}

var stateFunctions = map[string]function{
	"next":     {1, 1, nextNumber},
	"remember": {2, 3, remember},
	"recall":   {1, 1, recallValue},
}

// Counts reports whether the rule calls next.
func (r *Rule) Counts() bool { return r.counts }

// noteState notes what a call does to the map's state, and reports whether the rule may do that.
func (c *compiler) noteState(n ast.Node, name string) bool {
	if _, usesState := stateFunctions[name]; !usesState {
		return true
	}
	if !c.scope.State {
		c.refuse(n, hinted("it works in the outputs of a map that has the key state: NAME", "%s needs the map's state", name))
		return false
	}
	if name != "recall" {
		c.puts++
		c.rule.acts = true
	}
	c.rule.counts = c.rule.counts || name == "next"
	return true
}

func nextNumber(c *call) value {
	name := argument(c, 0, StateKey)
	if c.err != nil {
		return value{}
	}
	n, err := c.state.Changes.Next(name)
	return c.result(record.NewInt(n), err)
}

func remember(c *call) value {
	key := argument(c, 0, StateKey)
	var lifetime time.Duration
	if c.has(2) {
		lifetime = argument(c, 2, toLifetime)
	}
	if c.err != nil {
		return value{}
	}
	return c.fail(c.state.Changes.Remember(key, c.args[1], lifetime))
}

func recallValue(c *call) value {
	key := argument(c, 0, StateKey)
	if c.err != nil {
		return value{}
	}
	return c.result(c.state.Changes.Recall(c.state.arena, key))
}

func toLifetime(v value) (lifetime time.Duration, err error) {
	switch v = v.Content(); v.Kind() {
	case record.Duration:
		lifetime = v.Duration()
	case record.Text:
		lifetime, err = timespan.Parse(v.Text())
	default:
		err = mismatch(`a length of time such as "30d"`, v)
	}
	if err == nil && lifetime <= 0 {
		err = hinted("remember nil to forget a key", "the length of time must be above 0")
	}
	return lifetime, err
}

// StateKey returns v as a key of the state, where 7, 7.0 and "7" are one. A list makes one key of several parts.
// Nil and empty text are refused, since all the messages that lack a field would share them.
func StateKey(v record.Value) (string, error) {
	if v.Kind() != record.List {
		key, err := keyPart(v)
		if err == nil && key == "" {
			err = errEmptyKey
		}
		return key, err
	}
	parts, empty := make([]value, len(v.Items())), true
	for i, item := range v.Items() {
		part, err := keyPart(item)
		if err != nil {
			return "", err
		}
		parts[i], empty = record.NewText(part), empty && part == ""
	}
	if empty {
		return "", errEmptyKey
	}
	key, err := json.Append(nil, record.NewList(parts))
	return string(key), err
}

var errEmptyKey = errors.New("the key is empty")

func keyPart(v value) (string, error) {
	if v.Kind() == record.Time {
		return v.Time().UTC().Format(time.RFC3339Nano), nil
	}
	key, ok := v.Key()
	if !ok {
		return "", mismatch("a key: text, a number or a list of those", v)
	}
	return key, nil
}
