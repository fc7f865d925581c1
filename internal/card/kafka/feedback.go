package kafka

import (
	"context"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/fault"
)

// maxComputedTopics bounds what feedback keeps, since messages choose the names.
const maxComputedTopics = 100_000

// topicUses holds, by a topic's name, the connections through which a map reads or writes it.
type topicUses map[string][]commands.Connection

func (u topicUses) has(topic string, connection commands.Connection) bool {
	return slices.ContainsFunc(u[topic], func(c commands.Connection) bool { return c.Servers == connection.Servers })
}

func (u topicUses) add(connection commands.Connection, topics ...commands.Topic) {
	for _, topic := range topics {
		if len(u) < maxComputedTopics && !u.has(topic.Name, connection) {
			u[topic.Name] = append(u[topic.Name], connection)
		}
	}
}

// feedback keeps a map's GETs and changing tables apart from the topics that it writes. It starts with
// the topics that the map names, and learns the computed ones as they come.
type feedback struct {
	patterns []*commands.Consumer // the GETs with a topic pattern

	mu            sync.Mutex
	read, written topicUses
}

// feedbackIn returns nil for a map that has nothing to keep apart.
func feedbackIn(d *card.Deck) *feedback {
	var reads []*commands.Consumer
	for _, in := range card.Own[*InputCard](d) {
		if in.rereads() {
			reads = append(reads, in.settings)
		}
	}
	gets := card.Own[*getCall](d)
	if len(reads)+len(gets) == 0 || !d.ManyBursts() {
		return nil
	}
	for _, c := range gets {
		if c.isNamed() {
			reads = append(reads, c.settings)
		}
	}
	f := &feedback{read: topicUses{}, written: topicUses{}}
	for _, settings := range reads {
		f.read.add(settings.Connection, settings.Topics...)
		if match.HasPattern(settings.Topics) {
			f.patterns = append(f.patterns, settings)
		}
	}
	for _, out := range card.Own[*OutputCard](d) {
		f.written.add(out.settings.Connection, out.namedTopics()...)
	}
	for _, c := range card.Own[*putCall](d) {
		if c.isNamed() {
			f.written.add(c.literalConnection(c.settings.Connection), c.settings.Topics...)
		}
	}
	return f
}

// isNamed reports whether the call's topics are known when the map loads.
func (c *call) isNamed() bool { return !c.template.Computes("-TP", "-SRV") }

// rereads reports whether the card is a table that changes while the map works.
func (in *InputCard) rereads() bool {
	fields := in.spec.Fields
	return in.spec.Number > 1 && (fields.Get("follow").Bool(false) || fields.Get("refresh").Duration(0) > 0)
}

// reviewFeedback refuses what is plain without a broker: a topic that is read and written through the same -SRV.
func reviewFeedback(d *card.Deck, reader *commands.Consumer) error {
	f := feedbackIn(d)
	for _, topic := range reader.Topics {
		if f != nil && f.written.has(topic.Name, reader.Connection) {
			return card.Feedback(fault.Usage, "the topic "+topic.Name)
		}
	}
	return nil
}

// noteRead returns an error of the given kind if the map writes one of the reader's topics.
func (f *feedback) noteRead(ctx context.Context, env *card.Env, reader *commands.Consumer, kind fault.Kind) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, topic := range reader.Topics {
		if err := refuseSameCluster(ctx, env, topic.Name, reader.Connection, f.written[topic.Name], kind); err != nil {
			return err
		}
	}
	f.read.add(reader.Connection, reader.Topics...)
	return nil
}

// noteWrite fails a message that is bound for a topic that the map reads.
func (f *feedback) noteWrite(ctx context.Context, env *card.Env, topic string, connection commands.Connection) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.written.has(topic, connection) {
		return nil // each reader has been compared with it, and patterns pass over the named outputs
	}
	readers := slices.Clone(f.read[topic])
	for _, reader := range f.patterns {
		if match.TakenByPattern(reader, topic) {
			readers = append(readers, reader.Connection)
		}
	}
	if err := refuseSameCluster(ctx, env, topic, connection, readers, fault.BadOutput); err != nil {
		return err
	}
	f.written.add(connection, commands.Topic{Name: topic})
	return nil
}

// sameCluster asks the brokers if it may, since two addresses can lead to one cluster.
func sameCluster(ctx context.Context, env *card.Env, own, other commands.Connection) (bool, error) {
	if own.Servers == other.Servers || env.Offline() {
		return own.Servers == other.Servers, nil
	}
	same, err := Pool(env).SameCluster(ctx, own, other)
	return same, fault.Default(fault.SourceDown, err)
}

func refuseSameCluster(ctx context.Context, env *card.Env, topic string, own commands.Connection, others []commands.Connection, kind fault.Kind) error {
	for _, other := range others {
		same, err := sameCluster(ctx, env, own, other)
		if err != nil {
			return err
		}
		if same {
			return card.Feedback(kind, "the topic "+topic)
		}
	}
	return nil
}

// checkFeedback looks at where s.message is bound. VALID must not hide a refusal.
func (s *sender) checkFeedback() error {
	topic := s.message.Topic
	if len(s.settings.Topics) > 0 {
		topic = s.settings.Topics[0].Name
	}
	if s.settings == s.passed.settings && topic == s.passed.topic {
		return nil
	}
	err := s.checkErrorTopic(topic)
	if err == nil && s.feedback != nil {
		err = s.feedback.noteWrite(s.burst.Context, s.env, topic, s.settings.Connection)
	}
	if err != nil {
		s.burst.Spoiled = err
		return err
	}
	s.passed = destination{s.settings, strings.Clone(topic)}
	return nil
}

type destination struct {
	settings *commands.Producer
	topic    string
}

// checkFeedback blames the message if it has chosen the topic, and else the map. VALID may hide only an outage.
func (g *getter) checkFeedback(b *card.Burst, settings *commands.Consumer) error {
	kind := fault.BadInput
	if g.isNamed() {
		kind = fault.Usage
	}
	err := g.session.feedback.noteRead(b.Context, g.env, settings, kind)
	if fault.KindOf(err) == kind {
		b.Spoiled = err
	}
	return err
}
