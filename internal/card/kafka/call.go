package kafka

import (
	"bytes"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// call is what a GET and a PUT on Kafka have in common. Their settings have a stand-in
// for each computed piece, so that the literal text can be checked before any message comes.
type call struct {
	spec     *card.CallSpec
	template *commands.Template
}

func parseCall(spec *card.CallSpec) (card.Card, error) {
	side, options := commands.ProducerSide, spec.Resources.Options()
	options.Dir = spec.Dir
	if !spec.Put {
		side, options.Defaults = commands.ConsumerSide, "-LSN 0"
	}
	template, err := commands.ParseTemplate(spec.Literals, side, options)
	if err != nil {
		return nil, err
	}
	spec.Warn(spec, template.Warnings()...)
	consumer, producer := template.Sample()
	if spec.Put {
		return &putCall{call{spec, template}, producer}, nil
	}
	if template.Computes("-SRV", "-GID") {
		consumer.Connection.Servers = "" // or a stand-in might pass for an input's group
	}
	return &getCall{call{spec, template}, consumer}, nil
}

// literalConnection keeps a stand-in from becoming the name of a trace file.
func (c *call) literalConnection(settings commands.Connection) commands.Connection {
	if c.template.Computes("-T", "-TE", "-TV") {
		settings.Trace = commands.Trace{}
	}
	return settings
}

// putCall is PUT("KAFKA", commands, data).
type putCall struct {
	call
	settings *commands.Producer
}

func (c *putCall) Traits() card.Traits { return card.Traits{Trails: transactional(c.settings)} }

// Files implements card.Dependent.
func (c *putCall) Files() []string { return schema.Files(c.settings.Schemas) }

// MayWrite implements card.Addressee.
func (c *putCall) MayWrite(topic string) bool {
	return c.template.Computes("-TP") || mayWrite(c.settings, topic)
}

// chosenTopics returns patterns for the topics that its computed pieces or its messages may choose.
func (c *putCall) chosenTopics() []string {
	if len(c.settings.Topics) == 0 {
		return []string{anyTopic}
	}
	return c.template.TopicPatterns()
}

// Review implements card.Reviewer.
func (c *putCall) Review(d *card.Deck) error {
	if d.Watch && transactional(c.settings) {
		return fault.Refuse("a PUT in a watch cannot have a -TID of its own", "put -TID on an output card: each PUT on that cluster joins its transaction")
	}
	return nil
}

func (c *putCall) Check(ctx context.Context, env *card.Env) error {
	if err := checkConnection(c.settings.Connection); err != nil {
		return err
	}
	_, err := c.Caller(ctx, env)
	return err
}

// Caller implements card.Callable. It connects only for a -TID or a partition's number, since a PUT may never be reached.
func (c *putCall) Caller(ctx context.Context, env *card.Env) (card.Caller, error) {
	settings := *c.settings
	settings.Connection = c.literalConnection(settings.Connection)
	if c.template.Computes("-TP") {
		settings.Topics, settings.CatchUp = nil, ""
	}
	target, err := Pool(env).Target(&settings)
	connects := env.Live() || env.Purpose == card.Trial
	switch {
	case err != nil || !connects || c.template.Computes("-SRV"):
	case transactional(&settings) && !c.template.Computes("-TID", "-CID", "-CT", "-T", "-TE", "-TV"):
		err = target.Connect(ctx)
	default:
		err = target.CheckPartition(ctx)
	}
	if err != nil {
		return nil, err
	}
	p := &putter{putCall: c, env: env, pool: Pool(env)}
	if !c.spec.Computed() {
		p.target = target
	}
	if env.Watch && env.Live() && !c.template.Computes("-SRV") {
		p.need = target.MonitorOnceWritten()
	}
	return p, nil
}

type putter struct {
	*putCall
	env    *card.Env
	pool   *write.Pool
	target *write.Target // nil if the commands are computed
	need   *write.Need   // nil outside a watch
}

// Outage implements card.Monitor.
func (p *putter) Outage() error { return p.need.Outage() }

func (p *putter) For(b *card.Burst, tally *card.Traffic) card.Invoke {
	s := &sender{burst: b, env: p.env, tally: tally, feedback: sessionOf(p.env).feedback}
	return func(holes []string, data []byte) ([]byte, error) { return nil, p.put(s, holes, data) }
}

func (p *putter) put(s *sender, holes []string, data []byte) (err error) {
	settings, target := p.settings, p.target
	if target == nil {
		settings, err = p.template.Producer(holes)
		if err != nil {
			return err
		}
		target, err = p.pool.Target(settings)
		if err != nil {
			return err
		}
		defer target.Release()
		target.CountFor(p.need)
	}
	s.settings = settings
	if layout := settings.Layout; layout.Version != 0 || layout.Logical {
		return s.sendAll(header.NewReader(bytes.NewReader(data), header.Options{Layout: layout}), target, nil)
	}
	s.message = header.Message{Partition: header.AnyPartition, Value: data}
	return s.send(target)
}
