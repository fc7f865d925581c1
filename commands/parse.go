package commands

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

// Options holds what a command string is read with. The zero value will do.
type Options struct {
	Resources Resources
	// Dir is what relative paths in the text resolve against.
	Dir string
	// Defaults holds commands that the text may replace, such as "-QTY S -LSN 0".
	// They do not set ResetGiven or CommitGiven.
	Defaults string
	// UserDefaults holds the commands of KAFKA_ADAPTER_DEFAULTS, which only the command line
	// reads. They and their properties yield to all others, and do not set CommitGiven.
	// If they name brokers or a registry, their security settings go to no others.
	UserDefaults string
	// Override holds commands that replace those of the same name in the text.
	// Its paths are relative to the working directory.
	Override string
	// NoTopic makes -TP optional.
	NoTopic bool
	// ReadOnly says that no message will be set aside, so -TP may name the topic of -ETP.
	ReadOnly bool
	// Table says that a look-up table is read. It starts at a group's offsets only if the text has an -OCS
	// that commits, or both -GID and -OCS never. Otherwise a properties file has no say in where it starts.
	Table bool

	// These come from Expander.Options.
	used    func(name string)
	missing func(*MissingError)
}

// ParseConsumer returns the settings of a GET, with every default filled in.
// It reads the files of -APF and %file:PATH%, and no others.
func ParseConsumer(text string, o Options) (*Consumer, error) {
	d, err := parse(text, ConsumerSide, o)
	if err != nil {
		return nil, err
	}
	return d.finishedConsumer(), nil
}

// ParseProducer is as ParseConsumer, for a PUT.
func ParseProducer(text string, o Options) (*Producer, error) {
	d, err := parse(text, ProducerSide, o)
	if err != nil {
		return nil, err
	}
	return d.finishedProducer(), nil
}

var errNUL = fault.Refuse("the commands hold a NUL character", "if they came from a file, pass it as @file, which reads UTF-16 too")

func parse(text string, side Side, o Options) (*draft, error) {
	if strings.Contains(text, hole) {
		return nil, errNUL
	}
	d, err := gather(text, side, o)
	if err != nil {
		return nil, err
	}
	return d, d.check()
}

// gather returns a draft with everything applied that has no hole in it.
func gather(text string, side Side, o Options) (*draft, error) {
	commands, err := readCommands(text, o)
	if err != nil {
		return nil, err
	}
	d := newDraft(side, o)
	if err := d.addUserDefaults(o, commands); err != nil {
		return nil, err
	}
	for _, e := range commands {
		if e.setting.serves(side) {
			d.entries[e.setting.slot] = e
		} else if e.origin != fromDefaults {
			d.warnOtherSide(e)
		}
	}
	if err := d.overrideWithProperties(); err != nil {
		return nil, err
	}
	d.withholdLogins(loginRecipients(side, o))
	d.dropTableGroup()
	for _, e := range d.entries {
		if e != nil && !e.hasHoles() {
			if err := d.apply(e); err != nil {
				return nil, err
			}
		}
	}
	// A properties file that is missing may hold the group. Look-ups and GET rules, which have defaults, need none.
	if file := d.entry("-APF"); file != nil && file.values[0].missing != nil && o.Defaults == "" {
		d.consumer.Group = cmp.Or(d.consumer.Group, file.values[0].missing.standIn())
	}
	return d, nil
}

// readCommands returns the named commands, lowest priority first.
func readCommands(text string, o Options) ([]*entry, error) {
	if strings.Contains(o.UserDefaults+o.Defaults+o.Override, hole) {
		return nil, errNUL
	}
	var all []*entry
	for _, layer := range []struct {
		text, label, dir string
		origin           origin
	}{
		{o.Defaults, " of the defaults", o.Dir, fromDefaults},
		{text, "", o.Dir, fromText},
		{o.Override, " of the override", "", fromOverride},
	} {
		r := reader{resources: o.expander(), origin: layer.origin, dir: layer.dir}
		entries, err := r.read(layer.text, layer.label)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

func (d *draft) warnOtherSide(e *entry) {
	if !d.bothSides {
		d.warn("%s is for a %v, and has no effect on a %v", e.name, e.setting.side, d.side)
	}
}

// overrideWithProperties lets -APF and then -AP replace named commands.
func (d *draft) overrideWithProperties() error {
	file, err := d.fileProperties(d.entry("-APF"))
	if err != nil {
		return err
	}
	if d.readsWholeTable() {
		file = slices.DeleteFunc(file, choosesStart)
	}
	inline, err := inlineProperties(d.entry("-AP"))
	if err != nil {
		return err
	}
	d.entries[byName["-AP"].slot] = nil // its pairs become entries of their own
	named := slices.Clone(d.entries)
	for _, properties := range [][]property{file, inline} {
		if err := d.addProperties(properties); err != nil {
			return err
		}
	}
	for slot, command := range named {
		if command != nil && command != d.entries[slot] && command.origin != fromDefaults && !command.userDefault {
			if err := d.reportChange(command, d.entries[slot]); err != nil {
				return err
			}
		}
	}
	return nil
}

// reportChange tells of a property that replaced a named command's value,
// unless both are in plain view in one string.
func (d *draft) reportChange(command, winner *entry) error {
	same, err := sameEffect(command, winner)
	switch {
	case err != nil || same || winner.origin == fromProperty && command.origin == fromText:
		return err
	case winner.origin == fromFile && (command.name == "-GID" || command.name == "-TID"):
		// Either would silently take over another application's offsets or transactions.
		return fault.Refuse(fmt.Sprintf("%v contradicts %v", winner, command),
			"remove one of them, or override the file with -AP "+winner.name+"=VALUE")
	}
	d.warn("%v overrides %v", winner, command)
	return nil
}

// sameEffect compares meanings, so that "all" equals "-1".
func sameEffect(a, b *entry) (bool, error) {
	if a.hasHoles() || b.hasHoles() {
		return false, nil
	}
	var first, second draft
	if err := first.apply(a); err != nil {
		return false, err
	}
	err := second.apply(b)
	return reflect.DeepEqual(first, second), err
}
