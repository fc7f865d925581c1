package commands

import (
	"fmt"
	"strings"
	"unicode"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// This file explains words that do not fit. What follows a secret's command
// may be the rest of the secret, so there they are named by place only.

const quoteSecret = "put quotes around a secret that holds a space or begins with a dash"

func unknownCommand(name string, w word, previous *entry) error {
	letters := name[:len(name)-len(strings.TrimLeftFunc(name, unicode.IsLetter))]
	near := suggest.Nearest("-"+letters, commandNames)
	oneCase := name == strings.ToUpper(name) || name == strings.ToLower(name)
	typo := letters != "" && letters == name && oneCase && len(near) > 0
	switch {
	case w.hasHoles():
		return fault.Refuse("the name of the command "+w.where()+" is computed", "write the name out, with a space before the computed value")
	case previous != nil && previous.setting.mayHoldSecret() && (!typo || len(previous.values) == 0):
		return fault.Refuse("unknown command "+w.where()+", after "+previous.name, "check its spelling and spaces, and "+quoteSecret)
	case strings.HasPrefix(name, "-"):
		return doubleDash(name[1:], w)
	case letters == "":
		return fault.Refuse("the dash "+w.where()+" begins no command", "remove any space after it, or put quotes around a value that begins with a dash")
	}
	if s, value := gluedValue(name); s != nil && !typo {
		shown := display(value)
		if s.mayHoldSecret() {
			shown = hidden
		}
		return fault.Refuse("a space is missing after "+s.name+" "+w.where(), "write "+s.name+" "+shown)
	}
	fix := "put quotes around a value that begins with a dash, or see the list in kafka-adapter explain --help"
	switch {
	case previous != nil && previous.setting.needsValue() && len(previous.values) == 0:
		fix = "give " + previous.name + " its value, in quotes if that begins with a dash"
	case len(near) > 0:
		fix = "did you mean " + either(near) + "?"
	case name == strings.ToLower(name):
		fix = "the program's own options have two dashes; kafka-adapter explain --help lists the commands"
	}
	return fault.Refuse(fmt.Sprintf("unknown command -%.40s %s", letters, w.where()), fix)
}

func doubleDash(option string, w word) error {
	option, _, _ = strings.Cut(option, "=")
	if s := findCommand(option); s != nil {
		return fault.Refuse(s.name+" "+w.where()+" has two dashes", "write "+s.name)
	}
	return fault.Refuse(quote("--"+option)+" "+w.where()+" is not an adapter command", "the program's own options go outside the command string")
}

// gluedValue splits -ILread_committed or -IL=read_committed.
func gluedValue(name string) (*setting, string) {
	const longestName = 30
	for end := min(len(name)-1, longestName); end > 0; end-- {
		s := findCommand(name[:end])
		if s == nil || s.arity == noValue {
			continue
		}
		value := strings.TrimLeft(name[end:], "=:+")
		// One letter, as in -T and -H, begins too many words to tell by itself.
		plausible := end > 1 || !unicode.IsLetter(rune(name[end]))
		if plausible && s.apply(&draft{}, value) == nil {
			return s, value
		}
	}
	return nil, ""
}

// gluedCommand splits 52428800-AOR.
func gluedCommand(w word) (value string, s *setting) {
	at := strings.LastIndexFunc(w.shown, func(r rune) bool {
		_, dash := textfile.CutDash(string(r))
		return dash
	})
	if at <= 0 || w.quoted {
		return "", nil
	}
	name, _ := textfile.CutDash(w.shown[at:])
	return w.shown[:at], findCommand(strings.TrimSuffix(name, "+"))
}

// missingSpace returns an error if w ends in a command, and nil otherwise.
func missingSpace(e *entry, w word) error {
	value, s := gluedCommand(w)
	if s == nil {
		return nil
	}
	if e.setting.mayHoldSecret() {
		value = hidden
	}
	return fault.Refuse(fmt.Sprintf("a space is missing before %s in the value of %s %s", s.name, e.name, w.where()),
		fmt.Sprintf("write %s %s, or put quotes around the value if it is meant as it is", display(value), s.name))
}

// swallowedCommand catches "-TP orders-GID billing", which would read as two
// topics. It is asked only when another value follows w, and goes by the
// change of case, so that my-tp and MY-TP are left alone.
func swallowedCommand(e *entry, w word) error {
	value, s := gluedCommand(w)
	if s == nil || !s.needsValue() || !strings.HasSuffix(w.shown, s.name[1:]) {
		return nil
	}
	if value == strings.ToUpper(value) && strings.ContainsFunc(value, unicode.IsLetter) {
		return nil
	}
	return missingSpace(e, w)
}

// strayValue explains a value that no command takes. e is the command before it, if any.
func strayValue(w word, e *entry) error {
	if w.hasHoles() {
		return fault.Refuse("the computed text "+w.where()+" is not the value of a command",
			`write the commands out and compute only values, as in "-TP orders-" + region`)
	}
	if e != nil && e.setting.secret {
		return fault.Refuse(e.String()+" takes one value, and more follow", quoteSecret)
	}
	if e != nil && len(e.values) > 0 {
		if err := missingSpace(e, e.values[0]); err != nil {
			return err
		}
	}
	// What follows an equals sign may be a password.
	shown, _, pair := strings.Cut(w.shown, "=")
	fix := "put quotes around a value that holds a space"
	switch s := findCommand(shown); {
	case s != nil:
		fix = "did you mean " + s.name + "?"
	case pair:
		fix = "Kafka properties follow -AP, or go in an -APF file"
	case e == nil:
		fix = "commands look like -SRV localhost:9092 -TP orders"
	case e.setting.arity == noValue:
		fix = "write " + e.name + " alone to turn it on, and leave it out to turn it off"
	}
	switch {
	case e == nil:
		return fault.Refuse(quote(shown)+" "+w.where()+" is not a command", fix)
	case e.setting.arity == noValue:
		return fault.Refuse(fmt.Sprintf("%s takes no value, but %s follows %s", e.name, quote(shown), w.where()), fix)
	}
	return fault.Refuse(fmt.Sprintf("%s takes one value, but %s follows %s", e.name, quote(shown), w.where()), fix)
}

func notComputable(name string, w word) error {
	return fault.Refuse("the value of "+name+" "+w.where()+" cannot be computed", "write it out, or take it from a %resource%")
}
