package kafka

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/schema"
)

// transactionTimeout is how long a dead watch's open transaction can hold up readers.
const transactionTimeout = 10 * time.Second

// OutputCard is an output card on Kafka.
type OutputCard struct {
	spec     *card.Spec
	settings *commands.Producer

	key, topic, timestamp *rules.Rule
	headers               []card.HeaderRule
	tombstone             bool
	defaultTopic          string // -TP, on a card with a topic rule
}

// NewOutput returns the card that has these settings.
func NewOutput(spec *card.Spec, settings *commands.Producer) *OutputCard {
	return &OutputCard{spec: spec, settings: settings}
}

// Settings returns its commands.
func (out *OutputCard) Settings() *commands.Producer { return out.settings }

// Traits implements card.Card.
func (out *OutputCard) Traits() card.Traits {
	s := out.settings
	traits := card.Traits{Shape: &card.Shape{Layout: s.Layout, Schemas: s.Schemas}}
	if s.AckFile != "" {
		traits.Writes = []string{s.AckFile}
	}
	if transactional(s) {
		traits.Trails = true
		traits.CommitTimeout = cmp.Or(s.Delivery.TransactionTimeout, transactionTimeout)
	}
	return traits
}

// Files implements card.Dependent.
func (out *OutputCard) Files() []string { return schema.Files(out.settings.Schemas) }

// Same implements card.Comparer.
func (out *OutputCard) Same(other card.Card) bool {
	theirs, ok := other.(*OutputCard)
	return ok && reflect.DeepEqual(out.settings, theirs.settings)
}

// MayWrite implements card.Addressee.
func (out *OutputCard) MayWrite(topic string) bool { return mayWrite(out.settings, topic) }

func mayWrite(p *commands.Producer, topic string) bool {
	return len(p.Topics) == 0 || p.Topics[0].Name == topic
}

// Compile implements card.Compiler. With a rule for the topic, -TP is only what nil stands for.
func (out *OutputCard) Compile(compile card.CompileFunc) {
	fields := out.spec.Fields
	out.tombstone = fields.Get("tombstone").Bool(false)
	out.key = compile(fields.Get("key"))
	out.headers = card.CompileHeaders(fields.Get("headers"), compile)
	out.timestamp = compile(fields.Get("timestamp"))
	at := fields.Get("topic")
	out.topic = compile(at)
	switch p := out.settings; {
	case out.topic == nil:
	case p.CatchUp != "":
		at.Fail("-CU chooses the topic, so the card cannot have a rule for it")
	case len(p.Topics) == 0:
	case p.Topics[0].Partition >= 0:
		at.Fail("-TP names a partition, which means nothing in the topics that this rule gives")
	default:
		out.defaultTopic, p.Topics = p.Topics[0].Name, nil
	}
}

// Review implements card.Reviewer.
func (out *OutputCard) Review(d *card.Deck) error {
	spec := out.spec
	if d.Watch || !spec.Rules {
		return nil
	}
	if _, hasSegments := spec.Codec.(format.Numbered); !hasSegments && !spec.Format.Rows && spec.Fields.Get("line_end").Present() {
		spec.Warn(spec, "a message has no line end, so line_end has no effect")
	}
	if len(out.settings.Topics) == 0 && out.topic == nil {
		return spec.Blame(fault.Refuse("rules give a value and no frame, so -TP is needed", "name the topic, or give the card a topic rule"))
	}
	if out.settings.Layout.Version != 0 {
		spec.Warn(spec, "-HDR has no effect on a rule's result; the card's key and headers fill those fields")
	}
	return nil
}

// Check implements card.Card.
func (out *OutputCard) Check(ctx context.Context, env *card.Env) error {
	if err := checkConnection(out.settings.Connection); err != nil {
		return err
	}
	_, err := out.Writer(ctx, env)
	return err
}

// Writer implements card.Writable. It takes over the card's -TID.
func (out *OutputCard) Writer(ctx context.Context, env *card.Env) (card.Writer, error) {
	target, err := out.target(env)
	if err != nil {
		return nil, err
	}
	if env.Live() || env.Purpose == card.Trial {
		if err := target.Connect(ctx); err != nil {
			return nil, err
		}
	}
	w := &writer{Target: target, out: out, env: env}
	if env.Watch && env.Live() {
		w.need = target.Monitor(out.namedTopics())
	}
	return w, nil
}

