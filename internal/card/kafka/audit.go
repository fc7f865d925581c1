package kafka

import (
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/fault"
)

// NewAudit returns the output card for a map's audit records.
func NewAudit(spec *card.Spec, others *card.Deck) (card.Card, error) {
	settings, err := commands.ParseProducer(commandsOf(spec, ""))
	if err != nil {
		return nil, commandError(spec, err)
	}
	spec.Kind = Kind
	spec.Warn(spec, settings.Warnings...)
	if err := reviewAudit(settings, others); err != nil {
		return nil, spec.Blame(err)
	}
	return NewOutput(spec, settings), nil
}

func reviewAudit(s *commands.Producer, others *card.Deck) error {
	switch {
	case len(s.Topics) == 0:
		return fault.Refuse("it names no topic", "add -TP TOPIC")
	case s.Schemas.Value.Mode != "" || s.Schemas.Key.Mode != "" || s.Layout.Version != 0 || s.Layout.Logical || s.Key != nil || s.CatchUp != "":
		return fault.Refuse("its records have a key and a format of their own", "remove -KEY, -HDR, -LMM, -VHM, -KHM and -CU")
	}
	topic := s.Topics[0].Name
	if in := firstInput(others); in != nil && in.settings.Connection.Servers == s.Connection.Servers {
		if match.IsNamed(in.settings.Topics, topic) {
			return fault.Refuse("input 1 reads "+topic+", so each record would lead to another", "give audit a topic of its own")
		}
		if in.settings.ErrorTopic == topic {
			return fault.Refuse(topic+" is the error topic of input 1", "give audit a topic of its own")
		}
	}
	var ids []string
	for _, out := range card.Own[*OutputCard](others) {
		if out.settings.Connection.Servers != s.Connection.Servers {
			continue
		}
		if match.IsNamed(out.namedTopics(), topic) {
			return fault.Refuse(out.spec.String()+" writes to "+topic+" too", "give audit a topic of its own")
		}
		if transactional(out.settings) {
			ids = append(ids, out.settings.Delivery.TransactionalID)
		}
	}
	if transactional(s) && len(ids) > 0 && s.Delivery.TransactionalID != ids[0] {
		return fault.Refuse("under a -TID of its own it could commit without the outputs", "give it their -TID "+ids[0]+", or none")
	}
	return nil
}

// Place implements card.Placer.
func (*InputCard) Place(_ *card.Env, m *header.Message) (place, first string) {
	place = fault.ShortPlace(m.Topic, m.Partition, m.Offset)
	first = errtopic.FirstPlace(m)
	if first != place {
		return place, first
	}
	return place, ""
}
