package burst

import (
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/mapping"
)

// buildEvent runs the map on the burst's messages. Those that an output holds already run apart from the
// others, since that output takes nothing from them, and a record may stem from several messages.
func (b *Burst) buildEvent(e *Event) error {
	if b.runner.replayer == nil || !b.first.OwnMessages() {
		return b.convertAndApply(e)
	}
	var held, fresh []header.Message
	for i := range e.Messages {
		replayed, err := b.runner.replayer.Replayed(&e.Messages[i])
		switch {
		case err != nil:
			return b.among(i, err)
		case replayed && held == nil:
			fresh = slices.Clone(e.Messages[:i])
			fallthrough
		case replayed:
			held = append(held, e.Messages[i])
		case held != nil:
			fresh = append(fresh, e.Messages[i])
		}
	}
	if held == nil {
		return b.convertAndApply(e)
	}
	b.Replay = true
	err := b.buildPart(*e, held)
	b.Replay = false
	if err != nil || len(fresh) == 0 {
		return err
	}
	return b.buildPart(*e, fresh)
}

func (b *Burst) buildPart(e Event, messages []header.Message) error {
	e.Messages = messages
	b.turnTo(b.Unit, messages)
	return b.convertAndApply(&e)
}

func (b *Burst) convertAndApply(e *Event) error {
	given := b.Messages
	wanted, err := b.convertInput()
	if err == nil {
		err = b.auditor.passedOver(given)
	}
	if err != nil || !wanted {
		return err
	}
	if b.auditor == nil || b.runner.Map.Logic == mapping.ByRules { // rules record each of their bursts
		return b.apply(e)
	}
	mark := b.Unit.Mark()
	if err := b.apply(e); err != nil {
		return err
	}
	return b.auditor.answered(mark)
}
