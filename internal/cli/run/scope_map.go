package run

import (
	"context"
	"errors"

	"kafka-adapter/header"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// mapScope runs a job's bursts into one unit, which commits at the end. It also
// serves burst scope where the whole input is one burst.
type mapScope struct {
	job  *job
	unit work.Unit
	// setAside stands apart under burst scope, where the outputs may be dropped without it.
	setAside work.Unit
	latest   burst.Event // the last burst that succeeded
}

// whole reports whether the map has map scope, or an input that commits as if it had.
func (s *mapScope) whole() bool { return s.job.m.Scope == overrides.MapScope || s.job.commitsWhole() }

func (s *mapScope) run(ctx context.Context) error {
	j := s.job
	defer s.unit.Rollback()
	defer s.setAside.Rollback()
	salvage := burst.Salvage{Burst: j.burst, Attempt: s.attempt}
	if j.errors != nil {
		salvage.SetAside = s.setAsideAll
	}
	if err := j.each(ctx, salvage.Process); err != nil {
		return err
	}
	ctx, cancel := wait.WithGrace(ctx, engine.CommitGrace)
	defer cancel()
	units := []*work.Unit{&s.setAside, &s.unit}
	err := j.commit(ctx, units, nil, true)
	refused, _ := errors.AsType[*work.RefusedError](err)
	switch {
	case refused == nil || refused.Units[&s.unit] == nil:
		return err
	case s.whole() && j.errors != nil:
		return fault.Hint(err, "under map scope a refusal at commit fails the whole map; with scope: burst that message would go to -ETP")
	case s.whole():
		return err
	}
	err = s.latest.Locate(err)
	if j.errors == nil {
		return err
	}
	s.unit.Rollback()
	if err := s.setAsideAll(s.latest.Messages, err); err != nil {
		return err
	}
	return j.commit(ctx, units, nil, true)
}

// attempt runs one burst into the unit.
func (s *mapScope) attempt(ctx context.Context, e burst.Event) error {
	j := s.job
	err := j.attempt(ctx, &s.unit, e)
	switch {
	case err != nil && !s.whole():
		s.unit.Rollback() // rewinds its GETs
	case err == nil && j.files > burst.MaxFiles && s.whole():
		return fault.Hint(burst.ErrTooManyFiles, "use scope: burst")
	case err == nil:
		s.latest = e
	}
	return err
}

func (s *mapScope) setAsideAll(messages []header.Message, cause error) error {
	if s.whole() {
		return s.job.SetAside(&s.unit, messages, cause, 1)
	}
	return s.job.SetAside(&s.setAside, messages, cause, 1)
}
