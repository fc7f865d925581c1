package mapping

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

// event is what input 1 gives to one burst.
type event struct {
	messages []header.Message
	// value is set instead of messages when rules read a file.
	value record.Value
	// line is where a file's record begins, or 0 for a whole file.
	line int
	// fetched is a time by which the input had been read, or zero if none is known yet.
	fetched time.Time
	// file is the path of its file, if input 1 is a folder.
	file string
}

// burst is the scratch space of one burst at a time. It is reused, so that a
// burst allocates nothing once the buffers have grown.
type burst struct {
	*Runner
	ctx  context.Context
	unit *work.Unit
	event
	conversion

	state      rules.State
	out        header.Message
	value      []byte
	labels     []byte // the key and the headers of out
	fields     []header.Field
	toProgram  *header.Writer
	fromOutput []*header.Reader
	views      []record.Value // of the followed tables

	// tally counts what was built for each output, and last for the PUT calls.
	tally []traffic
	// newFiles counts the PUT calls that each replace a file.
	newFiles int
	// consumed says that a GET took messages whose offsets will commit.
	consumed bool
	// spoiled fails the burst even if VALID has caught it.
	spoiled error
	test    *testHooks // nil unless a test runs the map
}

func (r *Runner) newBurst() *burst {
	b := &burst{
		Runner:     r,
		value:      make([]byte, 0, 1024), // never nil: an empty result is no tombstone
		labels:     make([]byte, 0, 256),
		tally:      make([]traffic, len(r.outputs)+1),
		fromOutput: make([]*header.Reader, len(r.outputs)),
	}
	b.state.Vars, b.state.Host = make([]record.Value, len(r.inputs)+len(r.outputs)), b
	b.state.Warn = r.warnText
	return b
}

func (b *burst) begin(ctx context.Context, u *work.Unit, e event) {
	b.ctx, b.unit, b.event, b.newFiles, b.consumed, b.spoiled = ctx, u, e, 0, false, nil
	clear(b.tally)
	b.declareOutputs(u)
}

// run builds the outputs into u, or leaves none there. The caller resets b.state first.
func (b *burst) run(ctx context.Context, u *work.Unit, e event) (err error) {
	b.begin(ctx, u, e)
	mark := u.Mark()
	switch wanted, failure := b.convertInput(); {
	case !wanted:
		err = failure
	case b.logic == byRules:
		if err = b.evaluate(); err != nil {
			err = b.state.Blame(err)
		}
	case b.logic == byProgram:
		err = b.child.Run(ctx, b)
	default:
		err = b.pass()
	}
	if b.spoiled != nil {
		err = b.spoiled
	}
	if err == nil {
		return nil
	}
	if undoErr := u.Undo(mark); undoErr != nil {
		return fault.New(fault.TargetDown, "dropping the outputs of a failed burst: %w", undoErr)
	}
	return b.locate(e, err)
}

// locate puts the event's place before err.
func (m *Map) locate(e event, err error) error {
	switch {
	case len(m.inputs) == 0:
		return err
	case m.inputs[0].medium != onKafka && e.line == 0:
		return fmt.Errorf("%s: %w", cmp.Or(e.file, m.inputs[0].location()), err)
	case m.inputs[0].medium != onKafka:
		return fmt.Errorf("%s: line %d: %w", cmp.Or(e.file, m.inputs[0].location()), e.line, err)
	case len(e.messages) == 0:
		return err
	case len(e.messages) == 1:
		return fmt.Errorf("%s: %w", placeOf(&e.messages[0]), err)
	}
	return fmt.Errorf("%d messages from %s on: %w", len(e.messages), placeOf(&e.messages[0]), err)
}

func placeOf(m *header.Message) string {
	return fault.Place(m.Topic, m.Partition, m.Offset)
}

// inheritedKey is the key of input 1, unless the card has -KEY or the burst's
// messages disagree.
func (b *burst) inheritedKey(out *output) []byte {
	if len(b.messages) == 0 || out.producer.Key != nil {
		return nil
	}
	key := b.messages[0].Key
	for i := 1; i < len(b.messages); i++ {
		if !bytes.Equal(b.messages[i].Key, key) {
			return nil
		}
	}
	return key
}

// send queues b.out.
func (b *burst) send(target *write.Target, tally *traffic) error {
	b.draft.Rehearsal, b.draft.Offline = b.dryRun, b.test != nil
	if err := target.Encode(b.ctx, &b.draft, &b.out); err != nil {
		return err
	}
	tally.add(len(b.out.Value))
	if b.test != nil {
		if err := b.test.sent(target, &b.out); err != nil {
			return err
		}
	}
	return target.Put(b.unit, &b.out)
}

// sendAll queues the messages of a stream as put would. Those without a key get key.
func (b *burst) sendAll(reader *header.Reader, target *write.Target, key []byte, tally *traffic) error {
	for {
		switch err := reader.Read(&b.out); {
		case errors.Is(err, io.EOF):
			return nil
		case fault.KindOf(err) == fault.BadInput:
			return fault.New(fault.BadOutput, "%w", err)
		case err != nil:
			return fault.Default(fault.TargetDown, err)
		}
		if b.out.Key == nil {
			b.out.Key = key
		}
		if err := b.send(target, tally); err != nil {
			return err
		}
	}
}
