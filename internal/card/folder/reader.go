package folder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// heldFolder is the folder that a run has to itself.
type heldFolder struct{ *Folder }

func (l *heldFolder) Close() error {
	_ = l.Unlock() // the lock ends with the process in any case
	return nil
}

// tracker is a writers.Tracker that a card.Store closes.
type tracker struct{ writers.Tracker }

func (t *tracker) Close() error {
	t.Tracker.Close()
	return nil
}

func (in *input) folderOf(env *card.Env) *Folder {
	uploads := card.Shared[tracker](env, nil)
	return card.Shared(env, func() *heldFolder {
		settings := in.Settings
		if !env.Live() {
			settings.DryRun, settings.Settle = true, 0
		}
		return &heldFolder{New(settings, new(Tally), &uploads.Tracker, env.Log)}
	}).Folder
}

// Lock implements card.Locker.
func (in *input) Lock(_ context.Context, env *card.Env) error { return in.folderOf(env).Lock() }

// Read implements card.Readable. It takes the files that are there.
func (in *input) Read(ctx context.Context, env *card.Env, o card.ReadOptions) (card.Reader, error) {
	source, err := in.folderOf(env).source(ctx, env, o.Resumers)
	if err != nil {
		return nil, err
	}
	files, err := source.Present(ctx)
	if err != nil {
		source.Close()
		return nil, err
	}
	return &reader{source: source, start: source.committed, files: files, checkpoint: o.Checkpoint}, nil
}

// reader gives a run one event for each file.
type reader struct {
	source     *Source
	files      []header.Message
	start      int64 // the offset of the first, which follows those of a schedule's earlier runs
	given      int
	checkpoint func(context.Context) error
	rejection  error // the first
}

func (r *reader) Next(ctx context.Context) ([]header.Message, error) {
	if r.given == len(r.files) {
		return nil, io.EOF
	}
	if r.given > 0 && r.source.Cramped() {
		if err := r.checkpoint(ctx); err != nil {
			return nil, err
		}
	}
	r.given++
	return r.files[r.given-1 : r.given], nil
}

func (r *reader) Unpack(u *work.Unit, m *header.Message, build func(*card.Content) (int64, error)) error {
	return r.source.Unpack(u, m, build)
}

func (r *reader) Done(unfinished []header.Message) work.Input {
	return r.source.Through(r.start + int64(r.given-len(unfinished)))
}

func (r *reader) Place(m *header.Message) string {
	return filepath.Join(r.source.Pattern.Dir(), m.Topic)
}

func (r *reader) Errors() (asider engine.SetAsider, always bool) {
	if r.source.Failed == "" {
		return nil, false
	}
	return r, false
}

// SetAside implements engine.SetAsider.
func (r *reader) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	r.rejection = cmp.Or(r.rejection, fault.Default(fault.BadInput, cause))
	return r.source.SetAside(u, messages, cause, attempts)
}

func (r *reader) Conclude(outcome error, setAside int64) error {
	if outcome != nil || r.rejection == nil {
		return explain(outcome)
	}
	verb := "went"
	if r.source.DryRun {
		verb = "would go"
	}
	return fmt.Errorf("%s %s to %s; the first: %w", suggest.Count(setAside, "file"), verb, r.source.Failed, r.rejection)
}

func (r *reader) Close() error {
	r.source.Close()
	return nil
}
