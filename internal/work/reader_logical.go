package work

import (
	"context"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
)

// logical holds copies of the messages in a logical message, in reused memory.
type logical struct {
	messages []header.Message
	fields   []header.Field
	bytes    []byte
	size     int64
}

// gather builds a logical message that starts with the peeked message.
//
// No hook runs meanwhile: a commit would cover messages that nobody has seen.
// Whatever would stop the reading closes the logical message instead, and
// comes up again in the next Next.
func (r *Reader) gather(ctx context.Context) []header.Message {
	l := &r.logical
	*l = logical{messages: l.messages[:0], fields: l.fields[:0], bytes: l.bytes[:0]}
	for {
		l.add(&r.one[0])
		r.deliver()
		if int64(len(l.messages)) == r.settings.LogicalCount || !r.awaitMore(ctx) || l.size+int64(r.one[0].Size()) > r.settings.LogicalSize {
			return l.messages
		}
	}
}

func (r *Reader) awaitMore(ctx context.Context) bool {
	if r.peek() {
		return true
	}
	for stalled := time.Now(); ; {
		if ready, err := r.advance(ctx); ready || err != nil {
			return ready
		}
		fetcher := r.claim.Fetcher
		endless := r.settings.Listen == commands.Forever
		if r.claim.revoked.Err() != nil || r.ends == nil && r.settings.Listen == 0 || endless && (!fetcher.Behind() || fetcher.Trouble() != nil) {
			return false
		}
		if r.wait(ctx, &stalled) != nil {
			return false
		}
	}
}

func (l *logical) add(m *header.Message) {
	kept := *m
	kept.Key, kept.Value, kept.Headers = l.keep(m.Key), l.keep(m.Value), nil
	if len(m.Headers) > 0 {
		start := len(l.fields)
		for _, field := range m.Headers {
			l.fields = append(l.fields, header.Field{Key: l.keep(field.Key), Value: l.keep(field.Value)})
		}
		kept.Headers = l.fields[start:len(l.fields):len(l.fields)]
	}
	l.messages = append(l.messages, kept)
	l.size += int64(m.Size())
}

// keep copies data. When bytes grows, earlier copies stay valid in the old array.
func (l *logical) keep(data []byte) []byte {
	if len(data) == 0 {
		if data == nil {
			return nil
		}
		return []byte{}
	}
	start := len(l.bytes)
	l.bytes = append(l.bytes, data...)
	return l.bytes[start:len(l.bytes):len(l.bytes)]
}
