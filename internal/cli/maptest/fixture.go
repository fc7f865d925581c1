package maptest

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/card/rehearsal"
	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/rules"
)

// cardInfo describes a card to a test of its map.
type cardInfo struct {
	Name   string // what rules call it
	Format *format.Format
	Codec  format.Codec
	// Messages says that it holds Kafka messages, and not a file's records.
	Messages bool
	// Tabular says that it reads the rows of a database.
	Tabular bool
	// Skip is the number of lines above a CSV header.
	Skip int
	// Encoding is the card's, or "".
	Encoding string
	// Required says that an input has no file to read if a test leaves it out.
	Required bool
}

// fixture is what a test gives a map in place of Kafka and of its files.
type fixture struct {
	Inputs map[string]inputData // by card name
	// Gets holds, by topic, the messages that GET finds on Kafka.
	Gets map[string][]header.Message
	// Answers holds what DBLOOKUP and DBQUERY find.
	Answers []card.Answer
	// Responses holds what services answer.
	Responses []card.Response
	// Now, unless it is zero, stops the clock.
	Now time.Time
	// State is nil if the map begins with none.
	State *startingState
	// Computed names the outputs that only compute, and that the test checks.
	Computed []string
}

// inputData is what an input card reads: the file at Path, or else Data.
type inputData struct {
	Path string
	Data []byte
	// Rows, unless it is nil, takes the place of both.
	Rows []record.Value
	// Messages says that it is what get --format json writes.
	Messages bool
}

// cardFor returns what reads the data in place of an input's own card.
func (d inputData) cardFor(in *mapping.InputCard) card.Card {
	if tabular, ok := in.Card.(card.Tabular); ok && d.Rows != nil {
		return tabular.Given(d.Rows)
	}
	return kinds.Given(in.Spec, d.Path, d.Data)
}

// mapOutcome is what a map would have written.
type mapOutcome struct {
	Cards  map[string]*cardOutcome     // by name, each output that has a place
	Topics map[string][]header.Message // all that goes to each, from cards and from PUT
	Files  map[string][]byte           // what PUT writes, by its path from the map's folder
	// Computed holds the results of outputs that only compute.
	Computed map[string][]record.Value
}

// cardOutcome is the messages of a card on Kafka, or the bytes of any other.
type cardOutcome struct {
	cardInfo
	Sent []header.Message
	Data []byte
	// Framed, unless it is nil, is Data with its headers and trailers.
	Framed []byte
	frame  func() ([]byte, error)
	// Operations says that Data holds a table's rows or a service's requests, as lines of JSON.
	Operations bool
}

func describe(e card.Entry) cardInfo {
	return cardInfo{Name: e.Variable(), Format: e.Format, Codec: mapping.Unchecked(e.Codec), Messages: e.Traits().Shape != nil, Encoding: e.Fields.Get("encoding").Text()}
}

// cardsOf describes the inputs, and the outputs that are written somewhere.
func cardsOf(m *mapping.Map) (inputs, outputs []cardInfo) {
	for _, in := range m.Inputs {
		c := describe(in.Entry)
		c.Messages, c.Required = in.HasMessages(), !in.Traits().Ready
		_, c.Tabular = in.Card.(card.Tabular)
		c.Skip, _ = strconv.Atoi(in.Fields.Get("skip").Text()) // absent is 0
		inputs = append(inputs, c)
	}
	for _, out := range m.Outputs {
		if out.Card != nil {
			outputs = append(outputs, describe(out.Entry))
		}
	}
	return inputs, outputs
}

// mayWrite reports whether name could be a topic of the map's, or a file that its PUT writes.
func mayWrite(m *mapping.Map, name string) bool {
	writes := func(c card.Card) bool {
		addressee, ok := c.(card.Addressee)
		return ok && addressee.MayWrite(name)
	}
	if slices.ContainsFunc(m.Calls, func(c card.Call) bool { return writes(c.Card) && !c.Computed() }) {
		return true
	}
	// The name of an output that only computes is more likely a mistake than a computed topic.
	if out := outputNamed(m, name); out != nil && out.Card == nil {
		return false
	}
	for _, c := range m.Deck(false).Cards() {
		if writes(c) {
			return true
		}
	}
	return false
}

// rehearse runs the map on a fixture. It connects to nothing and commits nothing. It uses the map up.
func rehearse(ctx context.Context, m *mapping.Map, observer *rules.Observer, given fixture, env *card.Env) (*mapOutcome, error) {
	m.Scope = overrides.MapScope
	for _, in := range m.Inputs {
		in.Refresh = 0
		if data, ok := given.Inputs[in.Variable()]; ok {
			if err := in.Replace(data.cardFor(in), data.Messages); err != nil {
				return nil, err
			}
		}
	}
	outcome := &mapOutcome{Cards: map[string]*cardOutcome{}, Topics: map[string][]header.Message{}, Files: map[string][]byte{}}
	for _, out := range m.Outputs {
		if out.Card != nil {
			outcome.Cards[out.Variable()] = &cardOutcome{cardInfo: describe(out.Entry), Operations: out.Traits().Rows || out.Traits().Requests}
		}
	}
	outcome.Computed = collect(m, observer, given.Computed)
	env.Fixed = given.Now
	if given.State != nil {
		var err error
		env.State, err = given.State.store(env.Now)
		if err != nil {
			return nil, err
		}
	}
	env.Purpose, env.Fakes, env.Answers = card.Test, given.Gets, given.Answers
	env.Responses = given.Responses
	err := run.Rehearse(ctx, m, env, func(output int, w *rehearsal.Write) error {
		own := new(cardOutcome)
		if output >= 0 {
			own = outcome.Cards[m.Outputs[output].Variable()]
		}
		switch {
		case w.Message != nil:
			sent := w.Message.Clone()
			own.Sent = append(own.Sent, sent)
			outcome.Topics[sent.Topic] = append(outcome.Topics[sent.Topic], sent)
		case output >= 0:
			own.Data, own.frame = append(own.Data, w.Data...), w.Whole
		default:
			outcome.addFile(m.Dir, w)
		}
		return nil
	})
	for _, out := range m.Outputs {
		if own := outcome.Cards[out.Variable()]; err == nil && own != nil && own.frame != nil {
			own.Framed, err = own.frame()
			err = card.About(out, err)
		}
	}
	return outcome, err
}

// addFile leaves a PUT's bytes as a commit would.
func (o *mapOutcome) addFile(dir string, w *rehearsal.Write) {
	name := w.Name
	if relative, err := filepath.Rel(dir, name); err == nil {
		name = filepath.ToSlash(relative)
	}
	if w.Replaces {
		o.Files[name] = []byte{}
	}
	o.Files[name] = append(o.Files[name], w.Data...)
}