// namedTopics returns the topics that the card is known to write, whatever its rules give.
func (out *OutputCard) namedTopics() []commands.Topic {
	if out.defaultTopic != "" {
		return []commands.Topic{{Name: out.defaultTopic, Partition: header.AnyPartition}}
	}
	return out.settings.Topics
}

// chosenTopics returns patterns for the topics that the card's rule or its messages may choose.
func (out *OutputCard) chosenTopics() []string {
	switch {
	case out.topic != nil:
		return out.topic.Results(func(name string) string {
			value, _ := out.spec.Resources.Expand("%" + name + "%") // the rule has compiled with it
			return value
		})
	case len(out.settings.Topics) == 0:
		return []string{anyTopic}
	}
	return nil
}

// fitters holds each output's TimeoutFitter by its number, for a watch that opens its map again.
type fitters struct{ byNumber map[int]*write.TimeoutFitter }

// target returns the same Target each time.
func (out *OutputCard) target(env *card.Env) (*write.Target, error) {
	s := sessionOf(env)
	s.mu.Lock()
	defer s.mu.Unlock()
	if target := s.targets[out]; target != nil {
		return target, nil
	}
	settings := new(*out.settings)
	switch {
	case env.Purpose == card.Trial: // taking over the -TID would fence the watch that is running
		settings.Delivery.TransactionalID, settings.Delivery.Idempotent = "", false
	case transactional(settings) && s.owner != nil:
		settings.Delivery.TransactionalID = s.owner.Name()
	case transactional(settings):
		settings.Delivery.TransactionalID += s.member
	}
	target, err := s.pool.Completing(settings, out.completer(env))
	if err != nil {
		return nil, err
	}
	if env.Watch {
		kept := card.Keep(env.Kept, func() *fitters { return &fitters{map[int]*write.TimeoutFitter{}} }).byNumber
		kept[out.spec.Number] = cmp.Or(kept[out.spec.Number], new(write.TimeoutFitter))
		target.PreferTimeout(transactionTimeout, kept[out.spec.Number])
	}
	s.targets[out] = target
	return target, nil
}

// Carrier returns the output card through which an input that is not on Kafka records its
// progress: the first with a -TID, or else the first. The settings are nil if there is none.
func Carrier(env *card.Env) (*commands.Producer, *write.Target, error) {
	out := carrierOf(env.Deck)
	if out == nil {
		return nil, nil, nil
	}
	target, err := out.target(env)
	return out.settings, target, err
}

func carrierOf(d *card.Deck) *OutputCard {
	outputs := card.Own[*OutputCard](d)
	if len(outputs) == 0 {
		return nil
	}
	return outputs[max(slices.IndexFunc(outputs, func(out *OutputCard) bool { return transactional(out.settings) }), 0)]
}

// SharedTransaction returns a -TID that the outputs of both maps have, or "".
func SharedTransaction(a, b *card.Deck) string {
	for _, one := range card.Own[*OutputCard](a) {
		for _, other := range card.Own[*OutputCard](b) {
			id := one.settings.Delivery.TransactionalID
			if id != "" && id == other.settings.Delivery.TransactionalID && one.settings.Connection.Servers == other.settings.Connection.Servers {
				return id
			}
		}
	}
	return ""
}

// writer is an open OutputCard. Its Target makes it a card.Connecter and a card.Declarer.
type writer struct {
	*write.Target
	out  *OutputCard
	env  *card.Env
	need *write.Need // nil outside a watch
}

// Outage implements card.Monitor.
func (w *writer) Outage() error { return w.need.Outage() }

func (w *writer) For(b *card.Burst, tally *card.Traffic) card.Emitter {
	return &emitter{
		sender: sender{burst: b, env: w.env, tally: tally, settings: w.out.settings, feedback: sessionOf(w.env).feedback},
		out:    w.out,
		target: w.Target,
		value:  make([]byte, 0, 1024), // never nil: an empty result is no tombstone
		labels: make([]byte, 0, 256),
	}
}
