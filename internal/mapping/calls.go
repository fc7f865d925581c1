package mapping

import (
	"bytes"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
)

// call is one GET or PUT in a rule. It is on a file if path is set, and on Kafka otherwise.
type call struct {
	put      bool
	literals []string
	path     *pathTemplate
	template *commands.Template
	// One of these holds the settings, with a stand-in for each computed piece,
	// so that the literal text can be checked before any message comes.
	consumer *commands.Consumer
	producer *commands.Producer
}

func (c *call) computed() bool { return len(c.literals) > 1 }

func (c *call) String() string {
	if c.put {
		return "PUT"
	}
	return "GET"
}

func (m *Map) prepareKafka(c *call) (err error) {
	side, options := commands.ProducerSide, commands.Options{Resources: m.resources, Dir: m.dir}
	if !c.put {
		side, options.Defaults = commands.ConsumerSide, "-LSN 0"
	}
	if c.template, err = commands.ParseTemplate(c.literals, side, options); err != nil {
		return err
	}
	m.warn(c, c.template.Warnings()...)
	if c.consumer, c.producer = c.template.Sample(); c.put {
		return nil
	}
	if c.template.Computes("-SRV", "-GID") {
		c.consumer.Connection.Servers = "" // or a stand-in might pass for an input's group
	}
	return m.checkGet(c.consumer)
}

// openCall finds what is wrong with a call's literal commands, and returns the
// target of a PUT that has no others.
func (r *Runner) openCall(ctx context.Context, c *call) (*write.Target, error) {
	switch {
	case c.path != nil:
		return nil, nil
	case !c.put:
		_, err := r.pool.Cluster(c.literalConnection(c.consumer.Connection))
		return nil, err
	}
	settings := *c.producer
	settings.Connection = c.literalConnection(settings.Connection)
	if c.template.Computes("-TP") {
		settings.Topics, settings.CatchUp = nil, ""
	}
	target, err := r.pool.Target(&settings)
	// It connects only for a -TID or a partition's number, since a PUT may never be reached.
	switch {
	case err != nil || r.dryRun || c.template.Computes("-SRV"):
	case transactional(&settings) && !c.template.Computes("-TID", "-CID", "-CT", "-T", "-TE", "-TV"):
		err = target.Connect(ctx)
	default:
		err = target.CheckPartition(ctx)
	}
	if c.computed() {
		return nil, err
	}
	return target, err
}

// literalConnection keeps a stand-in from becoming the name of a trace file.
func (c *call) literalConnection(settings commands.Connection) commands.Connection {
	if c.template.Computes("-T", "-TE", "-TV") {
		settings.Trace = commands.Trace{}
	}
	return settings
}

// Get implements rules.Host.
func (b *burst) Get(id int, holes []string) ([]byte, error) {
	c := b.calls[id]
	if c.path == nil {
		return b.getKafka(c, holes)
	}
	return getFile(c.path, holes)
}

// Put implements rules.Host.
func (b *burst) Put(id int, holes []string, data []byte) error {
	c := b.calls[id]
	if c.path != nil {
		return b.putFile(c.path, holes, data)
	}
	settings, target := c.producer, b.putTargets[id]
	if target == nil {
		var err error
		if settings, err = c.template.Producer(holes); err != nil {
			return err
		}
		if target, err = b.pool.Target(settings); err != nil {
			return err
		}
		defer target.Release()
	}
	if !framed(settings.Layout) {
		b.out = header.Message{Partition: header.AnyPartition, Value: data}
		return b.send(target, &b.tally[len(b.outputs)])
	}
	reader := header.NewReader(bytes.NewReader(data), header.Options{Layout: settings.Layout})
	return b.sendAll(reader, target, nil, &b.tally[len(b.outputs)])
}

// Mark implements rules.Host.
func (b *burst) Mark() (undo func() error) {
	mark, puts := b.unit.Mark(), b.tally[len(b.outputs)]
	return func() error {
		b.tally[len(b.outputs)] = puts
		return b.unit.Undo(mark)
	}
}

// framed reports whether a raw stream with this layout holds more than one bare payload.
func framed(layout header.Layout) bool { return layout.Version != 0 || layout.Logical }
