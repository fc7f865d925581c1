package commands

import (
	"errors"
	"fmt"
	"hash/crc32"

	"kafka-adapter/internal/config/resourceuse"
)

// MissingError says that the variable of a %env:NAME%, or the file of a %file:PATH%, is not to be had.
type MissingError struct {
	// Form is what stands between the percent signs, as in env:NAME.
	Form  string
	cause error
}

func (e *MissingError) Error() string { return e.cause.Error() }

func (e *MissingError) Unwrap() error { return e.cause }

// standIn suits a host, a topic and a password alike, and differs from form to form.
func (e *MissingError) standIn() string {
	return fmt.Sprintf("not-set-%08x", crc32.ChecksumIEEE([]byte(e.Form)))
}

// An Expander fills in resources, and tells what it meets on the way.
type Expander struct {
	Resources Resources
	// Used, unless it is nil, hears the name of each resource that is filled in.
	Used func(name string)
	// Missing, unless it is nil, hears of each variable and file that is missing. Those then get
	// stand-ins, so that the rest can be checked. Settings that are read in this way must not be run.
	Missing func(*MissingError)

	login bool
}

// ForLogin returns x for values that may hold a password. Errors show any other value's %env: and %file: in place of what
// those gave. But no error quotes a password, and to replace a weak one wherever it occurs as a word would give it away.
func (x Expander) ForLogin() Expander {
	x.login = true
	return x
}

// Expand is as Resources.Expand.
func (x Expander) Expand(text string) (string, error) {
	w, err := x.expand(text)
	return w.text, err
}

// ExpandOrFail is Expand for a value that no stand-in would suit, such as a URL. What is missing always gives a MissingError.
func (x Expander) ExpandOrFail(text string) (string, error) {
	w, err := x.expand(text)
	if w.missing != nil {
		return "", w.missing
	}
	return w.text, err
}

// Shown is as Resources.Shown.
func (x Expander) Shown(text string) (string, error) {
	w, err := x.expand(text)
	return w.shown, err
}

// Options returns the options with which commands are read through x.
func (x Expander) Options() Options {
	return Options{Resources: x.Resources, used: x.Used, missing: x.Missing}
}

func (o Options) expander() Expander {
	return Expander{Resources: o.Resources, Used: o.used, Missing: o.missing}
}

// noteUse is the one place that learns which resources are used.
func (x Expander) noteUse(name string) {
	resourceuse.Note(name)
	if x.Used != nil {
		x.Used(name)
	}
}

// tolerate takes what a variable or a file gave for a word, and puts a stand-in in place of a MissingError if it may.
func (x Expander) tolerate(w *word, value string, err error) (string, error) {
	missing, ok := errors.AsType[*MissingError](err)
	if !ok || x.Missing == nil {
		return value, err
	}
	x.Missing(missing)
	w.missing = missing
	return missing.standIn(), nil
}

// gaps says which of a draft's settings cannot be judged, since a variable or a file is missing.
type gaps struct{ security, registry, others bool }

// storeStandIn stores a word that has a stand-in, in the first form that its setting takes.
// If that takes none, as -ACK does, or names a file, the setting stays unknown.
func (d *draft) storeStandIn(e *entry, w word) {
	stored := !e.setting.path && (d.store(e, w.text) == nil || d.store(e, w.missing.standIn()) == nil)
	switch {
	case isRegistryKey(e.setting.property):
		d.gaps.registry = true
	case isSecurityKey(e.setting.property):
		d.gaps.security = true
	case !stored:
		d.gaps.others = true
	}
}

// checkAroundGaps is check without the mistakes that an unknown setting may explain.
// It drops the settings that would fail when their files are opened.
func (d *draft) checkAroundGaps() error {
	if d.gaps.security || d.gaps.others {
		d.security = initialDraft.security
	} else if err := d.checkSecurity(); err != nil {
		return err
	}
	if err := d.checkSchemas(); err != nil {
		if !d.gaps.registry && !d.gaps.others {
			return err
		}
		d.schemas = initialDraft.schemas
	}
	if !d.gaps.others {
		return d.checkValues()
	}
	if len(d.servers) == 0 {
		d.servers = []string{"not-set:9092"}
	}
	_ = d.checkValues() // for what it derives
	return nil
}
