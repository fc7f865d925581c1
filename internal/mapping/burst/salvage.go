package burst

import (
	"context"
	"errors"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// Salvage runs bursts that commit together. If one is bad data, as little of it as possible is set aside.
type Salvage struct {
	Burst *Burst
	// Attempt runs one burst.
	Attempt func(context.Context, Event) error
	// SetAside is nil if bad data fails the whole.
	SetAside func(messages []header.Message, cause error) error
}

// Process runs one event.
func (s *Salvage) Process(ctx context.Context, e Event) error {
	err := s.Attempt(ctx, e)
	switch {
	case err == nil, s.SetAside == nil, !fault.IsData(err), errors.Is(err, ErrTooManyFiles):
		return err
	case len(e.Messages) == 1:
		return s.SetAside(e.Messages, err)
	case s.Burst.first.Integral:
		return s.dropUndecodable(ctx, e, err)
	}
	for i := range e.Messages {
		s.Burst.State.Reset()
		if err := s.Process(ctx, Event{Messages: e.Messages[i : i+1]}); err != nil {
			return err
		}
	}
	return nil
}

// dropUndecodable runs an integral burst again without the messages that
// cannot be read. It is not split any further, since a total over part of the
// input would be wrong: if that is not the trouble, all of it is set aside.
func (s *Salvage) dropUndecodable(ctx context.Context, e Event, cause error) error {
	if len(e.Messages) == 0 {
		return cause
	}
	var good []header.Message
	for i := range e.Messages {
		s.Burst.State.Reset()
		one := Event{Messages: e.Messages[i : i+1]}
		err := s.Burst.TryDecoding(ctx, one.Messages)
		if err == nil {
			good = append(good, e.Messages[i])
			continue
		}
		if !fault.IsData(err) {
			return one.Locate(err)
		}
		if err := s.SetAside(one.Messages, one.Locate(err)); err != nil {
			return err
		}
	}
	switch {
	case len(good) == 0 && !s.Burst.runner.runsOnNothing():
		return nil
	case len(good) == len(e.Messages):
		return s.SetAside(e.Messages, cause)
	}
	return s.Process(ctx, Event{Messages: good})
}
