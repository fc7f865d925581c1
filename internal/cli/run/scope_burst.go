package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/work"
)

const (
	// gatherTime is how long finished bursts wait for others to share their commit.
	gatherTime = 100 * time.Millisecond
	// gatherFiles ends a commit that has so many files to replace.
	gatherFiles = 256
)

// burstScope runs a job's events on the engine, which commits as it goes.
// It is that engine's Map and Caller.
type burstScope struct {
	job    *job
	serial *engine.Serial
	traits card.Traits // of input 1
	// current is a record of a file, which the engine knows only by its line.
	current burst.Event
	// places holds where each message was that has been read since the last commit.
	places []header.Message
	ended  bool // input 1 has been read to its end
}

func (s *burstScope) run(ctx context.Context) error {
	j := s.job
	s.traits = j.m.First().Traits()
	config := engine.Config{Map: s, Dispenses: j.dispenses, Stateful: j.env.State != nil}
	if mayGather(j.env.Deck) {
		config.CommitInterval = gatherTime
	}
	if j.errors != nil {
		config.Errors = j
	}
	s.serial = engine.NewSerial(config, s)
	err := j.each(ctx, s.add)
	s.ended = err == nil
	// The bursts before one that failed are done, and count.
	if s.ended || s.serial.Finished() {
		return cmp.Or(s.serial.Commit(ctx), err)
	}
	return err
}

// mayGather reports whether a burst cannot tell if the one before it has
// committed. A GET could: it may wait for the answer to that burst's PUT.
func mayGather(d *card.Deck) bool {
	writesFiles := d.Any(func(t card.Traits) bool { return len(t.Writes) > 0 })
	return !d.First().Sync && !d.Any(func(t card.Traits) bool { return t.Waits && (!t.Local || writesFiles) })
}

func (s *burstScope) add(ctx context.Context, e burst.Event) error {
	if s.job.reader == nil {
		s.current = e
		s.places = append(s.places, header.Message{Offset: int64(e.Line)})
		e.Messages = s.places[len(s.places)-1:]
	} else {
		for i := range e.Messages {
			m := &e.Messages[i]
			s.places = append(s.places, header.Message{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset})
		}
	}
	if err := s.serial.Add(ctx, e.Messages); err != nil {
		return err
	}
	if most := s.traits.MostPerCommit; s.job.files >= gatherFiles || most > 0 && len(s.places) >= most {
		return s.serial.Commit(ctx)
	}
	return nil
}

// checkpoint commits from inside a read of input 1.
func (s *burstScope) checkpoint(ctx context.Context) error {
	return card.CommitFailure(s.serial.Commit(ctx))
}

// Burst implements engine.Mapper.
func (s *burstScope) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	j := s.job
	switch {
	case j.reader == nil:
		return j.attempt(ctx, u, s.current)
	case j.unpacker != nil:
		return j.burst.Unpack(ctx, u, j.unpacker, &messages[0], j.read(), func(e burst.Event) error { return j.attempt(ctx, u, e) })
	}
	j.burst.State.Reset()
	e := burst.Event{Messages: messages}
	if s.traits.Batches { // an offset would not tell a person which row it is
		e.Location = j.reader.Place(&messages[0])
	}
	return j.attempt(ctx, u, e)
}

// Locate implements engine.Caller.
func (s *burstScope) Locate(messages []header.Message, err error) error {
	e := burst.Event{Messages: messages}
	switch {
	case s.job.reader == nil:
		e.Location, e.Line, e.Rows = s.current.Location, int(messages[0].Offset), s.current.Rows
	case len(messages) == 1:
		e.Location = s.job.reader.Place(&messages[0])
	}
	return e.Locate(err)
}

// Commit implements engine.Caller.
func (s *burstScope) Commit(ctx context.Context, units []*work.Unit, messages int) error {
	j, unfinished := s.job, s.places[messages:]
	err := j.commit(ctx, units, unfinished, s.ended && len(unfinished) == 0)
	if errors.Is(err, fault.ErrRebalanced) && s.traits.Endless && fault.Classify(err) == fault.InDoubt {
		j.env.Warn("the group has moved partitions to another member, which will repeat the uncommitted bursts")
		rewind := new(work.Unit)
		rewind.Enlist(j.reader.Done(nil))
		for _, u := range append(units, rewind) {
			u.Rollback()
		}
		j.consumed, err = false, nil
	}
	if err == nil {
		s.places = s.places[:0]
	}
	return err
}
