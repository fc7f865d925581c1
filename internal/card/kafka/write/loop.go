package write

import (
	"context"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// A map must not read its own output through a pattern. A topic that an output names is known
// before reading begins, so patterns pass over it. A computed one is not, and the next process would
// take it up before it had written there. So a commit that writes to such a topic is refused.

// ownTopics is what a pool knows of the one map that it serves.
type ownTopics struct {
	input   *commands.Consumer // nil unless it has a pattern
	written []writtenTopic
}

type writtenTopic struct {
	connection commands.Connection
	name       string
}

// DeclareInput says what the pool's map reads, which may be nil. Call it before any commit.
func (p *Pool) DeclareInput(input *commands.Consumer) {
	if input == nil {
		return
	}
	if input.ErrorTopic != "" {
		p.DeclareOutput(input.Connection, commands.Topic{Name: input.ErrorTopic})
	}
	if match.HasPattern(input.Topics) {
		p.leases.Lock()
		defer p.leases.Unlock()
		p.own.input = input
	}
}

// DeclareOutput keeps the patterns of the pool's feeds off topics that its map writes to. Call it before they read.
func (p *Pool) DeclareOutput(connection commands.Connection, topics ...commands.Topic) {
	p.leases.Lock()
	defer p.leases.Unlock()
	for _, topic := range topics {
		if written := (writtenTopic{connection, topic.Name}); !slices.Contains(p.own.written, written) {
			p.own.written = append(p.own.written, written)
		}
	}
}

func (p *Pool) ownTopics() ownTopics {
	p.leases.Lock()
	defer p.leases.Unlock()
	return p.own
}

// WrittenOn returns the declared outputs that a pattern of s would take.
func (p *Pool) WrittenOn(ctx context.Context, s *commands.Consumer) (names []string, _ error) {
	for _, written := range p.ownTopics().written {
		if !match.TakenByPattern(s, written.name) {
			continue
		}
		same, err := p.SameCluster(ctx, s.Connection, written.connection)
		if err != nil {
			return nil, err
		}
		if same {
			names = append(names, written.name)
		}
	}
	return names, nil
}

// refuseLoop fails if the input's pattern would take a topic that a commit is about to write to.
func (r *route) refuseLoop(ctx context.Context, topic string) error {
	pool := r.producers.pool
	input := pool.ownTopics().input
	if input == nil || !match.TakenByPattern(input, topic) {
		return nil
	}
	written, err := pool.WrittenOn(ctx, input)
	if err != nil || slices.Contains(written, topic) {
		return err
	}
	if same, err := pool.SameCluster(ctx, input.Connection, r.producers.key.connection); err != nil || !same {
		return err
	}
	pattern := input.Topics[slices.IndexFunc(input.Topics, func(t commands.Topic) bool { return wildcard.Match(t.Name, topic) })].Name
	err = fault.New(fault.Usage, "a message is bound for topic %s, which the input's pattern %s matches, so it would go round for ever", topic, pattern)
	return fault.Mark(fault.NeedsPerson, fault.Hint(err, "narrow the pattern, give the output a name outside it, or write that name out in an output's -TP"))
}

// refuseLoops is refuseLoop for all of a commit's messages.
func (k *tx) refuseLoops(ctx context.Context) error {
	if k.pool.ownTopics().input == nil {
		return nil
	}
	var last work.Load
	for load := range k.batch.Loads(k.pool) {
		if load.Records == 0 || load.Route == last.Route && load.Topic == last.Topic {
			continue
		}
		if err := load.Route.(*route).refuseLoop(ctx, load.Topic); err != nil {
			return err
		}
		last = load
	}
	return nil
}
