package mapping

import (
	"context"
	"errors"

	"kafka-adapter/header"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// maxFiles is how many files one commit may have to hold open.
const maxFiles = 10_000

// mapScope runs a job's bursts into one unit, which commits at the end. It also
// serves burst scope where the whole input is one burst.
type mapScope struct {
	*job
	unit work.Unit
	// setAside stands apart under burst scope, where the outputs may be dropped without it.
	setAside work.Unit
	latest   event // the last burst that succeeded
}

func (s *mapScope) run(ctx context.Context) error {
	defer s.unit.Rollback()
	defer s.setAside.Rollback()
	if err := s.each(ctx, s.process); err != nil {
		return err
	}
	ctx, cancel := wait.WithGrace(ctx, engine.CommitGrace)
	defer cancel()
	units := []*work.Unit{&s.setAside, &s.unit}
	err := s.commit(ctx, units, true)
	failure, _ := errors.AsType[*work.RefusedError](err)
	switch {
	case failure == nil || failure.Units[&s.unit] == nil:
		return err
	case s.scope == overrides.MapScope && s.errorTopic != nil:
		return fault.Hint(err, "under map scope a refusal at commit fails the whole map; with scope: burst that message would go to -ETP")
	case s.scope == overrides.MapScope:
		return err
	}
	if err = s.locate(s.latest, err); s.errorTopic == nil {
		return err
	}
	s.unit.Rollback()
	if err := s.setAsideAll(s.latest.messages, err); err != nil {
		return err
	}
	return s.commit(ctx, units, true)
}

// process runs one burst. If it is bad data, as little of it as possible goes to the error topic.
func (s *mapScope) process(ctx context.Context, e event) error {
	err := s.attempt(ctx, &s.unit, e)
	if err != nil && s.scope == overrides.BurstScope {
		s.unit.Rollback() // rewinds its GETs
	}
	switch {
	case err == nil && s.files > maxFiles && s.scope == overrides.MapScope:
		return fault.Hint(fault.New(fault.BadOutput, "PUT has made more than the limit of %d files for one commit", maxFiles), "use scope: burst")
	case err == nil:
		s.latest = e
		return nil
	case s.errorTopic == nil || !fault.IsData(err):
		return err
	case len(e.messages) == 1:
		return s.setAsideAll(e.messages, err)
	case s.inputs[0].integral:
		return s.dropUndecodable(ctx, e, err)
	}
	for i := range e.messages {
		s.burst.state.Reset()
		if err := s.process(ctx, event{messages: e.messages[i : i+1]}); err != nil {
			return err
		}
	}
	return nil
}

// dropUndecodable runs an integral burst again without the messages that
// cannot be read. It is not split any further, since a total over part of the
// input would be wrong: if that is not the trouble, all of it is set aside.
func (s *mapScope) dropUndecodable(ctx context.Context, e event, cause error) error {
	var good []header.Message
	for i := range e.messages {
		s.burst.state.Reset()
		one := event{messages: e.messages[i : i+1]}
		if err := s.burst.tryDecoding(ctx, one); err == nil {
			good = append(good, e.messages[i])
		} else if !fault.IsData(err) {
			return s.locate(one, err)
		} else if err := s.setAsideAll(one.messages, s.locate(one, err)); err != nil {
			return err
		}
	}
	switch len(good) {
	case 0:
		return nil
	case len(e.messages):
		return s.setAsideAll(e.messages, cause)
	}
	return s.process(ctx, event{messages: good})
}

func (s *mapScope) setAsideAll(messages []header.Message, cause error) error {
	if s.scope == overrides.MapScope {
		return s.SetAside(&s.unit, messages, cause, 1)
	}
	return s.SetAside(&s.setAside, messages, cause, 1)
}
