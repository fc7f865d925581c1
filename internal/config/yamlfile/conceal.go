package yamlfile

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kafka-adapter/internal/fault"
)

// concealment is what a value stands for, and what errors show in place of that.
type concealment struct{ secret, shown string }

// Expander fills in the resources of a text. Shown does so without the content of variables and files.
type Expander interface {
	Expand(text string) (string, error)
	Shown(text string) (string, error)
}

// Conceal has the value's errors quote the name of a variable or a file where they would quote its content.
func (v Value) Conceal(x Expander) {
	secret, _ := x.Expand(v.Text()) // whoever fills the value in meets the error too
	shown, _ := x.Shown(v.Text())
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

// Reword returns a concealed value's mistake in words of its own, since those of err may have pieces of the value.
// What is the thing that the value should have given. It returns nil if err is nil, or if the value is not concealed.
func (v Value) Reword(err error, what, fix string) error {
	shown, concealed := v.Shown()
	if !concealed || err == nil {
		return nil
	}
	return fault.Hint(fmt.Errorf("%q gives no %s", shown, what), "%s", fix)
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
