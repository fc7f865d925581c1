// Package datum holds what Avro and Protobuf share: how their scalars appear as
// values and in JSON, errors that name a field's path, and the limits on one datum.
package datum

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kafka-adapter/internal/format/record"
)

// Style says how a datum appears.
type Style struct {
	// Strict is the Avro specification's own JSON encoding.
	Strict bool
	// Dates gives timestamps and dates as dates, for rules, and not as text.
	Dates bool
	// Confluent says that the datum goes with a schema's id, as Confluent's serializers write it.
	Confluent bool
	// Frugal refuses a datum that expands to more than a few megabytes, so that many can be decoded at once.
	Frugal bool
	// Warn hears of data that decoding drops.
	Warn func(text string)
}

// Codec reads and writes the datums of one schema. It is safe for concurrent
// use, and each of its errors blames the datum or the value.
type Codec interface {
	// Decode returns a value that may point into data and into a.
	Decode(a *record.Arena, data []byte, style Style) (record.Value, error)
	Encode(dst []byte, v record.Value, style Style) ([]byte, error)
}

// Errors of the limits.
var (
	ErrTooDeep  = errors.New("it is " + record.TooDeep)
	ErrCut      = errors.New("the data ends too early")
	errTooLarge = errors.New("it claims far more items than its size allows")
)

// Budget is the memory that a datum may still expand to. Nulls and defaults take
// no bytes on the wire, so a few bytes could otherwise claim any amount.
type Budget int64

// BudgetFor returns the budget of a whole datum.
func (s Style) BudgetFor(data []byte) Budget {
	const least, perByte = 1 << 20, 4 << 10
	most := int64(record.MaxSize)
	if s.Frugal {
		most = 2 * least
	}
	return Budget(min(least+perByte*int64(len(data)), most))
}

// Spend takes count items of the given size.
func (b *Budget) Spend(count, size int64) error {
	if count > int64(*b) || count*size > int64(*b) {
		return errTooLarge
	}
	*b -= Budget(count * size)
	return nil
}

type pathError struct {
	path string
	err  error
}

func (e *pathError) Unwrap() error { return e.err }

func (e *pathError) Error() string {
	const most = 200
	return fmt.Sprintf("%.*s: %v", most, strings.TrimPrefix(e.path, "."), e.err)
}

// InField adds a field's name to the path of err.
func InField(name string, err error) error { return within("."+name, err) }

// InItem adds a list's index to the path of err.
func InItem(index int, err error) error { return within("["+strconv.Itoa(index)+"]", err) }

func within(step string, err error) error {
	if inner, ok := errors.AsType[*pathError](err); ok {
		return &pathError{step + inner.path, inner.err}
	}
	return &pathError{step, err}
}

// Mismatch is the error for a value of the wrong type.
func Mismatch(v record.Value, want string) error {
	switch v.Kind() {
	case record.Nil:
		return fmt.Errorf("expected %s, not null", want)
	case record.Text:
		return fmt.Errorf("expected %s, not the text %s", want, record.Excerpt(v.Text()))
	case record.Number:
		return fmt.Errorf("expected %s, not %.50s", want, record.AppendNumber(nil, v))
	default:
		return fmt.Errorf("expected %s, not %s", want, v.Kind())
	}
}

// Names are the fields of a record or a message.
type Names struct {
	List  []string
	index map[string]int
}

// Add appends a field, and reports false if its name is taken.
func (n *Names) Add(name string, otherSpellings ...string) bool {
	if n.index == nil {
		n.index = map[string]int{}
	}
	if i, taken := n.index[name]; taken && n.List[i] == name {
		return false
	}
	n.index[name] = len(n.List)
	for _, other := range otherSpellings {
		if _, taken := n.index[other]; !taken {
			n.index[other] = len(n.List)
		}
	}
	n.List = append(n.List, name)
	return true
}

// Match returns, for each name, the object's value for it or nil. It uses room if
// that is large enough. A field without a name is an error, since it would be lost.
func (n *Names) Match(object record.Value, room []*record.Value) ([]*record.Value, error) {
	if object.Kind() != record.Object {
		return nil, Mismatch(object, "an object")
	}
	if len(room) < len(n.List) {
		room = make([]*record.Value, len(n.List))
	}
	fields := object.Fields()
	for i := range fields {
		at := i
		if i >= len(n.List) || n.List[i] != fields[i].Name {
			at = n.find(object, fields[i].Name)
		}
		switch {
		case at < 0:
			return nil, InField(fields[i].Name, errors.New("the schema has no such field"))
		case room[at] != nil:
			return nil, InField(fields[i].Name, errors.New("the field is given twice"))
		}
		room[at] = &fields[i].Value
	}
	return room[:len(n.List)], nil
}

func (n *Names) find(object record.Value, given string) int {
	if at, ok := n.index[given]; ok {
		return at
	}
	for at, name := range n.List {
		if object.Answers(given, name) {
			return at
		}
	}
	return -1
}

// Items returns the items of a list.
func Items(v record.Value) ([]record.Value, error) {
	switch {
	case v.IsLone():
		return []record.Value{v.AsItem()}, nil
	case v.Kind() != record.List:
		return nil, Mismatch(v, "a list")
	}
	return v.Items(), nil
}
