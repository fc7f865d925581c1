package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// A draft gathers settings until they are checked against each other.
type draft struct {
	side     Side
	noTopic  bool
	readOnly bool
	table    bool
	// entries holds the entry in force for each slot, or nil for the default.
	entries  []*entry
	warnings []string
	// bothSides is set while commands are read that serve GETs and PUTs alike.
	bothSides bool
	expander  Expander
	gaps      gaps

	consumer   Consumer
	producer   Producer
	connection Connection
	security   security.Settings
	layout     header.Layout
	schemas    Schemas
	servers    []string
	topics     []Topic
	catchUp    string
	sync       bool
	// prefixTLS and prefixSASL tell what prefixes such as SASL_SSL:// in -SRV promise.
	prefixTLS, prefixSASL bool
	registry              registryDraft
	confluentSerde        string // the property that names a serializer of Confluent's, and its place
}

// initialDraft holds the defaults of the table.
var initialDraft = func() draft {
	var d draft
	for _, s := range settings {
		if s.initial == "" {
			continue
		}
		if err := s.apply(&d, s.initial); err != nil {
			panic(fmt.Sprintf("the default of %s %s: %v", s.name, s.property, err))
		}
	}
	return d
}()

func newDraft(side Side, o Options) *draft {
	d := initialDraft
	d.expander = o.expander()
	d.readOnly, d.table = o.ReadOnly, o.Table
	d.side, d.noTopic, d.entries = side, o.NoTopic, make([]*entry, len(settings))
	return &d
}

// spareDrafts saves a template most of its allocation for each message.
var spareDrafts = sync.Pool{New: func() any { return new(draft) }}

// clone returns a draft whose changes leave d alone.
func (d *draft) clone() *draft {
	clone := spareDrafts.Get().(*draft)
	entries := clone.entries[:0]
	entries = append(entries, d.entries...)
	*clone = *d
	clone.entries, clone.warnings = entries, slices.Clip(d.warnings)
	return clone
}

func (d *draft) warn(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

// entry returns what is in force for a command or a property, or nil.
func (d *draft) entry(name string) *entry { return d.entries[byName[name].slot] }

// given reports whether the user wrote the setting, as a command or a property.
func (d *draft) given(name string) bool {
	e := d.entry(name)
	return e != nil && e.origin >= fromText
}

// commitGiven reports whether -OCS was written for this very command string.
func (d *draft) commitGiven() bool { return d.given("-OCS") && !d.entry("-OCS").userDefault }

// derive sets a value that follows from other settings, and records why.
func (d *draft) derive(name, value, reason string) error {
	s := byName[name]
	d.entries[s.slot] = &entry{
		setting: s, name: name, origin: derived,
		values: []word{{text: value, shown: value}}, where: func() string { return reason },
	}
	return s.apply(d, value)
}

// apply stores an entry's values.
func (d *draft) apply(e *entry) error {
	if e.setting.trace {
		d.connection.Trace.Append = e.append
	}
	if len(e.values) == 0 {
		return d.store(e, e.setting.implied)
	}
	for _, w := range e.values {
		if e.setting.path {
			w.conceal()
		}
		if w.missing != nil {
			d.storeStandIn(e, w)
		} else if err := d.store(e, w.text); err != nil {
			return invalidValue(e, w, err)
		}
	}
	return nil
}

func (d *draft) store(e *entry, value string) error {
	switch s := e.setting; {
	case strings.TrimSpace(value) == "" && !s.mayBeEmpty:
		return errors.New("the value is empty")
	case s.trace && strings.EqualFold(value, "stderr"):
		value = "stderr"
	case s.path:
		value = resolvePath(value, e.dir)
	case e.name == kibibytesKey:
		const mostKibibytes = 1<<31 - 1
		size, err := parseNumber(value, 1, mostKibibytes)
		if err != nil {
			return err
		}
		value = fmt.Sprint(size << 10)
	}
	return e.setting.apply(d, value)
}

func invalidValue(e *entry, w word, cause error) error {
	if e.origin != fromFile && !e.setting.secret {
		if err := missingSpace(e, w); err != nil {
			return err
		}
	}
	single := *e
	single.values, single.where = []word{w}, w.where
	fix := ""
	if e.origin == fromFile && strings.IndexAny(w.text, `"'`) == 0 {
		fix = "remove the quotes, which in a properties file are part of the value"
	}
	return fault.Refuse(fmt.Sprintf("%v: %v", &single, cause), fix)
}

func (d *draft) finishedConnection() Connection {
	connection := d.connection
	connection.Servers, connection.Security = strings.Join(d.servers, ","), d.security
	return connection
}

// finishedConsumer returns settings that share no memory with d.
func (d *draft) finishedConsumer() *Consumer {
	c := d.consumer
	c.Connection, c.Layout, c.Topics = d.finishedConnection(), d.layout, slices.Clone(d.topics)
	c.Sync, c.CatchUp, c.Warnings = d.sync, d.catchUp, slices.Clone(d.warnings)
	c.ResetGiven, c.CommitGiven = d.given("-AOR"), d.commitGiven()
	c.KeyModeGiven, c.QuantityGiven = d.given("-KHM"), d.given("-QTY")
	c.Assignors, c.Schemas = slices.Clone(c.Assignors), d.finishedSchemas()
	return &c
}

// finishedProducer returns settings that share no memory with d.
func (d *draft) finishedProducer() *Producer {
	p := d.producer
	p.Connection, p.Layout, p.Topics = d.finishedConnection(), d.layout, slices.Clone(d.topics)
	p.Delivery.Sync, p.CatchUp, p.Warnings = d.sync, d.catchUp, slices.Clone(d.warnings)
	own := (&header.Message{Key: p.Key, Headers: p.Headers}).Clone()
	p.Key, p.Headers, p.Schemas = own.Key, own.Headers, d.finishedSchemas()
	return &p
}
