package work

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// lastCommitTime bounds the commit of what was delivered before a GET was cut short.
const lastCommitTime = 10 * time.Second

// MessageWriter is where a GET's messages go.
type MessageWriter interface {
	Write(m *header.Message) error
	Flush() error
}

// GetOptions are the hooks of a GET. Each may be nil.
type GetOptions struct {
	// Sync makes flushed bytes durable. It is called before each commit.
	Sync func() error
	// Waiting is called once, before the first wait for new messages.
	Waiting func()
}

// Get writes messages to out and commits them once they are written. It
// returns their number. Cancelling ctx is the ordinary end of an endless GET.
func (p *Pool) Get(ctx context.Context, settings *commands.Consumer, out MessageWriter, options GetOptions) (count int64, err error) {
	endless := Endless(settings)
	g := &get{out: out, options: options}
	g.reader, err = p.Reader(settings, ReaderOptions{Checkpoint: g.commit, Idle: g.flush, waiting: options.Waiting, rebalanceOnly: !endless})
	if err != nil {
		return 0, err
	}
	err = g.reader.Each(ctx, func(m *header.Message) error {
		if err := out.Write(m); err != nil {
			return g.outputError(err)
		}
		count++
		return nil
	})
	if endless && errors.Is(err, context.Canceled) {
		err = nil
	}
	if !g.broken {
		// What was delivered is committed however the reading ended, or it would be delivered twice.
		last, cancel := WithGrace(ctx, lastCommitTime)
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
	unit    Unit
	out     MessageWriter
	options GetOptions
	broken  bool // writing or committing has failed, so nothing more may be committed
}

func (g *get) flush() error { return g.outputError(g.out.Flush()) }

func (g *get) commit(ctx context.Context) error {
	if err := g.flush(); err != nil {
		return err
	}
	if g.options.Sync != nil && g.reader.feed.commits {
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
