package mapping

import (
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// evaluate runs a rule map on the burst.
func (b *burst) evaluate() (err error) {
	vars := b.state.Vars
	if len(b.inputs) > 0 {
		if vars[0], err = b.firstInput(); err != nil {
			return about(b.inputs[0], fault.Recurring(err))
		}
	}
	for i := range b.tables {
		vars[1+i] = b.tableValue(i)
	}
	for i, out := range b.outputs {
		if err := b.build(i, &vars[len(b.inputs)+i]); err != nil {
			return about(out, err)
		}
		if codec := b.destinations[i].alterer; codec != nil {
			if warning := codec.Altered(); warning != "" {
				b.warnOnce(out.String() + ": " + warning)
			}
		}
	}
	return nil
}

// firstInput returns input 1 as the rules see it.
func (b *burst) firstInput() (record.Value, error) {
	in := b.inputs[0]
	if !in.hasMessages() {
		return b.event.value, nil
	}
	if !in.listed() && len(b.messages) == 1 {
		return b.decode(0)
	}
	items := b.state.Arena.Values(len(b.messages))
	for i := range b.messages {
		var err error
		if items[i], err = b.decode(i); err != nil && len(items) > 1 {
			return record.Value{}, fmt.Errorf("%s: %w", placeOf(&b.messages[i]), err)
		} else if err != nil {
			return record.Value{}, err
		}
	}
	return record.NewList(items), nil
}

func (b *burst) decode(i int) (record.Value, error) {
	m, converted := &b.messages[i], len(b.decoded) > 0
	if converted && b.decoded[i].HasValue {
		return b.decoded[i].ForRules(&b.state.Arena, b.decoded[i].DecodedValue), nil
	}
	value, err := format.Decode(b.ctx, b.inputs[0].codec, &b.state.Arena, m.Value)
	switch {
	case err != nil:
		return record.Value{}, hintAtSchema(err, m.Value)
	case converted:
		return b.decoded[i].ForRules(&b.state.Arena, value), nil
	}
	return record.Message(&b.state.Arena, m, value), nil
}

// build evaluates output i into its variable, and queues the result.
func (b *burst) build(i int, variable *record.Value) error {
	out := b.outputs[i]
	*variable = record.Value{}
	if out.when != nil {
		if wanted, err := out.when.Test(&b.state); err != nil {
			return fmt.Errorf("when: %w", err)
		} else if !wanted {
			return nil
		}
	}
	result, err := out.rule.Eval(&b.state)
	if err != nil {
		return err
	}
	if !out.split || result.Kind() != record.List {
		*variable = result
		return b.emit(i, result)
	}
	for n, item := range result.Items() {
		*variable = item
		if err := b.emit(i, item); err != nil {
			return fmt.Errorf("item %d: %w", n+1, err)
		}
	}
	*variable = result
	return nil
}

// emit queues one message or one record.
func (b *burst) emit(i int, v record.Value) error {
	out, to := b.outputs[i], &b.destinations[i]
	switch {
	case out.format.Rows && v.Kind() == record.List && len(v.Items()) == 0:
		// No rows make no message: an empty one would not be CSV.
	case to.target != nil && (out.tombstone || !v.IsNil()):
		if err := b.compose(out, v); err != nil {
			return err
		}
		return b.send(to.target, &b.tally[i])
	case to.file != nil && out.rolls() && out.format.Rows && v.Kind() == record.List:
		// Each row counts as a record, and a file may end after any.
		for _, row := range v.Items() {
			if err := b.writeRecord(i, row); err != nil {
				return err
			}
		}
	case to.file != nil && !v.IsNil():
		return b.writeRecord(i, v)
	}
	return nil
}

// compose makes b.out. The rules come first, since they
// may call PUT, which uses b.out too.
func (b *burst) compose(out *output, v record.Value) (err error) {
	b.labels, b.fields = b.labels[:0], b.fields[:0]
	key, keyToEncode, err := b.keyOf(out)
	if err != nil {
		return fmt.Errorf("key: %w", err)
	}
	for _, rule := range out.headers {
		if err := b.addHeaders(rule); err != nil {
			return fmt.Errorf("headers: %w", err)
		}
	}
	topic, timestamp, err := b.route(out)
	if err != nil {
		return err
	}
	b.out = header.Message{Topic: topic, Partition: header.AnyPartition, Timestamp: timestamp, Key: key}
	if len(b.fields) > 0 {
		b.out.Headers = b.fields
	}
	if out.producer.Schemas.Value.Mode != "" {
		b.draft.Value = v // send encodes it
	} else if !v.IsNil() {
		if b.out.Value, err = out.codec.Encode(b.ctx, b.value[:0], v); err != nil {
			return err
		}
		b.value = b.out.Value
	}
	b.draft.Key = keyToEncode
	return nil
}

// keyOf returns the key as bytes or, under -KHM, as the value that its rule gave.
func (b *burst) keyOf(out *output) (data []byte, toEncode record.Value, _ error) {
	if out.key == nil {
		return b.inheritedKey(out), toEncode, nil
	}
	key, err := out.key.Eval(&b.state)
	if err != nil || out.producer.Schemas.Key.Mode != "" {
		return nil, key, err
	}
	data, err = b.label(key)
	return data, toEncode, err
}

func (b *burst) addHeaders(h headerRule) error {
	v, err := h.rule.Eval(&b.state)
	switch {
	case err != nil || v.IsNil():
		return err
	case h.name != "":
		return b.addHeader(h.name, v)
	case v.Kind() != record.Object:
		return fault.Hint(fault.New(fault.BadOutput, "the rule gave %s", v.Kind()), "it must give an object with a field for each header")
	}
	for _, field := range v.AllFields() {
		if err := b.addHeader(field.Name, field.Value); err != nil {
			return err
		}
	}
	return nil
}

// addHeader repeats the header for each item of a list.
func (b *burst) addHeader(name string, v record.Value) error {
	values := []record.Value{v}
	if v.Kind() == record.List {
		values = v.Items()
	}
	start := len(b.labels)
	b.labels = append(b.labels, name...)
	key := b.labels[start:]
	for _, item := range values {
		value, err := b.label(item)
		if err != nil {
			return fmt.Errorf("%s: %w", record.Excerpt(name), err)
		}
		b.fields = append(b.fields, header.Field{Key: key, Value: value})
	}
	return nil
}

// label returns v as plain text, or nil for nil. Earlier labels stay valid when
// the buffer grows, as they keep pointing into its old array.
func (b *burst) label(v record.Value) ([]byte, error) {
	if v.IsNil() {
		return nil, nil
	}
	start := len(b.labels)
	labels, err := record.AppendText(b.labels, v)
	if err != nil {
		return nil, fault.Hint(err, "pick a field of it, or wrap it in toJSON")
	}
	b.labels = labels
	return labels[start:], nil
}
