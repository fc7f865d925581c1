package commands

import (
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

// origin is where an entry came from.
type origin int

const (
	derived origin = iota // follows from another setting
	fromDefaults
	fromText
	fromOverride
	fromFile
	fromProperty
)

// An entry is a setting with the values that one origin gives it.
type entry struct {
	setting *setting
	name    string // as the user knows it: the command, or the key of the property
	values  []word
	append  bool // + after a trace command
	origin  origin
	dir     string        // what its paths are relative to
	where   func() string // its place; for a derived entry, its reason
	// userDefault marks what Options.UserDefaults gave, directly or through its properties.
	userDefault bool
}

func (e *entry) hasHoles() bool {
	return e.origin != fromFile && slices.ContainsFunc(e.values, word.hasHoles)
}

func (w word) hasHoles() bool { return strings.Contains(w.text, hole) }

// shown returns the entry's values as they may be shown.
func (e *entry) shown() string {
	if e.setting.secret {
		return hidden
	}
	if len(e.values) == 0 {
		return e.setting.implied
	}
	var parts []string
	for _, w := range e.values {
		parts = append(parts, display(w.shown))
	}
	return strings.Join(parts, " ")
}

// String names the entry in a message, as in `-ACK "1" at column 30`.
func (e *entry) String() string {
	if len(e.values) == 0 || e.setting.secret {
		return e.name + " " + e.where()
	}
	return fmt.Sprintf("%s %s %s", e.name, quote(e.shown()), e.where())
}

// A reader turns one command string into entries.
type reader struct {
	resources Expander
	origin    origin
	dir       string
	entries   []*entry
	current   *entry // the command that takes the next value
}

func (r *reader) read(text, label string) ([]*entry, error) {
	source, err := r.resources.substitute(text, label)
	if err != nil {
		return nil, err
	}
	words, err := split(source)
	if err != nil {
		return nil, err
	}
	for _, w := range words {
		if name, ok := w.commandName(); ok {
			err = r.command(name, w)
		} else {
			err = r.value(w)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := r.closeCommand(); err != nil {
		return nil, err
	}
	return mergeRepeats(r.entries)
}

func (r *reader) command(name string, w word) error {
	name, plus := strings.CutSuffix(name, "+")
	s := findCommand(name)
	switch {
	case s == nil:
		return unknownCommand(name, w, r.current)
	case plus && !s.trace:
		return fault.Refuse(s.name+" "+w.where()+" takes no +", "only -T, -TE and -TV do")
	}
	if err := r.closeCommand(); err != nil {
		return err
	}
	r.current = &entry{setting: s, name: s.name, append: plus, origin: r.origin, dir: r.dir, where: w.where}
	r.entries = append(r.entries, r.current)
	return nil
}

func (r *reader) value(w word) error {
	e := r.current
	w, err := r.resources.reveal(w, r.dir, e != nil && e.setting.mayHoldSecret())
	switch {
	case err != nil:
		return err
	case e == nil:
		return strayValue(w, nil)
	case e.setting.trace && w.text == "+" && len(e.values) == 0:
		e.append = true
		return nil
	case e.setting.arity == noValue, e.setting.arity != manyValues && len(e.values) == 1:
		return strayValue(w, e)
	case w.hasHoles() && e.setting.computed == nil:
		return notComputable(e.name, w)
	}
	if len(e.values) > 0 {
		if err := swallowedCommand(e, e.values[len(e.values)-1]); err != nil {
			return err
		}
	}
	e.values = append(e.values, w)
	return nil
}

func (r *reader) closeCommand() error {
	e := r.current
	if e == nil || len(e.values) > 0 || !e.setting.needsValue() {
		return nil
	}
	return fault.Refuse(e.String()+" has no value", "write "+e.name+" "+e.setting.value)
}

// mergeRepeats joins the commands that add up, and refuses other repeats.
func mergeRepeats(entries []*entry) ([]*entry, error) {
	var merged []*entry
	for _, e := range entries {
		i := slices.IndexFunc(merged, func(earlier *entry) bool { return earlier.setting.slot == e.setting.slot })
		switch {
		case i < 0:
			merged = append(merged, e)
		case e.setting.addsUp:
			merged[i].values = append(merged[i].values, e.values...)
		default:
			return nil, fault.Refuse(fmt.Sprintf("%s %s repeats %s %s", e.name, e.where(), merged[i].name, merged[i].where()), "keep one of them")
		}
	}
	return merged, nil
}
