package mapping

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

// session is one run of a map: it reads input 1 to its end, burst by burst.
type session struct {
	*Runner
	hooks   RunOptions
	summary *runSummary
	burst   *burst

	feed        feed
	source      *work.Reader // input 1, if it is on Kafka
	file        io.Closer    // input 1, if it is not
	errorTarget *work.Target

	backlog
	closing       work.Unit
	setAsideSoFar int
	preview       *preview // in a dry run
}

func newSession(r *Runner, o RunOptions, summary *runSummary) *session {
	s := &session{Runner: r, hooks: o, summary: summary, burst: r.newBurst()}
	s.gathers = r.mayGather()
	if r.dryRun {
		s.preview = newPreview(r)
	}
	if r.dryRun || r.logic == byProgram || slices.ContainsFunc(r.outputs, func(out *output) bool { return out.medium == onStream }) {
		s.hooks.Progress = nil
	}
	return s
}

func (s *session) run(ctx context.Context) error {
	if err := s.openInput(ctx); err != nil {
		return about(s.inputs[0], err)
	}
	err := s.readAll(ctx)
	if err == nil {
		err = s.checkCounts()
	}
	if err == nil {
		return s.commit(ctx, true)
	}
	if s.scope == overrides.MapScope {
		s.rollback()
		return err
	}
	// The bursts before the one that failed are done, and count.
	if len(s.pending) > 0 {
		if commitErr := s.commit(ctx, false); commitErr != nil {
			return commitErr
		}
	}
	if !fromCommit(err) && ctx.Err() != nil && errors.Is(err, context.Canceled) && endless(s.Input()) {
		return nil // that is how an endless input ends
	}
	return err
}

func (s *session) readAll(ctx context.Context) error {
	for ctx.Err() == nil {
		s.burst.state.Reset()
		before := s.read().Bytes
		e, err := s.feed.next(ctx, &s.burst.state.Arena)
		switch {
		case fromCommit(err):
			return err
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return about(s.inputs[0], err)
		}
		if s.hooks.Progress != nil {
			s.hooks.Progress(int(s.read().Bytes - before))
		}
		if err := s.process(ctx, e); err != nil {
			return err
		}
		if s.scope == overrides.BurstScope && s.due() {
			if err := s.commit(ctx, false); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// read is the tally of input 1.
func (s *session) read() traffic {
	if len(s.inputs) == 0 {
		return traffic{}
	}
	return s.summary.Inputs[0].traffic
}

func (s *session) openInput(ctx context.Context) (err error) {
	if len(s.inputs) == 0 {
		s.feed = &singleFeed{}
		return nil
	}
	in, tally := s.inputs[0], &s.summary.Inputs[0].traffic
	if in.medium == onKafka {
		err = s.openKafka(ctx, in.consumer)
		s.feed = &kafkaFeed{Runner: s.Runner, source: s.source, tally: tally}
	} else {
		err = s.retrying(ctx, in.retry, func() error {
			file, err := s.openFile(ctx, in, func() error { return s.commitFinished(ctx) })
			if err == nil {
				s.file = file
				s.feed, err = s.newFileFeed(file, tally)
			}
			return err
		})
	}
	if in.integral {
		s.feed = &integralFeed{feed: s.feed}
	}
	return err
}

func (s *session) openKafka(ctx context.Context, settings *commands.Consumer) (err error) {
	if settings.ErrorTopic != "" {
		if s.errorTarget, err = s.pool.ErrorTarget(settings); err != nil {
			return err
		}
	}
	announce := sync.OnceFunc(func() {
		if s.hooks.Waiting != nil && settings.Listen != 0 {
			s.hooks.Waiting()
		}
	})
	options := work.ReaderOptions{
		ListenPerBurst: !s.inputs[0].integral,
		Idle: func() error {
			announce()
			return s.commitFinished(ctx)
		},
	}
	if s.scope == overrides.BurstScope && !s.inputs[0].integral {
		options.Checkpoint = func(ctx context.Context) error { return s.commit(ctx, false) }
	}
	s.source, err = s.pool.Reader(s.forDryRun(settings), options)
	return err
}

// commitFinished commits the bursts that are done, before input 1 makes them wait.
func (s *session) commitFinished(ctx context.Context) error {
	if s.scope == overrides.MapScope || len(s.pending) == 0 {
		return nil
	}
	return s.commit(ctx, false)
}

// checkCounts warns of a card that had nothing, before the last commit.
func (s *session) checkCounts() error {
	if len(s.inputs) > 0 && s.read().Messages == 0 {
		if err := s.noData(&s.inputs[0].card, fault.SourceDown); err != nil {
			return about(s.inputs[0], err)
		}
	}
	for i, out := range s.outputs {
		built := func(p *piece) bool { return p.tally[i].Messages > 0 }
		if s.summary.Outputs[i].Messages == 0 && !slices.ContainsFunc(s.pending, built) {
			if err := s.noData(&out.card, fault.BadOutput); err != nil {
				return about(out, err)
			}
		}
	}
	return nil
}

func (s *session) close() error {
	var sourceErr, fileErr error
	if s.source != nil {
		sourceErr = s.source.Close()
	}
	if s.file != nil {
		fileErr = s.file.Close()
	}
	return fault.Default(fault.SourceDown, cmp.Or(sourceErr, fileErr))
}
