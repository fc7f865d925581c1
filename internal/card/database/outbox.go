package database

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/database/outbox"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

const defaultPoll = 200 * time.Millisecond

// outboxCard is input 1 with the key outbox. Package outbox has its protocol.
type outboxCard struct {
	outbox.Settings
	spec *card.Spec
	db   *Database
	// failed is the topic for bad rows, or "".
	failed string
	// given is nil unless a test gives the rows.
	given *givenRows
}

func parseOutbox(spec *card.Spec, db *Database) (card.Card, error) {
	f := spec.Fields
	if spec.Number != 1 {
		return nil, spec.Blame(fault.Refuse("only input 1 can be an outbox", "use query for a look-up table"))
	}
	expand := func(key string) string {
		text, err := spec.Resources.Expand(f.Get(key).Text())
		f.Get(key).Check(err)
		return text
	}
	c := &outboxCard{spec: spec, db: db, failed: expand("failed")}
	c.Table, c.ID, c.Poll = expand("outbox"), cmp.Or(f.Get("id").Text(), "id"), f.Get("poll").Duration(defaultPoll)
	switch done := f.Get("done"); {
	case done.IsMapping():
		c.Mark = done.Fields("set").Get("set").Required().Text()
	case !done.Present():
		return nil, spec.Blame(fault.Refuse("it does not say what becomes of a row that is sent", "add done: delete, or done: {set: COLUMN}"))
	case !strings.EqualFold(done.Text(), "delete"):
		done.Fail("an outbox's done is delete, or {set: COLUMN}")
	}
	if c.Table == "" {
		f.Get("outbox").Fail("outbox names no table")
	}
	if c.Poll <= 0 {
		f.Get("poll").Fail("poll must be above zero")
	}
	if f.Get("failed").Present() {
		f.Get("failed").Check(commands.CheckTopicName(c.failed))
	}
	if spec.IsIntegral() {
		f.Get("fetch").Check(fault.Hint(errors.New("an outbox commits batch by batch, so it cannot be one burst"), "remove fetch"))
	}
	return c, nil
}

func (c *outboxCard) Traits() card.Traits {
	return card.Traits{Location: "outbox " + c.Table, Shape: &card.Shape{Topic: c.Table}, Consumes: true, Batches: true}
}

// Reads returns what it reads, which its map must not write.
func (c *outboxCard) Reads() (db *Database, sql string) { return c.db, c.Table }

// ErrorTopic returns the topic for bad rows, or "".
func (c *outboxCard) ErrorTopic() string { return c.failed }

// Files implements card.Dependent.
func (c *outboxCard) Files() []string { return c.db.Files() }

// Same implements card.Comparer.
func (c *outboxCard) Same(other card.Card) bool {
	theirs, ok := other.(*outboxCard)
	return ok && c.db.Same(theirs.db) && c.Settings == theirs.Settings && c.failed == theirs.failed
}

// Given implements card.Tabular.
func (c *outboxCard) Given(rows []record.Value) card.Card {
	given := *c
	given.given = &givenRows{rows}
	return &given
}

// Review implements card.Reviewer.
func (c *outboxCard) Review(d *card.Deck) error {
	for _, out := range d.Outputs {
		if out.Traits().Transacts {
			return out.Blame(fault.Refuse("it commits by itself, so after a crash it could get an outbox's row twice",
				"write to a topic, and load that with a second map"))
		}
	}
	return c.spec.Blame(kafkacard.ReviewErrorTopic(d, c.failed))
}

func (c *outboxCard) Check(ctx context.Context, env *card.Env) error {
	if _, err := registerOf(env.Deck); err != nil {
		return err
	}
	handle, err := c.db.examine(env)
	if handle == nil {
		return err
	}
	_, err = outbox.FindTable(ctx, handle, c.Settings)
	return c.db.readFailure(err)
}

// Values implements card.Valuer.
func (*outboxCard) Values(env *card.Env) func(*header.Message) (record.Value, error) {
	return windowOf(env).Value
}

// place names the row that a message stands for.
func (c *outboxCard) place(window *outbox.Window, m *header.Message) string {
	id, _ := window.ID(m.Offset)
	return "outbox " + c.Table + ", " + c.ID + " " + id
}

func windowOf(env *card.Env) *outbox.Window { return card.Shared[outbox.Window](env, nil) }

// registerOf returns the topic that notes a map's batches.
func registerOf(d *card.Deck) (string, error) {
	id := kafkacard.TransactionalID(d)
	if id == "" {
		return "", fault.Refuse("an outbox's rows go out in Kafka transactions, and no output has one", "give an output a -TID; tests and dry runs need none")
	}
	return register.TopicFor(id, match.RowsSuffix), nil
}

// Lock implements card.Locker.
func (c *outboxCard) Lock(ctx context.Context, env *card.Env) error {
	if !env.Live() {
		return nil
	}
	o, _, err := ownerOf(env)
	if err != nil {
		return err
	}
	return o.Elect(ctx)
}

func ownerOf(env *card.Env) (*owner.Owner, register.Register, error) {
	topic, err := registerOf(env.Deck)
	if err != nil {
		return nil, register.Register{}, err
	}
	o, err := kafkacard.Owner(env, topic)
	if err != nil {
		return nil, register.Register{}, err
	}
	return o, outbox.Register(o.Cluster(), topic), nil
}

// takeOver settles what the former owner has left, and returns the relay that goes on from there.
func (c *outboxCard) takeOver(ctx context.Context, env *card.Env, resumers []work.Resumer) (*outbox.Relay, error) {
	table, err := c.findTable(ctx, env)
	if err != nil {
		return nil, err
	}
	relay := &outbox.Relay{Table: table, Window: windowOf(env), Resumers: resumers, Log: env.Log}
	relay.Owner, relay.Register, err = ownerOf(env)
	if err != nil {
		return nil, err
	}
	target, err := kafkacard.ConnectOwner(ctx, env)
	if err != nil {
		return nil, err
	}
	return relay, relay.TakeOver(ctx, target)
}

func (c *outboxCard) findTable(ctx context.Context, env *card.Env) (*outbox.Table, error) {
	handle, err := c.db.Connect(env)
	if err != nil {
		return nil, err
	}
	table, err := outbox.FindTable(ctx, handle, c.Settings)
	return table, c.db.readFailure(err)
}
