package mapping

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// Card describes a card to a test of its map.
type Card struct {
	Name   string // what rules call it
	Format *format.Format
	Codec  format.Codec
	// Messages says that it holds Kafka messages, and not a file's records.
	Messages bool
	// Skip is the number of lines above a CSV header.
	Skip int
	// Encoding is the card's, or "".
	Encoding string
	// Required says that an input has no file to read if a test leaves it out.
	Required bool
}

// Fixture is what a test gives a map in place of Kafka and of its files.
type Fixture struct {
	Inputs map[string]Content // by card name
	// Gets holds, by topic, the messages that GET finds on Kafka.
	Gets map[string][]header.Message
}

// Content is what an input card reads: the file at Path, or else Data.
type Content struct {
	Path string
	Data []byte
	// Messages says that it is what get --format json writes.
	Messages bool
}

// Outcome is what a map would have written.
type Outcome struct {
	Cards  map[string]*Written         // by name, each output that has kafka or a file
	Topics map[string][]header.Message // all that goes to each, from cards and from PUT
	Files  map[string][]byte           // what PUT writes, by its path from the map's folder
}

// Written is the messages of a card on Kafka, or the bytes of any other.
type Written struct {
	Card
	Sent []header.Message
	Data []byte
}

func (c *card) describe(prefix string) Card {
	return Card{
		Name: cmp.Or(c.name, prefix+strconv.Itoa(c.number)), Format: c.format, Codec: c.codec,
		Messages: c.medium == onKafka, Encoding: c.fields.Get("encoding").Text(),
	}
}

// Cards describes the inputs, and the outputs that are written somewhere.
func (m *Map) Cards() (inputs, outputs []Card) {
	for _, in := range m.inputs {
		c := in.describe("in")
		c.Messages, c.Required = in.hasMessages(), in.medium != inFile && in.medium != inline || in.folder != nil
		c.Skip, _ = strconv.Atoi(in.fields.Get("skip").Text()) // absent is 0
		inputs = append(inputs, c)
	}
	for _, out := range m.outputs {
		if out.medium != nowhere {
			outputs = append(outputs, out.describe("out"))
		}
	}
	return inputs, outputs
}

// MayWrite reports whether name could be a topic of the map's, or a file that its PUT writes.
func (m *Map) MayWrite(name string) bool {
	names := func(p *commands.Producer) bool { return len(p.Topics) == 0 || p.Topics[0].Name == name }
	for _, out := range m.outputs {
		if out.medium == nowhere && out.describe("out").Name == name && !slices.ContainsFunc(m.calls, func(c *call) bool {
			return c.producer != nil && names(c.producer)
		}) {
			return false
		}
	}
	return slices.ContainsFunc(m.Outputs(), names) || slices.ContainsFunc(m.calls, func(c *call) bool {
		if c.put && c.path != nil {
			return c.computed() || safefile.Same(c.path.pattern(), inDir(m.dir, name))
		}
		return c.put && (c.template.Computes("-TP") || names(c.producer))
	})
}

// Test runs the map on a fixture, as run would, and stops at the first burst that
// fails. It connects to nothing and commits nothing. It uses the map up.
func (m *Map) Test(ctx context.Context, fixture Fixture, o OpenOptions) (_ *Outcome, err error) {
	m.useFixture(fixture)
	outcome := &Outcome{Cards: map[string]*Written{}, Topics: map[string][]header.Message{}, Files: map[string][]byte{}}
	pool := write.NewOfflinePool()
	defer func() { err = cmp.Or(err, pool.Close()) }()
	r, err := m.open(ctx, pool, o, true)
	if err != nil {
		return nil, err
	}
	j := newJob(r, RunOptions{}, m.newSummary(true))
	defer func() { err = cmp.Or(err, j.close(), r.Close()) }()

	test := &testHooks{gets: fixture.Gets, taken: map[string]int{}, cards: map[*write.Target]*Written{}}
	j.burst.test = test
	files := map[work.Route]*Written{}
	for i, out := range m.outputs {
		if out.medium == nowhere {
			continue
		}
		written, to := &Written{Card: out.describe("out")}, &r.destinations[i]
		outcome.Cards[written.Name] = written
		if to.target != nil {
			test.cards[to.target] = written
		} else {
			files[to.file] = written
		}
	}
	if err := j.openInput(ctx); err != nil {
		return nil, about(m.inputs[0], err)
	}
	var unit work.Unit
	defer unit.Rollback()
	if err := j.each(ctx, func(ctx context.Context, e event) error { return j.attempt(ctx, &unit, e) }); err != nil {
		return nil, err
	}
	err = eachIn(&unit, func(sent *header.Message) error {
		outcome.Topics[sent.Topic] = append(outcome.Topics[sent.Topic], sent.Clone())
		return nil
	}, r.collectFiles(files, outcome))
	return outcome, err
}

