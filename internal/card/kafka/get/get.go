// Package get reads Kafka by GET's rules: -QTY, -LSN, -LMM and -UNTIL. Start with Reader.
package get

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// lastCommitTime bounds the commit of what was delivered before a GET was cut short.
const lastCommitTime = 10 * time.Second

// MessageWriter is where a GET's messages go.
type MessageWriter interface {
	Write(m *header.Message) error
	Flush() error
}

// Options are the hooks of a GET. Each may be nil.
type Options struct {
	// Sync makes flushed bytes durable. It is called before each commit.
	Sync func() error
	// Waiting is called once, before the first wait for new messages.
	Waiting func()
	// Select returns what to write for a message, or nil to pass over it, which then does not count
	// towards -QTY. Its error ends the GET just before that message. It gets the message as schema.ToBoth gives it.
	Select func(*schema.Decoded) (*header.Message, error)
	// Unit, if set, is where out queues its bytes, for File. The GET then commits as it goes.
	Unit *work.Unit
	File work.Resumer
}

// Run writes messages to out and commits them once they are written. It
// returns their number. Cancelling ctx is the ordinary end of an endless GET.
func Run(ctx context.Context, p *write.Pool, settings *commands.Consumer, out MessageWriter, options Options) (count int64, err error) {
	endless := Endless(settings)
	g := &get{out: out, options: options, unit: cmp.Or(options.Unit, new(work.Unit))}
	hooks := ReaderOptions{Checkpoint: g.commit, Idle: func() error { return g.commitQueued(ctx) }, waiting: options.Waiting, rebalanceOnly: !endless}
	if options.File != nil {
		hooks.Resumers = []work.Resumer{options.File}
	}
	if g.reader, err = NewReader(p, settings, hooks); err != nil {
		return 0, err
	}
	if options.Select == nil && !settings.Layout.Logical {
		g.reader.ahead = newLookahead(g.reader.decoder)
	}
	count, err = g.copy(ctx)
	if endless && errors.Is(err, context.Canceled) {
		err = nil
	}
	if !g.broken {
		err = cmp.Or(err, g.flush()) // a pipe's slow reader must not use up the time for the commit
	}
	if !g.broken {
		// What was delivered is committed however the reading ended, or it would be delivered twice.
		last, cancel := wait.WithGrace(ctx, lastCommitTime)
		if err != nil {
			cancel()
			last, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastCommitTime)
		}
		defer cancel()
		err = cmp.Or(err, g.commit(last))
	}
	return count, cmp.Or(err, g.reader.Close())
}

type get struct {
	reader  *Reader
	unit    *work.Unit
	out     MessageWriter
	options Options
	broken  bool // writing or committing has failed, so nothing more may be committed
}

// copy writes the GET's messages to the output. It repeats the loop of Reader.Each, because one or two more calls for
// each message make a GET measurably slower.
func (g *get) copy(ctx context.Context) (count int64, err error) {
	asStored := g.reader.decoder == nil && g.options.Select == nil
	for {
		messages, err := g.reader.Next(ctx)
		if err != nil {
			return count, unlessEnd(messages, err)
		}
		for i := range messages {
			m := &messages[i]
			if !asStored {
				if m, err = g.convert(ctx, messages, i); err != nil {
					return count, err
				} else if m == nil {
					continue
				}
			}
			if err := g.out.Write(m); err != nil {
				return count, g.outputError(err)
			}
			count++
		}
		if g.options.Unit != nil && g.unit.Size() >= work.SpoolMemory/4*3 { // before it would go to disk
			if err := g.commitQueued(ctx); err != nil {
				return count, err
			}
		}
	}
}

// convert is Reader.decode followed by Select.
func (g *get) convert(ctx context.Context, messages []header.Message, i int) (m *header.Message, err error) {
	if g.options.Select == nil {
		return g.reader.decode(ctx, messages, i, schema.ToJSON)
	}
	if g.reader.decoder == nil {
		g.reader.decoded = schema.Decoded{Message: messages[i]}
	} else if m, err := g.reader.decode(ctx, messages, i, schema.ToBoth); m == nil {
		return nil, err
	}
	if m, err = g.options.Select(&g.reader.decoded); err != nil {
		g.reader.unreadAll(messages[i:])
	} else if m == nil {
		g.reader.Uncount()
	}
	return m, err
}

// commitQueued flushes the output, so that its readers see all that was written. If bytes are queued in the unit, it
// commits them.
func (g *get) commitQueued(ctx context.Context) error {
	if err := g.flush(); err != nil || g.unit.Size() == 0 {
		return err
	}
	ctx, cancel := wait.WithGrace(ctx, lastCommitTime)
	defer cancel()
	return g.commit(ctx)
}

func (g *get) flush() error { return g.outputError(g.out.Flush()) }

func (g *get) commit(ctx context.Context) error {
	if err := g.flush(); err != nil {
		return err
	}
	if g.options.Sync != nil && g.reader.feed.Commits() {
		if err := g.options.Sync(); err != nil {
			return g.outputError(err)
		}
	}
	g.unit.Enlist(g.reader)
	err := g.unit.Commit(ctx)
	g.broken = err != nil && ctx.Err() == nil
	return err
}

func (g *get) outputError(err error) error {
	g.broken = g.broken || err != nil
	return fault.Default(fault.TargetDown, err)
}
