package mapping

import (
	"context"
	"fmt"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/schema"
)

// conversion is a burst's room for -VHM and -KHM.
type conversion struct {
	decoded   []schema.Decoded // one for each of the burst's messages
	converted []header.Message
	draft     schema.Draft
}

// convertInput replaces the burst's messages with their conversions. It
// reports false if -DFM skip has left none.
func (b *burst) convertInput() (bool, error) {
	if b.decoded, b.converted = b.decoded[:0], b.converted[:0]; b.decoder == nil || len(b.messages) == 0 {
		return true, nil
	}
	to := schema.ToJSON
	if b.logic == byRules {
		to = schema.ToRules
	}
	for i := range b.messages {
		var d schema.Decoded
		keep, err := b.decoder.Decode(b.ctx, &b.state.Arena, &b.messages[i], to, &d)
		if err != nil && len(b.messages) > 1 {
			err = fmt.Errorf("%s: %w", placeOf(&b.messages[i]), err)
		}
		if err != nil {
			return false, about(b.inputs[0], fault.Recurring(err))
		}
		if keep {
			b.decoded, b.converted = append(b.decoded, d), append(b.converted, d.Message)
		}
	}
	b.messages = b.converted
	return len(b.messages) > 0, nil
}

// tryDecoding returns why an event of one message cannot be read, or nil.
func (b *burst) tryDecoding(ctx context.Context, e event) error {
	b.ctx, b.event = ctx, e
	wanted, err := b.convertInput()
	if wanted && b.logic == byRules {
		_, err = b.decode(0)
		err = about(b.inputs[0], err)
	}
	return err
}

// hintAtSchema names -VHM where a card has failed on what looks like a registry's message.
func hintAtSchema(err error, value []byte) error {
	if fault.IsData(err) && schema.HasPrefix(value) {
		return fault.Hint(err, "%s", schema.PrefixHint)
	}
	return err
}

// refuseEncodedKey stops a look-up table whose keys were left encoded by oversight.
func (in *input) refuseEncodedKey(m *header.Message) error {
	if in.consumer == nil || in.consumer.KeyModeGiven || !schema.KeyHasID(m) {
		return nil
	}
	return fault.Refuse(placeOf(m)+": the key carries a schema's id, so no look-up would find it",
		"add -KHM schema and -REGISTRY URL to the card, or -KHM bytes to look keys up as they are")
}

// indexKey returns what a look-up table files a message under. A decoded key
// stands for itself, one with a single field for that field, and any other for its JSON.
func indexKey(d *schema.Decoded) string {
	key := d.DecodedKey
	if fields := key.Fields(); len(fields) == 1 {
		key = fields[0].Value
	}
	if text, ok := key.Key(); ok {
		return strings.Clone(text)
	}
	return string(d.Key)
}

// settleFormats makes JSON the format of rule cards under -VHM. It counts where a
// file or a test stands in for their topic. Under -DFM bytes the card's own serves what passes.
func (m *Map) settleFormats() {
	settle := func(c *card, s *commands.Schemas) {
		switch given := c.fields.Get("format").Present(); {
		case m.logic != byRules, s.Value.Mode == "", s.OnFailure == "bytes", c.format == json.Format:
		case given && c.medium == onKafka:
			m.warn(c, "format "+c.format.Name+" has no effect under -VHM")
		case !given:
			c.format = json.Format
			c.codec, _ = json.Format.New(format.Options{Format: json.Format}) // only an encoding can be wrong
		}
	}
	for _, in := range m.inputs {
		if settings := in.settings(); settings != nil {
			settle(&in.card, &settings.Schemas)
		}
	}
	for _, out := range m.outputs {
		if out.producer != nil {
			settle(&out.card, &out.producer.Schemas)
		}
	}
}
