package transfer

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// Get is the verb get. The format is "" if the user chose none.
func Get(ctx context.Context, con *console.Console, pool *write.Pool, s *commands.Consumer, format header.Format, view View, to OutputFlags) error {
	viewer, format, err := newViewer(con, view, s, format)
	if err != nil {
		return err
	}
	defer viewer.filter.Finish()
	shape := newShape(con, format, s.Layout)
	shape.Nested = schema.Nested(s.Schemas)
	shape.Nested.Unsure = shape.Nested.Unsure || view.Print != "" // a rule's result may be plain text
	out, err := to.open(ctx, con, shape, s.Commits())
	if err != nil {
		return err
	}
	options := get.Options{Select: viewer.selection(), Waiting: func() { con.Note("%s", waitingNote(s)) }}

	var messages get.MessageWriter
	if isStandard(to.Path) && console.IsTerminal(con.Stdout) {
		messages = newScreen(con, shape)
	} else {
		if format == "" && !isFramed(shape) && s.Quantity != 1 {
			con.Warn("payloads will run together; choose --format lines, json or raw, or -HDR")
		}
		out.progress = con.Progress("reading", console.UnknownTotal)
		out.keepAtSync = s.Commits() && s.Commit == commands.CommitManual
		messages, options.Sync = messageWriter{header.NewWriter(out, shape), out}, out.sync
		if out.noted != nil {
			queue := newMessageQueue(out, shape)
			defer queue.unit.Rollback()
			messages, options.Sync, options.Unit, options.File = queue, nil, &queue.unit, out.noted
		}
	}

	if gz.Named(to.Path) {
		messages = packedMessages{messages, to.Path}
	}
	count, err := get.Run(ctx, pool, s, messages, options)
	out.progress.Stop()
	err = cmp.Or(interruption(err, count), messages.Flush())
	err = cmp.Or(err, out.finish(err != nil))
	if err == nil && count == 0 {
		none := "no message in "
		if view.Where != "" {
			none = "no match in "
		}
		con.Warn(none + topicNames(s) + olderMessagesHint(s))
	}
	return err
}

// interruption words a GET's end by Ctrl-C, and leaves other errors as they are.
func interruption(err error, count int64) error {
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Interrupted, "interrupted after %s", suggest.Count(count, "message"))
	}
	return err
}

func waitingNote(s *commands.Consumer) string {
	how := "until Ctrl-C"
	if s.Listen != commands.Forever {
		how = "up to " + s.Listen.String()
	}
	return "waiting " + how + " for a message in " + topicNames(s) + olderMessagesHint(s)
}

// olderMessagesHint speaks up where reading may have begun at the end only by default.
func olderMessagesHint(s *commands.Consumer) string {
	if s.Reset != commands.ResetLatest || s.ResetGiven || !s.From.IsZero() || s.FromAge != 0 || s.Tail > 0 {
		return ""
	}
	for _, topic := range s.Topics {
		if topic.Offset != commands.Unnamed {
			return ""
		}
	}
	return "; -AOR earliest reads those that are already there"
}

func topicNames(s *commands.Consumer) string {
	var names []string
	for _, topic := range s.Topics {
		if len(names) == 0 || names[len(names)-1] != topic.Name {
			names = append(names, topic.Name)
		}
	}
	return strings.Join(names, ", ")
}
