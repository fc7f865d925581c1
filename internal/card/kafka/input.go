package kafka

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// InputCard is an input card on Kafka.
type InputCard struct {
	spec     *card.Spec
	settings *commands.Consumer
}

// NewInput returns the card that has these settings.
func NewInput(spec *card.Spec, settings *commands.Consumer) *InputCard {
	return &InputCard{spec: spec, settings: settings}
}

// Settings returns its commands.
func (in *InputCard) Settings() *commands.Consumer { return in.settings }

// Traits implements card.Card.
func (in *InputCard) Traits() card.Traits {
	s := in.settings
	shape := shapeOf(s)
	shape.KeysUnsettled = !s.KeyModeGiven
	return card.Traits{Shape: shape, Consumes: s.Commits(), Endless: get.Endless(s), Sync: s.Sync, Patience: s.Connection.APITimeout}
}

// Files implements card.Dependent.
func (in *InputCard) Files() []string { return schema.Files(in.settings.Schemas) }

// Same implements card.Comparer.
func (in *InputCard) Same(other card.Card) bool {
	theirs, ok := other.(*InputCard)
	return ok && reflect.DeepEqual(in.settings, theirs.settings)
}

// Check implements card.Card.
func (in *InputCard) Check(_ context.Context, env *card.Env) error {
	if err := checkConnection(in.settings.Connection); err != nil {
		return err
	}
	if _, err := Pool(env).Cluster(in.settings.Connection); err != nil {
		return err
	}
	_, err := in.Decoder(env) // which reads its schema files
	return err
}

// Review implements card.Reviewer.
func (in *InputCard) Review(d *card.Deck) error {
	if d.Watch && in.spec.Number > 1 && in.settings.Commits() {
		return card.About(in.spec, fault.Refuse("a look-up table in a watch cannot commit", "remove -OCS"))
	}
	return in.spec.Blame(in.review(d))
}

func (in *InputCard) review(d *card.Deck) error {
	s, fields := in.settings, in.spec.Fields
	switch {
	case s.Commit == commands.CommitAuto && hasTransaction(d):
		return errAutoCommit
	case in.spec.Number == 1 && d.Scheduled:
		return cmp.Or(reviewScheduled(s), ReviewErrorTopic(d, s.ErrorTopic))
	case in.spec.Number == 1:
		return ReviewErrorTopic(d, s.ErrorTopic)
	case get.Endless(s):
		return fault.Refuse("it is read whole, and -QTY S -LSN S never ends", "give -LSN a number of seconds")
	case s.ErrorTopic != "":
		return errLateErrorTopic
	case fields.Get("refresh").Duration(0) > 0 && s.Commits():
		return fault.Refuse("a refresh would miss the messages that were committed", "remove -OCS")
	case !in.rereads():
		return nil
	case !fields.Get("follow").Bool(false):
		return reviewFeedback(d, s)
	case match.HasPattern(s.Topics):
		return fault.Refuse("a followed table cannot have a topic pattern, since a key might be in a topic that it has not noticed yet", "name the topics, or use refresh")
	case s.Commits():
		return fault.Refuse("a followed table cannot commit", "remove -OCS")
	case s.Quantity != commands.Unlimited || s.Listen != 0:
		return fault.Refuse("a followed table is read without end", "remove -QTY and -LSN")
	}
	return reviewFeedback(d, s)
}

var (
	errAutoCommit     = fault.Refuse("-OCS auto commits outside the transaction of -TID", "remove -OCS auto")
	errEarlyCommit    = fault.Refuse("-OCS auto would commit messages that are not processed yet", "leave -OCS out")
	errLateErrorTopic = fault.Refuse("only input 1 can set messages aside", "move -ETP there")
)

// Decoder implements card.Converter.
func (in *InputCard) Decoder(env *card.Env) (*schema.Decoder, error) {
	return Pool(env).Decoder(in.settings)
}

// Scan implements card.Table.
func (in *InputCard) Scan(ctx context.Context, env *card.Env, converted bool, visit func(*header.Message) error) (card.Consumed, error) {
	if in.rereads() {
		if err := sessionOf(env).feedback.noteRead(ctx, env, in.settings, fault.Usage); err != nil {
			return nil, err
		}
	}
	settings := forReading(env, in.settings)
	reader, err := get.NewReader(Pool(env), settings, get.ReaderOptions{})
	if err != nil {
		return nil, err
	}
	each := reader.EachStored
	if converted {
		each = reader.Each
	}
	if err := each(ctx, visit); err != nil || !settings.Commits() {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

// Follow implements card.Follower.
func (in *InputCard) Follow(ctx context.Context, env *card.Env) (card.Tail, error) {
	if err := sessionOf(env).feedback.noteRead(ctx, env, in.settings, fault.Usage); err != nil {
		return nil, err
	}
	tailer, err := feed.NewTailer(Pool(env), in.settings)
	if err != nil {
		return nil, err
	}
	return tailer, nil
}
