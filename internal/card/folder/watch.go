package folder

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// yieldTime is how long a launcher that was fenced waits, so that one which stands by goes first.
const yieldTime = time.Second

// watchFeed is the card.Feed of a folder.
type watchFeed struct {
	*card.Watch
	in     *input
	env    *card.Env
	folder *Folder
	// stopCounting ends what Open has started.
	stopCounting func()

	mu      sync.Mutex
	source  *Source // nil between turns
	standby bool
	counted census // the files that wait between turns
}

// Feed implements card.Trigger.
func (in *input) Feed(w *card.Watch) card.Feed { return &watchFeed{Watch: w, in: in} }

func (f *watchFeed) Check() error {
	switch {
	case f.CatchUp != card.CatchUp{}:
		return card.ErrNoCatchUp
	case !f.in.Moves():
		return fault.Refuse("input 1 has no done, so the watch would take each file again and again", "add done: archive/, or done: delete")
	case f.Offsets != nil || f.OffsetFile != "":
		return fault.Refuse("a folder has no offsets to keep", "leave offsets out")
	case f.ByKey:
		return fault.Refuse("files have no key to be ordered by", "use order partition for one file at a time, or none")
	}
	return nil
}

func (f *watchFeed) Rival(other card.Feed, both string) error {
	theirs, ok := other.(*watchFeed)
	if !ok {
		return nil
	}
	if f.in.Pattern == theirs.in.Pattern {
		return fault.Refuse(both+" take the same files", "give each a pattern of its own, or keep one watch with all the outputs")
	}
	if id := kafkacard.SharedTransaction(f.Deck, theirs.Deck); id != "" {
		return fault.Refuse(both+" take files under one -TID "+id+", so each would fence the other", "give each its own")
	}
	return nil
}

func (*watchFeed) Try([]card.Feed) error { return nil }

func (f *watchFeed) Open(_ context.Context, env *card.Env) error {
	if f.folder == nil {
		f.env = env
		// One tracker serves all watches, so that a reload forgets no upload that has stalled.
		uploads := card.Keep[tracker](f.Common, nil)
		f.folder = New(f.in.Settings, card.Keep[Tally](f.Kept, nil), &uploads.Tracker, env.Log)
		f.stopCounting = f.countBetweenTurns()
	}
	err := f.folder.Lock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.standby = errors.Is(err, ErrBusy)
	if f.standby {
		return card.Standby(ErrBusy)
	}
	return err
}

func (f *watchFeed) Next(ctx context.Context, resumers []work.Resumer) (*card.Turn, error) {
	source, err := f.folder.source(ctx, f.env, resumers)
	if errors.Is(err, ErrBusy) {
		// The lock was lost. The watch closes its outputs, which are now the other's, and stands by in Open.
		return nil, fmt.Errorf("%s: %w", f.in.Pattern, fault.ErrDeposed)
	}
	if err != nil {
		return nil, err
	}
	attend := func(context.Context, *engine.Engine) func() {
		f.env.Log.Info("taking files", "pattern", f.in.Pattern.String())
		f.show(source)
		return func() { f.show(nil) }
	}
	return &card.Turn{Source: source, Errors: source, Attend: attend, Close: source.Close}, nil
}

func (f *watchFeed) show(source *Source) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.source != nil {
		waiting, longest := f.source.Waiting()
		f.counted = census{files: waiting, oldest: time.Now().Add(-longest)}
	}
	f.source = source
}

// Fenced always starts afresh, since the folder's lock tells who is to go on.
func (*watchFeed) Fenced(context.Context, error) (time.Duration, error) { return yieldTime, nil }

func (f *watchFeed) Close() error {
	folder := f.folder
	f.folder = nil
	f.mu.Lock()
	f.standby = false
	f.mu.Unlock()
	if folder == nil {
		return nil
	}
	f.stopCounting()
	return folder.Unlock()
}

func (f *watchFeed) Status() card.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	tally := card.Keep[Tally](f.Kept, nil)
	files := &card.FolderStatus{
		Pattern: f.in.Pattern.String(), Standby: f.standby,
		Done: tally.Done.Load(), Failed: tally.Failed.Load(), Empty: tally.Empty.Load(),
	}
	if f.source != nil {
		waiting, longest := f.source.Waiting()
		files.Waiting, files.WaitingSeconds = waiting, longest.Seconds()
		files.PassedOver, files.PassedOverReasons = f.source.PassedOver()
	} else if !f.standby && f.counted.files > 0 {
		files.Waiting, files.WaitingSeconds = f.counted.files, time.Since(f.counted.oldest).Seconds()
	}
	return card.Status{Rejects: true, Restart: "starting again on the files that are not committed", Folder: files}
}

// Describe adds nothing, since each reason names its file.
func (*watchFeed) Describe(_ work.Partition, _ int64, reason string) string { return reason }

func (*watchFeed) Explain(err error) error { return explain(err) }
