package transfer

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/query"
)

// Count is get --count.
func Count(ctx context.Context, con *console.Console, pool *write.Pool, s *commands.Consumer, where string) error {
	query.OnlyLook(s)
	v, _, err := newViewer(con, View{Where: where}, s, "")
	if err != nil {
		return err
	}
	defer v.filter.Finish()
	out := &counter{progress: con.Progress("reading", console.UnknownTotal)}
	count, err := get.Run(ctx, pool, s, out, get.Options{Select: v.selection(), Waiting: func() { con.Note("%s", waitingNote(s)) }})
	out.progress.Stop()
	if err != nil {
		return interruption(err, count)
	}
	return con.Printf("%d\n", count)
}

// counter takes messages and writes nothing.
type counter struct{ progress *console.Progress }

func (c *counter) Write(m *header.Message) error {
	c.progress.Add(len(m.Value))
	return nil
}

func (*counter) Flush() error { return nil }
