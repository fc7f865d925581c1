package yamlfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// concealment is what a value stands for, and what errors show in place of that.
type concealment struct{ secret, shown string }

// Conceal has the value's errors quote shown where they would quote secret, which is what the value stands for.
func (v Value) Conceal(secret, shown string) {
	if secret == shown {
		return
	}
	if v.file.concealed == nil {
		v.file.concealed = map[*yaml.Node]concealment{}
	}
	v.file.concealed[v.node] = concealment{secret, shown}
}

// Shown returns what errors show in place of the value, if that is concealed.
func (v Value) Shown() (shown string, concealed bool) {
	c, concealed := v.file.concealed[v.node]
	return c.shown, concealed
}

// Hide takes a concealed value out of an error that quotes it whole. Nil stays nil.
func (v Value) Hide(err error) error {
	c, concealed := v.file.concealed[v.node]
	if !concealed || err == nil {
		return err
	}
	shown := strconv.Quote(c.shown)
	text := strings.NewReplacer(strconv.Quote(c.secret), shown, strconv.Quote(strings.TrimSpace(c.secret)), shown).Replace(err.Error())
	return hiddenError{text, err}
}

// hiddenError has the kind and the hint of its cause, and another text.
type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }

func (e hiddenError) Unwrap() error { return e.cause }
