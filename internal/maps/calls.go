package maps

import (
	"bytes"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// call is one GET or PUT in a rule. It is on a file if path is set, and on Kafka otherwise.
type call struct {
	put      bool
	literals []string
	path     *pathTemplate
	template *commands.Template
	// The settings of a call without holes, which can be checked before any message comes.
	consumer *commands.Consumer
	producer *commands.Producer
}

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
	if len(c.literals) > 1 {
		return nil
	}
	if c.put {
		c.producer, err = c.template.Producer(nil)
		return err
	}
	if c.consumer, err = c.template.Consumer(nil); err != nil {
		return err
	}
	return m.checkGet(c.consumer)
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
		if target, err = b.putTarget(settings); err != nil {
			return err
		}
	}
	if !framed(settings.Layout) {
		b.out = header.Message{Partition: header.AnyPartition, Value: data}
		return b.send(target, &b.tally[len(b.outputs)])
	}
	reader := header.NewReader(bytes.NewReader(data), header.Options{Layout: settings.Layout})
	return b.sendAll(reader, target, nil, &b.tally[len(b.outputs)])
}

func (r *Runner) putTarget(settings *commands.Producer) (*work.Target, error) {
	if r.options.Watch && transactional(settings) {
		return nil, fault.Hint(fault.New(fault.Usage, "a PUT in a watch cannot have a -TID of its own"),
			"put -TID on an output card: each PUT on that cluster joins its transaction")
	}
	return r.pool.Target(settings)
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
