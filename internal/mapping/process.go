package mapping

import (
	"context"
	"path/filepath"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work/errtopic"
)

const (
	// maxFiles is how many files one commit may have to hold open.
	maxFiles = 10_000
	// maxSetAsideWarnings is how many bursts are named one by one. The error topic has the rest.
	maxSetAsideWarnings = 10
)

// process runs one burst and adds it to the backlog. If it returns an error,
// whatever is not in the backlog has been taken back from input 1.
func (s *session) process(ctx context.Context, e event) error {
	p := s.nextPiece()
	err := s.attempt(ctx, p, e)
	if err == nil {
		for i, tally := range s.burst.tally {
			p.tally[i].merge(tally)
		}
		p.bursts++
		p.consumed = p.consumed || s.burst.consumed
		s.remember(p, e)
		if s.files += s.burst.newFiles; s.files > maxFiles && s.scope == overrides.MapScope {
			return fault.Hint(fault.New(fault.BadOutput, "PUT has made more than the limit of %d files for one commit", maxFiles), "use scope: burst")
		}
		return nil
	}
	if s.scope == overrides.BurstScope {
		s.drop(len(s.pending) - 1)
	}
	switch {
	case s.errorTarget == nil || !fault.IsData(err):
	case s.burst.consumed && (s.scope == overrides.MapScope || slices.ContainsFunc(s.pending, func(p *piece) bool { return p.consumed })):
		// Its source rewinds only as a whole, and earlier bursts have used it too.
		err = fault.Hint(err, "the burst cannot be set aside, as its GET has taken messages; use scope: burst, without -LMM")
	default:
		return s.isolate(ctx, e, err)
	}
	s.takeBack(e.messages)
	return err
}

func (s *session) attempt(ctx context.Context, p *piece, e event) error {
	if s.logic != byProgram {
		return s.burst.run(ctx, &p.unit, e)
	}
	return s.retryingAnyCard(ctx, func() error { return s.burst.run(ctx, &p.unit, e) })
}

// isolate sends as little of a failed burst to the error topic as it can.
func (s *session) isolate(ctx context.Context, e event, cause error) error {
	switch {
	case len(e.messages) == 1:
		return s.setAside(e.messages, cause)
	case s.inputs[0].integral:
		return s.isolateUndecodable(ctx, e, cause)
	}
	for i := range e.messages {
		s.burst.state.Reset()
		if err := s.process(ctx, event{messages: e.messages[i : i+1]}); err != nil {
			s.takeBack(e.messages[i+1:])
			return err
		}
	}
	return nil
}

// isolateUndecodable runs an integral burst again without the messages that
// cannot be read. It is not split any further, since a total over part of the
// input would be wrong: if that is not the trouble, all of it is set aside.
func (s *session) isolateUndecodable(ctx context.Context, e event, cause error) error {
	var good, bad []header.Message
	var reasons []error
	for _, m := range e.messages {
		s.burst.state.Reset()
		if _, err := s.burst.decode(&m); err != nil && s.logic == byRules {
			bad, reasons = append(bad, m), append(reasons, s.locate(event{messages: []header.Message{m}}, about(s.inputs[0], err)))
		} else {
			good = append(good, m)
		}
	}
	if len(bad) == 0 {
		return s.setAside(e.messages, cause)
	}
	var err error
	for i := 0; i < len(bad) && err == nil; i++ {
		err = s.setAside(bad[i:i+1], reasons[i])
	}
	if err == nil && len(good) > 0 {
		err = s.process(ctx, event{messages: good})
	}
	if err != nil {
		s.drop(0)
		s.takeBack(e.messages)
	}
	return err
}

// setAside queues messages for the error topic.
func (s *session) setAside(messages []header.Message, cause error) error {
	p := s.nextPiece()
	failure := errtopic.Failure{Watch: filepath.Base(s.path), Code: fault.ExitCode(cause), Reason: fault.Describe(cause), Attempts: 1}
	for i := range messages {
		letter := errtopic.Message(&messages[i], failure)
		if err := p.unit.Put(s.errorTarget, &letter); err != nil {
			s.drop(len(s.pending) - 1)
			s.takeBack(messages)
			return s.locate(event{messages: messages[i : i+1]}, fault.New(fault.TargetDown, "setting it aside: %w", err))
		}
	}
	if s.setAsideSoFar++; s.setAsideSoFar <= maxSetAsideWarnings {
		s.options.Log.Warn(fault.Describe(cause) + "; it goes to " + s.Input().ErrorTopic)
	}
	p.setAside += int64(len(messages))
	s.remember(p, event{messages: messages})
	return nil
}

// takeBack keeps the next commit from counting these messages as done.
func (s *session) takeBack(messages []header.Message) {
	if s.source == nil || s.scope == overrides.MapScope || s.Input().Commit == commands.CommitAuto {
		return
	}
	for i := range messages {
		s.source.Unread(&messages[i])
	}
}