// useFixture leaves no card that would reach Kafka for input, or a file for output.
func (m *Map) useFixture(fixture Fixture) {
	m.scope = overrides.MapScope
	for _, in := range m.inputs {
		in.refresh = 0
		content, given := fixture.Inputs[in.describe("in").Name]
		if !given {
			continue
		}
		in.replaced, in.consumer, in.folder, in.captured = in.settings(), nil, nil, content.Messages
		if m.logic != byRules && !in.captured {
			in.replaced = nil
		}
		if in.medium, in.path, in.data = inFile, content.Path, string(content.Data); content.Path == "" {
			in.medium = inline
		}
	}
	for _, out := range m.outputs {
		if out.medium != onKafka && out.medium != nowhere {
			out.medium = onStream
		}
	}
}

// collectFiles returns a visitor of a unit's bytes, which leaves them as a commit would.
func (r *Runner) collectFiles(cards map[work.Route]*Written, outcome *Outcome) func(work.Route, []byte) error {
	var last work.Route
	return func(to work.Route, data []byte) error {
		if card := cards[to]; card != nil {
			if card.Data == nil {
				i := slices.IndexFunc(r.outputs, func(out *output) bool { return out.describe("out").Name == card.Name })
				card.Data = slices.Clone(r.destinations[i].preamble())
			}
			card.Data = append(card.Data, data...)
			return nil
		}
		name := nameOf(to)
		if relative, err := filepath.Rel(r.dir, name); err == nil {
			name = filepath.ToSlash(relative)
		}
		if _, appends := r.appended.Load(nameOf(to)); !appends && to != last {
			outcome.Files[name] = []byte{}
		}
		last, outcome.Files[name] = to, append(outcome.Files[name], data...)
		return nil
	}
}

// testHooks are where a burst meets Kafka in a test.
type testHooks struct {
	gets  map[string][]header.Message
	taken map[string]int // by topic, how many the GETs that commit have had
	cards map[*write.Target]*Written
}

// sent notes a message under its card, if it has one. A unit knows only topics.
func (t *testHooks) sent(target *write.Target, m *header.Message) error {
	card := t.cards[target]
	if card == nil {
		return nil
	}
	var unit work.Unit
	defer unit.Rollback()
	if err := target.Put(&unit, m); err != nil {
		return err
	}
	return eachIn(&unit, func(addressed *header.Message) error {
		card.Sent = append(card.Sent, addressed.Clone())
		return nil
	}, nil)
}

// getInTest answers a GET from the fixture. Of its commands, -TP, -QTY and the layout count.
func (b *burst) getInTest(settings *commands.Consumer) ([]byte, error) {
	var result bytes.Buffer
	writer := header.NewWriter(&result, header.Options{Layout: settings.Layout, Warn: b.warnText})
	var count int64
	for _, topic := range match.Among(settings, slices.Sorted(maps.Keys(b.test.gets))) {
		messages, given := b.test.gets[topic.Name]
		if !given {
			b.spoiled = fault.Hint(fault.New(fault.Usage, "a GET reads the topic %s, and a test has no broker", topic.Name), "give its messages under gets")
			return nil, b.spoiled
		}
		if settings.Commits() {
			messages = messages[b.test.taken[topic.Name]:]
		}
		for i := 0; i < len(messages) && count != settings.Quantity; i++ {
			if err := writer.Write(&messages[i]); err != nil {
				return nil, err
			}
			if count++; settings.Commits() {
				b.test.taken[topic.Name]++
			}
		}
	}
	if err := writer.Flush(); err != nil || count == 0 {
		return nil, err
	}
	return append([]byte{}, result.Bytes()...), nil
}
