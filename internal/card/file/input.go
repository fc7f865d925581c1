package file

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/window"
	"kafka-adapter/internal/safefile"
)

// input is a file that is read.
type input struct {
	spec *card.Spec
	path string
	// missing is nil unless the path has a stand-in, as validate allows.
	missing error
}

// NewInput returns the card that reads a path.
func NewInput(spec *card.Spec, path string) card.Card { return &input{spec: spec, path: path} }

func (in *input) Traits() card.Traits {
	return card.Traits{Location: in.path, Reads: in.path, Local: true, Ready: true}
}

// Files implements card.Dependent, for a look-up table that is read only once.
func (in *input) Files() []string {
	if in.missing != nil || in.spec.Number == 1 || in.spec.Fields.Get("refresh").Duration(0) > 0 {
		return nil
	}
	return []string{in.path}
}

// Review refuses a table that is refreshed from a file which the map writes.
func (in *input) Review(d *card.Deck) error {
	if in.spec.Number == 1 || in.spec.Fields.Get("refresh").Duration(0) == 0 || !d.ManyBursts() {
		return nil
	}
	isTable := func(path string) bool { return safefile.Same(path, in.path) }
	if d.Any(func(t card.Traits) bool { return slices.ContainsFunc(t.Writes, isTable) }) {
		return in.spec.Blame(card.Feedback(fault.Usage, in.path))
	}
	return nil
}

func (in *input) Check(context.Context, *card.Env) error { return in.missing }

// Open implements card.Opener.
func (in *input) Open(ctx context.Context, _ *card.Env, idle func() error) (*card.Content, error) {
	file, err := os.Open(in.path)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	content := &card.Content{Location: in.path, Name: filepath.Base(in.path), Delivery: deliveryOf(file), Bytes: file, Close: file.Close}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		content.Bytes = window.Pipe{ReadCloser: file, Context: ctx, Idle: idle}
	}
	return content, nil
}
