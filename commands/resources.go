package commands

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kafka-adapter/internal/config/secretenv"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// Resources holds the text that each %name% stands for. A resource may refer
// to others, and to %env:NAME% and %file:PATH%.
type Resources map[string]string

// Expand replaces every %...% form in a single value, such as a path or a
// token. The path in %file:PATH% is relative to the working directory.
func (r Resources) Expand(text string) (string, error) {
	return Expander{Resources: r}.Expand(text)
}

// Shown is Expand for display: it leaves each %env:NAME% and %file:PATH% as it is written.
func (r Resources) Shown(text string) (string, error) {
	return Expander{Resources: r}.Shown(text)
}

func (x Expander) expand(text string) (word, error) {
	s, err := x.substitute(text, "")
	if err != nil {
		return word{}, err
	}
	// The value may be a token, so it is treated as a secret.
	w, err := x.reveal(word{text: s.text, where: func() string { return "in the value" }}, "", true)
	if !x.login {
		w.conceal()
	}
	return w, err
}

// lazyPattern keeps a costly pattern out of the start-up of every run.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var resourceName = lazyPattern(`^[\pL_][\pL\pN_.-]*$`)

// external splits env:NAME or file:PATH.
func external(form string) (kind, name string, ok bool) {
	kind, name, found := strings.Cut(form, ":")
	kind = strings.ToLower(kind)
	return kind, name, found && (kind == "env" || kind == "file")
}

var errTooLong = fault.Refuse(fmt.Sprintf("the commands are longer than the limit of %d KiB", maxText>>10),
	"move long properties into an -APF file")

// substitute fills in the resources that are defined. The rest is left to
// reveal, which knows whether it is looking at a secret.
func (x Expander) substitute(text, label string) (*source, error) {
	if len(text) > maxText {
		return nil, errTooLong
	}
	sub := substitution{expander: x}
	if err := sub.copy(text, nil); err != nil {
		return nil, err
	}
	return &source{written: text, text: sub.out.String(), label: label, spans: sub.spans}, nil
}

type substitution struct {
	expander Expander
	out      strings.Builder
	spans    []span
	// size counts references too, so that nesting empty resources ends as well.
	size int
}

func (sub *substitution) copy(text string, within []string) error {
	sub.size += len(text)
	if sub.size > 2*maxText {
		return errTooLong
	}
	for rest := text; ; {
		plain, after, found := strings.Cut(rest, "%")
		sub.out.WriteString(plain)
		if !found {
			return nil
		}
		var err error
		if rest, err = sub.percent(after, within); err != nil {
			return err
		}
		if sub.out.Len() > maxText {
			return errTooLong
		}
		if within == nil {
			sub.spans = append(sub.spans, span{start: sub.out.Len(), written: len(text) - len(rest)})
		}
	}
}

// percent copies the form that a percent sign has begun, and returns what follows it.
func (sub *substitution) percent(after string, within []string) (rest string, err error) {
	name, rest, closed := strings.Cut(after, "%")
	value, defined := sub.expander.Resources[name]
	_, _, isExternal := external(name)
	switch {
	case isExternal && !closed:
		sub.out.WriteString("%")
		return after, nil
	case closed && (name == "" || isExternal || !defined && resourceName().MatchString(name)):
		sub.out.WriteString("%" + name + "%")
		return rest, nil
	case !closed || !defined:
		sub.out.WriteString("%%")
		return after, nil
	case slices.Contains(within, name):
		return "", fault.Refuse("the resource %"+name+"% refers to itself", "write %% for a percent sign")
	case strings.Contains(value, hole):
		return "", fault.Refuse("the resource %"+name+"% holds a NUL character", "")
	}
	sub.expander.noteUse(name)
	if within == nil {
		sub.spans = append(sub.spans, span{start: sub.out.Len(), resource: "%" + name + "%"})
	}
	return rest, sub.copy(value, append(within, name))
}

// reveal replaces %%, %env:NAME% and %file:PATH% in one word.
func (x Expander) reveal(w word, dir string, secret bool) (word, error) {
	w.shown = w.text
	if !strings.Contains(w.text, "%") {
		return w, nil
	}
	var text, shown strings.Builder
	for rest := w.text; rest != ""; {
		plain, after, found := strings.Cut(rest, "%")
		text.WriteString(plain)
		shown.WriteString(plain)
		if !found {
			break
		}
		form, next, closed := strings.Cut(after, "%")
		kind, name, isExternal := external(form)
		switch {
		case !closed:
			return word{}, fault.Refuse("the %env: or %file: "+w.where()+" has no closing %",
				"add it, and put quotes around a path with spaces")
		case form == "":
			text.WriteString("%")
			shown.WriteString("%")
		case !isExternal:
			return word{}, x.Resources.undefined(form, w, secret && !betweenSeparators(plain, next))
		default:
			value, err := readExternal(kind, name, dir)
			value, err = x.tolerate(&w, value, err)
			if err != nil {
				return word{}, fault.New(fault.Usage, "%%%s%% %s: %w", display(form), w.where(), err)
			}
			text.WriteString(value)
			w.externals = append(w.externals, externalValue{form, value})
			shown.WriteString("%" + form + "%")
		}
		rest = next
	}
	w.text, w.shown = text.String(), shown.String()
	return w, nil
}

// betweenSeparators tells a resource, which stands between separators, from the middle of
// a password that has two percent signs in it.
func betweenSeparators(before, after string) bool {
	const separators = `/\.-_=:,`
	return strings.Trim(before[max(len(before)-1, 0):]+after[:min(len(after), 1)], separators) == ""
}

func (r Resources) undefined(name string, w word, secret bool) error {
	if secret {
		return fault.Refuse("an undefined resource is named "+w.where(), "write %% for each percent sign in a password")
	}
	fix := "define it with --set " + name + "=VALUE, or write %% for a percent sign"
	if near := suggest.Nearest(name, slices.Sorted(maps.Keys(r))); len(near) > 0 {
		fix = "did you mean %" + near[0] + "%?"
	} else if _, set := os.LookupEnv(name); set {
		fix = "for the environment variable, write %env:" + name + "%"
	}
	return fault.Refuse("the resource %"+name+"% "+w.where()+" is not defined", fix)
}

func readExternal(kind, name, dir string) (string, error) {
	switch {
	case name == "":
		return "", errors.New("a name must follow the colon")
	case strings.Contains(name, hole):
		return "", errors.New("its name cannot be computed")
	case kind == "env":
		value, set := secretenv.Lookup(name)
		if !set {
			return "", &MissingError{kind + ":" + name, errors.New("the environment variable is not set")}
		}
		return value, nil
	}
	path := resolvePath(name, dir)
	value, err := textfile.Read(path)
	if _, missing := os.Stat(path); missing != nil || errors.Is(err, fs.ErrPermission) {
		return "", &MissingError{kind + ":" + name, err}
	}
	if strings.Contains(value, hole) {
		return "", errors.New("the file is not text")
	}
	return strings.TrimRight(value, "\n"), err
}

// resolvePath places a path in dir, unless it says where it starts.
func resolvePath(path, dir string) string {
	path = textfile.UnderHome(path)
	rooted := path != "" && os.IsPathSeparator(path[0])
	if dir == "" || rooted || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
