package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// MessageReader is where a PUT's messages come from.
type MessageReader interface {
	// Read returns io.EOF at the end. The message is valid until the next call.
	Read(m *header.Message) error
	// Position says where the last message was, for errors.
	Position() string
}

// Put sends all that in holds, and returns how many messages were stored.
// A failure is a *Error. Under -TID the input is spooled first, so that
// the transaction is open only while it is sent.
func (p *Pool) Put(ctx context.Context, settings *commands.Producer, in MessageReader) (stored int64, err error) {
	target, err := p.Target(settings)
	if err != nil {
		return 0, err
	}
	if target.encoder != nil {
		in = &encodingReader{MessageReader: in, ctx: ctx, target: target}
	}
	if target.route.producers.transactional() {
		stored, err = putAtomically(ctx, target, in)
	} else {
		stored, err = putAsRead(ctx, target, in)
		err = target.traced(err)
	}
	var failure *Error
	var refused *produce.RefusedError
	if errors.As(err, &failure) && errors.As(err, &refused) {
		failure.Err = fmt.Errorf("message %d: %w", refused.Tag&(1<<tagAckShift-1)+1, failure.Err)
	}
	return stored, err
}

func putAtomically(ctx context.Context, target *Target, in MessageReader) (int64, error) {
	var unit work.Unit
	defer unit.Rollback()
	// A wrong address should show now, not after a long input. The -TID is not taken over yet.
	if _, err := target.route.producers.owner(ctx); err != nil {
		return 0, target.traced(fault.Default(fault.TargetDown, err))
	}
	count, err := eachMessage(ctx, in, func(m *header.Message, _ int64) error { return target.Put(&unit, m) })
	if err != nil {
		return 0, target.traced(&Error{NotStored: count, Err: err})
	}
	var failure *Error
	if err = unit.Commit(ctx); errors.As(err, &failure) {
		count = failure.Stored
	}
	return count, err
}

// putAsRead sends each message as soon as it is read. It needs no spool, because it has no offsets to commit, and the
// messages before a bad one need not be held back.
func putAsRead(ctx context.Context, target *Target, in MessageReader) (int64, error) {
	d := &delivery{producers: target.route.producers, oneByOne: target.settings.Delivery.Sync}
	tagBits, err := d.acks.open(target.route.ackFile)
	if err == nil {
		err = target.route.follow(ctx)
	}
	if err == nil {
		err = d.begin(ctx, 0)
	}
	if err != nil {
		return 0, cmp.Or(fault.Default(fault.TargetDown, err), d.acks.close())
	}
	var addressed header.Message
	count, err := eachMessage(ctx, in, func(m *header.Message, number int64) error {
		if err := target.address(m, &addressed); err != nil {
			return err
		}
		target.route.aim(&addressed)
		return d.send(ctx, &addressed, tagBits|number)
	})
	// The producer's failure concerns earlier messages than the input's does.
	err = cmp.Or(d.producer.Flush(ctx), err, d.finish(ctx), d.acks.close())
	if err != nil {
		err = &Error{Stored: d.stored, Unknown: d.unknown, NotStored: count - d.stored - d.unknown, Err: fault.Default(fault.TargetDown, err)}
	}
	return d.stored, err
}

// eachMessage visits in's messages, numbered from 0, and returns how many it read.
func eachMessage(ctx context.Context, in MessageReader, visit func(m *header.Message, number int64) error) (count int64, err error) {
	var m header.Message
	for ; ; count++ {
		if count%1024 == 0 && ctx.Err() != nil {
			return count, ctx.Err()
		}
		if err := in.Read(&m); err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
			return count, nil
		} else if err != nil {
			return count, fault.Default(fault.SourceDown, err)
		}
		if err := visit(&m, count); err != nil {
			if fault.KindOf(err) == fault.BadInput {
				err = fmt.Errorf("%s: %w", in.Position(), err)
			}
			return count + 1, err
		}
	}
}
