package kafka

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// numberer is the write.Completer that gives a card's messages their control numbers.
type numberer struct {
	codec format.Codec
	next  format.Counter
}

func (n *numberer) Complete(body []byte) ([]byte, error) {
	return wrap.Message(nil, n.codec, body, n.next)
}

// completer returns nil unless the card's messages take numbers from the map's state.
func (out *OutputCard) completer(env *card.Env) write.Completer {
	next := out.spec.Counter(env)
	if next == nil || out.settings.Schemas.Value.Mode != "" {
		return nil
	}
	return &numberer{codec: out.spec.Codec, next: next}
}

// encode returns a message's value, or its body if the commit is to number it.
func (e *emitter) encode(v record.Value) ([]byte, error) {
	spec := e.out.spec
	if _, numbered := spec.Codec.(format.Numbered); !numbered {
		return spec.Codec.Encode(e.burst.Context, e.value[:0], v)
	}
	body, err := spec.AppendBody(e.value[:0], v, e.burst, e.env)
	if err != nil || format.Counts(spec.Codec) {
		return body, err
	}
	return wrap.Message(nil, spec.Codec, body, nil)
}
