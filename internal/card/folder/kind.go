package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	filecard "kafka-adapter/internal/card/file"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// Kind is input 1 with a pattern for its file, or with done. An override with a plain path moves nothing.
var Kind = &card.Kind{Key: "file", Alias: overrides.File, InputKeys: keys, Parse: parse, Foreign: checkForeign}

var keys = []string{"done", "failed", "settle", "ready"}

// input is the card of a folder.
type input struct {
	Settings
	spec *card.Spec
}

func checkForeign(spec *card.Spec, _ card.Card) error {
	if spec.Side == card.Input && (spec.Number > 1 || !spec.Overridden()) {
		foreign := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return spec.Kind != nil && slices.Contains(spec.Kind.InputKeys, key) })
		card.Refuse(spec.Fields, "belongs to input 1, with a pattern such as file: inbox/*.csv", foreign...)
	}
	return nil
}

func parse(spec *card.Spec) (card.Card, error) {
	if spec.Side != card.Input || spec.Number != 1 {
		return nil, nil
	}
	done, failed := spec.Fields.Get("done"), spec.Fields.Get("failed")
	path, err := filecard.PathOf(spec)
	if err != nil || path == "-" || !IsPattern(path) && (!done.Present() || spec.Overridden()) {
		return nil, err
	}
	in := &input{spec: spec}
	in.Settle = spec.Fields.Get("settle").Duration(DefaultSettle)
	in.Delete = strings.EqualFold(done.Text(), "delete")
	in.Pattern, err = ParsePattern(path)
	if err == nil {
		err = in.Pattern.Check()
	}
	if err != nil {
		return nil, filecard.PathError(spec, err)
	}
	if ready := spec.Fields.Get("ready"); ready.Present() {
		if ready.IsMapping() {
			ready.Check(fault.Hint(errors.New("ready needs quotes, or YAML reads its braces"), `write ready: "{name}.ok"`))
		}
		in.Ready, err = ParseMarker(ready.Text())
		ready.Check(err)
	}
	if !in.Delete {
		in.Done = in.readFolder("done")
	}
	in.Failed = in.readFolder("failed")
	if failed.Present() && !done.Present() {
		failed.Check(fault.Hint(errors.New("failed needs done, without which no file is moved"), "add done: archive/, or done: delete"))
	}
	if strings.EqualFold(failed.Text(), "delete") {
		failed.Check(fault.Hint(errors.New("a file with bad data is never deleted"), "name a folder, such as rejected/"))
	}
	return in, nil
}

func (in *input) readFolder(key string) string {
	value := in.spec.Fields.Get(key)
	if !value.Present() {
		return ""
	}
	path, err := in.spec.Resources.Expand(value.Text())
	value.Check(err)
	if strings.TrimSpace(path) == "" {
		value.Fail("%s names no folder", key)
	}
	path = filepath.Clean(in.spec.InDir(path))
	if safefile.Same(path, in.Pattern.Dir()) {
		value.Check(fault.Hint(errors.New(key+" is the folder that the files come from, so each would be taken for ever"), "name another, which may lie inside it"))
	}
	return path
}

func (in *input) Traits() card.Traits {
	return card.Traits{Location: in.Pattern.String(), Unpacks: true, Consumes: in.Moves(), MostPerCommit: MaxCommit}
}

// Place implements card.Placer.
func (in *input) Place(_ *card.Env, m *header.Message) (place, first string) {
	return filepath.Join(in.Pattern.Dir(), m.Topic), ""
}

// Review refuses a map that writes a file which the folder would take.
func (in *input) Review(d *card.Deck) error {
	for _, out := range d.Outputs {
		if err := d.RefuseTaken(out.Traits().Writes...); err != nil {
			return card.About(out, err)
		}
	}
	for _, call := range d.Calls {
		if err := d.RefuseTaken(call.Card.Traits().Writes...); err != nil {
			return fmt.Errorf("%s: %s: %w", in.spec.Path, call, err)
		}
	}
	return nil
}

// Check is for a reload, and creates nothing. What only a move can show, the start of the watch finds out.
func (in *input) Check(_ context.Context, env *card.Env) error {
	if env.Purpose != card.Trial || !in.Moves() {
		return nil
	}
	return New(in.Settings, nil, nil, nil).inspect()
}

// source settles what a predecessor left in the outputs and in the folder.
func (f *Folder) source(ctx context.Context, env *card.Env, resumers []work.Resumer) (*Source, error) {
	var register *Register
	settings, target, err := kafkacard.Carrier(env)
	if settings != nil && err == nil {
		register, err = NewRegister(kafkacard.Pool(env), settings, target)
	}
	if err != nil {
		return nil, err
	}
	f.mapName = env.Name
	f.audited = env.Deck.Audited()
	return f.Source(ctx, register, resumers...)
}

// Unpack implements card.Unpacker.
func (s *Source) Unpack(u *work.Unit, m *header.Message, build func(*card.Content) (int64, error)) error {
	file := s.at(m.Offset)
	if err := s.dropRejects(file); err != nil { // those of an earlier attempt
		return s.failure(err)
	}
	keep := func(part *format.Verdict) error { return s.keep(u, file, part) }
	// The claim's id would not do: a file that is put back, as at a stop during an outage, gets a new one.
	delivery := filecard.Delivery(file.info)
	return s.Process(u, m, func(path string, content io.Reader) (int64, error) {
		return build(&card.Content{Location: path, Name: filepath.Base(path), Delivery: delivery, Keep: keep, Bytes: content})
	})
}
