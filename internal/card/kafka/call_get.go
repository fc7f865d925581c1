package kafka

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// getCall is GET("KAFKA", commands).
type getCall struct {
	call
	settings *commands.Consumer
}

func (c *getCall) Traits() card.Traits {
	return card.Traits{Waits: true, Consumes: c.settings.Commits()}
}

// Files implements card.Dependent.
func (c *getCall) Files() []string { return schema.Files(c.settings.Schemas) }

// Review implements card.Reviewer.
func (c *getCall) Review(d *card.Deck) error {
	if err := checkGet(d, d.Watch, c.settings); err != nil || !c.isNamed() {
		return err
	}
	return reviewFeedback(d, c.settings)
}

type groupName struct{ servers, group string }

func groupOf(c *commands.Consumer) groupName { return groupName{c.Connection.Servers, c.Group} }

// checkGet refuses a GET that could not end, whose commits would disturb an
// input's, or whose offsets could not follow the fate of one event of a watch.
func checkGet(d *card.Deck, watch bool, settings *commands.Consumer) error {
	switch {
	case get.Endless(settings):
		return fault.Refuse("a rule needs the whole result, and -QTY S -LSN S never ends", "give -QTY or -LSN a number")
	case settings.ErrorTopic != "":
		return errLateErrorTopic
	case !settings.Commits():
		return nil
	case settings.Commit == commands.CommitAuto && hasTransaction(d):
		return errAutoCommit
	}
	for _, in := range card.Own[*InputCard](d) {
		if in.settings.Commits() && groupOf(in.settings) == groupOf(settings) {
			return fault.Refuse("the GET commits for the group of "+in.spec.String(), "give it a -GID of its own, or -OCS never")
		}
	}
	switch {
	case watch && settings.Commit == commands.CommitAuto:
		return fault.Refuse("a watch commits only finished work, so -OCS auto is refused", "remove it")
	case watch && !d.First().Sync:
		return fault.Refuse("a GET that commits needs the watch to run one burst at a time", "add -SYNC to input 1, or -OCS never to the GET")
	}
	return nil
}

func (c *getCall) Check(ctx context.Context, env *card.Env) error {
	if err := checkConnection(c.settings.Connection); err != nil {
		return err
	}
	_, err := c.Caller(ctx, env)
	return err
}

// Caller implements card.Callable.
func (c *getCall) Caller(_ context.Context, env *card.Env) (card.Caller, error) {
	_, err := Pool(env).Cluster(c.literalConnection(c.settings.Connection))
	return &getter{getCall: c, env: env, session: sessionOf(env)}, err
}

type getter struct {
	*getCall
	env     *card.Env
	session *session
}

func (g *getter) For(b *card.Burst, _ *card.Traffic) card.Invoke {
	return func(holes []string, _ []byte) ([]byte, error) { return g.get(b, holes) }
}

func (g *getter) get(b *card.Burst, holes []string) (_ []byte, err error) {
	settings := g.settings
	if g.spec.Computed() {
		settings, err = g.template.Consumer(holes)
		if err != nil {
			return nil, err
		}
		if err := checkGet(g.env.Deck, g.env.Watch, settings); err != nil {
			b.Spoiled = err // a mistake in the map, which VALID must not hide
			return nil, err
		}
	}
	if err := g.checkFeedback(b, settings); err != nil {
		return nil, err
	}
	switch {
	case g.env.Purpose == card.Test:
		return g.getFakes(b, settings)
	case settings.Commits():
		return g.getCommitting(b, settings)
	}
	reader, err := get.NewReader(g.session.pool, settings, get.ReaderOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data, _, err := g.collect(b.Context, reader, settings)
	if len(holes) > 0 && fault.Classify(err) == fault.NeedsPerson && !errors.Is(err, wire.ErrLogin) {
		// The message may have chosen what is refused. It must hold up only its own partition.
		err = fault.Mark(fault.Wait, err)
	}
	return data, err
}

func (g *getter) getCommitting(b *card.Burst, settings *commands.Consumer) ([]byte, error) {
	reader, err := g.session.cursorFor(forReading(g.env, settings))
	if err != nil {
		b.Spoiled = err
		return nil, err
	}
	if g.env.Live() {
		b.Unit.Enlist(reader)
	}
	data, messages, err := g.collect(b.Context, reader, settings)
	b.Consumed = b.Consumed || messages > 0
	if err != nil && (messages > 0 || reader.TookBack()) {
		// If VALID let the burst succeed, these would commit without being used.
		b.Spoiled = err
	}
	return data, err
}

func (s *session) cursorFor(settings *commands.Consumer) (_ *get.Reader, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reader := s.cursors.Find(func(r *get.Reader) bool { return groupOf(r.Settings()) == groupOf(settings) })
	if reader == nil {
		reader, err = get.NewReader(s.pool, settings, get.ReaderOptions{})
		if err != nil {
			return nil, err
		}
	} else if !reader.Continue(settings) {
		return nil, fault.Refuse("another GET reads something else for the group "+settings.Group, "give each a -GID of its own")
	}
	s.cursors.Use(reader)
	return reader, nil
}

// collect returns the bytes that get would write, or nil if there was no message.
func (g *getter) collect(ctx context.Context, reader *get.Reader, settings *commands.Consumer) (data []byte, messages int, err error) {
	result := bytes.NewBuffer([]byte{})
	writer := header.NewWriter(result, header.Options{Layout: settings.Layout, Warn: g.env.WarnOnce})
	err = reader.Each(ctx, func(m *header.Message) error {
		messages++
		if result.Len()+len(m.Value) > header.MaxMessageSize {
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

// getFakes answers a GET in a test. Of its commands, -TP, -QTY and the layout count.
func (g *getter) getFakes(b *card.Burst, settings *commands.Consumer) ([]byte, error) {
	var result bytes.Buffer
	writer := header.NewWriter(&result, header.Options{Layout: settings.Layout, Warn: g.env.WarnOnce})
	var count int64
	for _, topic := range match.Among(settings, slices.Sorted(maps.Keys(g.env.Fakes))) {
		messages, given := g.env.Fakes[topic.Name]
		if !given {
			b.Spoiled = fault.Hint(fault.New(fault.Usage, "a GET reads the topic %s, and a test has no broker", topic.Name), "give its messages under gets")
			return nil, b.Spoiled
		}
		if settings.Commits() {
			messages = messages[g.session.taken[topic.Name]:]
		}
		for i := 0; i < len(messages) && count != settings.Quantity; i++ {
			if err := writer.Write(&messages[i]); err != nil {
				return nil, err
			}
			count++
			if settings.Commits() {
				g.session.taken[topic.Name]++
			}
		}
	}
	if err := writer.Flush(); err != nil || count == 0 {
		return nil, err
	}
	return append([]byte{}, result.Bytes()...), nil
}
