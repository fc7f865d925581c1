package mapping

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const (
	// gatherTime is how long finished bursts wait for others to share their commit.
	gatherTime = 100 * time.Millisecond
	// gatherFiles ends a commit that has so many files to replace.
	gatherFiles = 256
)

// burstScope runs a job's bursts on the engine, which commits as it goes.
// It is that engine's Map and Caller.
type burstScope struct {
	*job
	serial  *engine.Serial
	current event // a file's record, which the engine knows only by its line
	// places holds where each message was that has been read since the last commit.
	places []header.Message
	ended  bool // input 1 has been read to its end
}

func (s *burstScope) run(ctx context.Context) error {
	config := engine.Config{Map: s}
	if s.mayGather() {
		config.CommitInterval = gatherTime
	}
	if s.errorTopic != nil {
		config.Dispenses, config.Errors = true, s.job
	}
	s.serial = engine.NewSerial(config, s)
	err := s.each(ctx, s.add)
	// The bursts before one that failed are done, and count.
	if s.ended = err == nil; s.ended || s.serial.Finished() {
		return cmp.Or(s.serial.Commit(ctx), err)
	}
	return err
}

// mayGather reports whether a burst cannot tell if the one before it has
// committed. A GET could: it may wait for the answer to that burst's PUT.
func (m *Map) mayGather() bool {
	if in := m.Input(); in != nil && in.Sync {
		return false
	}
	writesFiles := slices.ContainsFunc(m.outputs, func(out *output) bool { return out.medium == inFile }) ||
		slices.ContainsFunc(m.calls, func(c *call) bool { return c.put && c.path != nil })
	return !slices.ContainsFunc(m.calls, func(c *call) bool { return !c.put && (c.path == nil || writesFiles) })
}

func (s *burstScope) add(ctx context.Context, e event) error {
	for i := range e.messages {
		m := &e.messages[i]
		s.places = append(s.places, header.Message{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset})
	}
	if s.reader == nil {
		s.current, s.places = e, append(s.places[:len(s.places)-len(e.messages)], header.Message{Offset: int64(e.line)})
		e.messages = s.places[len(s.places)-1:]
	}
	if err := s.serial.Add(ctx, e.messages); err != nil || s.files < gatherFiles {
		return err
	}
	return s.serial.Commit(ctx)
}

// checkpoint commits from inside a read of input 1.
func (s *burstScope) checkpoint(ctx context.Context) error {
	if err := s.serial.Commit(ctx); err != nil {
		return commitError{err}
	}
	return nil
}

// Burst implements engine.Map.
func (s *burstScope) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	if s.reader == nil {
		return s.attempt(ctx, u, s.current)
	}
	s.burst.state.Reset()
	return s.attempt(ctx, u, event{messages: messages})
}

// Locate implements engine.Caller.
func (s *burstScope) Locate(messages []header.Message, err error) error {
	return s.locate(event{messages: messages, line: int(messages[0].Offset)}, err)
}

// Commit implements engine.Caller.
func (s *burstScope) Commit(ctx context.Context, units []*work.Unit, messages int) error {
	unfinished := s.places[messages:]
	if s.reader != nil && s.Input().Commit != commands.CommitAuto {
		for i := range unfinished {
			s.reader.Unread(&unfinished[i])
		}
	}
	err := s.commit(ctx, units, s.ended && len(unfinished) == 0)
	if errors.Is(err, fault.ErrRebalanced) && get.Endless(s.Input()) && fault.Classify(err) == fault.InDoubt {
		s.options.Log.Warn("the group has moved partitions to another member, which will repeat the uncommitted bursts")
		rewind := new(work.Unit)
		rewind.Enlist(s.reader)
		for _, u := range append(units, rewind) {
			u.Rollback()
		}
		s.consumed, err = false, nil
	}
	if err == nil {
		s.places = s.places[:0]
	}
	return err
}
