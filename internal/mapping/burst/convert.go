package burst

import (
	"context"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema"
)

// convertInput replaces the burst's messages with their conversions under -VHM and -KHM.
// It reports false if that fails, or if -DFM skip has left none.
func (b *Burst) convertInput() (bool, error) {
	b.decoded, b.converted = b.decoded[:0], b.converted[:0]
	if b.runner.decoder == nil || len(b.Messages) == 0 {
		return true, nil
	}
	to := schema.ToJSON
	if b.first.Rules {
		to = schema.ToRules
	}
	for i := range b.Messages {
		var d schema.Decoded
		keep, err := b.runner.decoder.Decode(b.Context, &b.State.Arena, &b.Messages[i], to, &d)
		if err != nil {
			return false, card.About(b.first, fault.Recurring(b.among(i, err)))
		}
		if keep {
			b.decoded, b.converted = append(b.decoded, d), append(b.converted, d.Message)
		}
	}
	b.Messages = b.converted
	return len(b.Messages) > 0, nil
}

// among names message i before err, if the burst has others.
func (b *Burst) among(i int, err error) error {
	if len(b.Messages) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", placeOf(&b.Messages[i]), err)
}

// TryDecoding returns why one message cannot be read, or nil.
func (b *Burst) TryDecoding(ctx context.Context, message []header.Message) error {
	b.Context, b.Messages = ctx, message
	wanted, err := b.convertInput()
	if wanted && b.first.Rules {
		_, err = b.appendRecords(nil, 0)
		err = card.About(b.first, err)
	}
	return err
}

// firstInput returns input 1 as the rules see it.
func (b *Burst) firstInput() (record.Value, error) {
	if !b.first.HasMessages() {
		return b.value, nil
	}
	if !b.first.Listed() && len(b.Messages) == 1 {
		return b.decode(0)
	}
	items := b.State.Arena.Values(len(b.Messages))[:0]
	for i := range b.Messages {
		var err error
		items, err = b.appendRecords(items, i)
		if err != nil {
			return record.Value{}, b.among(i, err)
		}
		b.auditor.held(i, len(items))
	}
	return record.NewList(items), nil
}

func (b *Burst) decode(i int) (record.Value, error) {
	if len(b.decoded) > 0 && b.decoded[i].HasValue {
		return b.withValue(i, b.decoded[i].DecodedValue), nil
	}
	value, err := b.valueOf(&b.Messages[i])
	if err != nil {
		return record.Value{}, err
	}
	return b.withValue(i, value), nil
}

func (b *Burst) valueOf(m *header.Message) (record.Value, error) {
	if ready := b.runner.values; ready != nil {
		return ready(m)
	}
	return b.first.Decode(b.Context, &b.State.Arena, m.Value)
}

// withValue returns message i as rules see it.
func (b *Burst) withValue(i int, value record.Value) record.Value {
	if len(b.decoded) > 0 {
		return b.decoded[i].ForRules(&b.State.Arena, value)
	}
	return record.Message(&b.State.Arena, &b.Messages[i], value)
}
