package mapping

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// cursors are the readers of the GET calls that commit. Each goes on from
// call to call, where any other GET starts afresh.
type cursors struct {
	mu      sync.Mutex
	readers get.Readers
}

type groupName struct{ servers, group string }

func groupOf(c *commands.Consumer) groupName { return groupName{c.Connection.Servers, c.Group} }

// checkGet refuses a GET that could not end, or whose commits would disturb an input's.
func (m *Map) checkGet(settings *commands.Consumer) error {
	switch {
	case get.Endless(settings):
		return fault.Refuse("a rule needs the whole result, and -QTY S -LSN S never ends", "give -QTY or -LSN a number")
	case settings.ErrorTopic != "":
		return fault.Refuse("only input 1 can set messages aside", "move -ETP there")
	case !settings.Commits():
		return nil
	case settings.Commit == commands.CommitAuto && slices.ContainsFunc(m.Outputs(), transactional):
		return fault.Refuse("-OCS auto commits outside the transaction of -TID", "remove -OCS auto")
	}
	for _, in := range m.inputs {
		if in.consumer != nil && in.consumer.Commits() && groupOf(in.consumer) == groupOf(settings) {
			return fault.Refuse("the GET commits for the group of "+in.String(), "give it a -GID of its own, or -OCS never")
		}
	}
	return nil
}

// checkWatchedGet refuses a GET whose offsets could not follow one event's fate.
func (m *Map) checkWatchedGet(settings *commands.Consumer) error {
	switch {
	case !settings.Commits():
		return nil
	case settings.Commit == commands.CommitAuto:
		return fault.Refuse("a watch commits only finished work, so -OCS auto is refused", "remove it")
	case m.Input() == nil || !m.Input().Sync:
		return fault.Refuse("a GET that commits needs the watch to run one burst at a time", "add -SYNC to input 1, or -OCS never to the GET")
	}
	return nil
}

func (b *burst) getKafka(c *call, holes []string) (_ []byte, err error) {
	settings := c.consumer
	if c.computed() {
		if settings, err = c.template.Consumer(holes); err != nil {
			return nil, err
		}
		if err = b.checkGet(settings); err == nil && b.options.Watch {
			err = b.checkWatchedGet(settings)
		}
		if err != nil {
			b.spoiled = err // a mistake in the map, which VALID must not hide
			return nil, err
		}
	}
	if b.test != nil {
		return b.getInTest(settings)
	}
	if settings.Commits() {
		return b.getCommitting(settings)
	}
	reader, err := get.NewReader(b.pool, settings, get.ReaderOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data, _, err := b.collect(reader, settings)
	if len(holes) > 0 && fault.Classify(err) == fault.NeedsPerson && !errors.Is(err, wire.ErrLogin) {
		// The message may have chosen what is refused. It must hold up only its own partition.
		err = fault.Mark(fault.Wait, err)
	}
	return data, err
}

func (b *burst) getCommitting(settings *commands.Consumer) ([]byte, error) {
	reader, err := b.cursorFor(settings)
	if err != nil {
		b.spoiled = err
		return nil, err
	}
	if !b.dryRun {
		b.unit.Enlist(reader)
	}
	data, messages, err := b.collect(reader, settings)
	b.consumed = b.consumed || messages > 0
	if err != nil && (messages > 0 || reader.TookBack()) {
		// If VALID let the burst succeed, these would commit without being used.
		b.spoiled = err
	}
	return data, err
}

func (r *Runner) cursorFor(settings *commands.Consumer) (_ *get.Reader, err error) {
	r.cursors.mu.Lock()
	defer r.cursors.mu.Unlock()
	group, settings := groupOf(settings), r.forDryRun(settings)
	reader := r.cursors.readers.Find(func(s *get.Reader) bool { return groupOf(s.Settings()) == group })
	if reader == nil {
		if reader, err = get.NewReader(r.pool, settings, get.ReaderOptions{}); err != nil {
			return nil, err
		}
	} else if !reader.Continue(settings) {
		return nil, fault.Refuse("another GET reads something else for the group "+settings.Group, "give each a -GID of its own")
	}
	r.cursors.readers.Use(reader)
	return reader, nil
}

// collect returns the bytes that get would write, or nil if there was no message.
func (b *burst) collect(reader *get.Reader, settings *commands.Consumer) (data []byte, messages int, err error) {
	result := bytes.NewBuffer([]byte{})
	writer := header.NewWriter(result, header.Options{Layout: settings.Layout, Warn: b.warnText})
	err = reader.Each(b.ctx, func(m *header.Message) error {
		if messages++; result.Len()+len(m.Value) > header.MaxMessageSize {
			return fault.Hint(fault.New(fault.SourceDown, "the result is larger than the limit of 128 MiB"), "lower -QTY")
		}
		return writer.Write(m)
	})
	if err != nil || messages == 0 {
		return nil, messages, err
	}
	err = writer.Flush()
	return result.Bytes(), messages, err
}
