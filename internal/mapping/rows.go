package mapping

import (
	"context"
	"fmt"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// keyIndex as a card's index stands for the message key.
const keyIndex = "$key"

// rows gathers an input's values into a list, or into a look-up table if the card has an index.
type rows struct {
	in      *input
	list    []record.Value
	indexed map[string]record.Value
	// undecodable holds the errors of keys whose latest value is bad. A later
	// value or a tombstone mends the table, as nothing can be deleted from a log.
	undecodable map[string]error
	repeated    string // the first index value seen twice, quoted
	padded      string // the first for which isPadded holds, quoted
}

func newRows(in *input) *rows {
	return &rows{in: in, indexed: map[string]record.Value{}, undecodable: map[string]error{}}
}

func (r *rows) addMessage(ctx context.Context, m *header.Message) error {
	value, err := format.Decode(ctx, r.in.codec, nil, m.Value)
	if err == nil && r.in.index != keyIndex && m.Value != nil {
		err = r.add(value)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", placeOf(m), err)
	}
	if r.in.index != keyIndex {
		return err
	}
	if m.Key == nil {
		return nil // no look-up could ever find it
	}
	key := string(m.Key)
	delete(r.undecodable, key)
	switch {
	case err != nil:
		r.undecodable[key] = err
	case m.Value == nil:
		delete(r.indexed, key)
	default:
		r.indexed[key] = value
	}
	return nil
}

func (r *rows) add(value record.Value) error {
	if r.in.index == "" {
		r.list = append(r.list, value)
		return nil
	}
	if value.Kind() == record.List {
		for _, item := range value.Items() {
			if err := r.add(item); err != nil {
				return err
			}
		}
		return nil
	}
	key, err := indexOf(value, r.in.index)
	if err != nil {
		return err
	}
	if _, seen := r.indexed[key]; seen && r.repeated == "" {
		r.repeated = record.Excerpt(key)
	}
	if r.padded == "" && isPadded(key) {
		r.padded = record.Excerpt(key)
	}
	r.indexed[key] = value
	return nil
}

// isPadded reports whether an export may have respelt key, as "C1 " or "7.0", so that look-ups miss it.
func isPadded(key string) bool {
	if strings.TrimSpace(key) != key {
		return true
	}
	whole, fraction, _ := strings.Cut(key, ".")
	return whole != "" && fraction != "" && strings.Trim(whole, "0123456789") == "" && strings.Trim(fraction, "0") == ""
}

// indexOf reads a field, or failing that a path such as customer.id.
func indexOf(value record.Value, index string) (string, error) {
	field, found := value.Get(index)
	if !found {
		field = value
		for name := range strings.SplitSeq(index, ".") {
			if field, found = field.Get(name); !found {
				return "", missingIndex(value, index)
			}
		}
	}
	key, ok := field.Key()
	if !ok {
		return "", fault.New(fault.BadInput, "the index field %s is %s, which nothing can be looked up by", index, field.Kind())
	}
	return key, nil
}

func missingIndex(value record.Value, index string) error {
	err := fault.New(fault.BadInput, "the record has no field %s to index it by", index)
	var names []string
	for _, field := range value.Fields()[:min(12, len(value.Fields()))] {
		names = append(names, record.Excerpt(field.Name))
	}
	if len(names) == 0 {
		return fault.Hint(err, "it is %s; check the card's format", value.Kind())
	}
	if value.IsRow() {
		return fault.Hint(err, "its columns include %s; if that is not the header, set skip: or columns: on the card", strings.Join(names, ", "))
	}
	return fault.Hint(err, "its fields include %s", strings.Join(names, ", "))
}

func (r *rows) finish() (record.Value, error) {
	for key, err := range r.undecodable {
		return record.Value{}, fault.Hint(err, "write a good value or a tombstone for the key %s", record.Excerpt(key))
	}
	if r.in.index == "" {
		return record.NewList(r.list), nil
	}
	return record.NewTable(r.indexed), nil
}
