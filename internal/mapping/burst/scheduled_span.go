package burst

import (
	"context"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// span gives the messages of one time as events.
//
// A message can arrive after its time has run, and still be stamped before it. If that time is then
// replayed, the table would take nothing from the message. So a replay stops where the first reading did.
type span struct {
	reader   card.Reader
	occasion card.Occasion
	// ends holds the offsets that follow the messages given.
	ends work.Offsets
	// late holds the places of the messages that a replay leaves to the next time.
	late []header.Message
}

func newSpan(reader card.Reader, occasion card.Occasion) *span {
	return &span{reader: reader, occasion: occasion, ends: work.Offsets{}}
}

func (s *span) Next(ctx context.Context, _ *record.Arena) (Event, error) {
	for {
		messages, err := s.reader.Next(ctx)
		if err != nil {
			return Event{}, err
		}
		if s.occasion.Replay {
			messages = s.withoutLate(messages)
		}
		for i := range messages {
			s.ends[partitionOf(&messages[i])] = work.Position{Offset: messages[i].Offset + 1}
		}
		if len(messages) > 0 {
			return Event{Messages: messages}, nil
		}
	}
}

func (s *span) withoutLate(messages []header.Message) (held []header.Message) {
	for _, m := range messages {
		if m.Offset < s.occasion.Ends[partitionOf(&m)].Offset {
			held = append(held, m)
			continue
		}
		s.late = append(s.late, header.Message{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset})
	}
	return held
}
