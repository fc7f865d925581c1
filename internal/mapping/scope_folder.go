package mapping

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// folderScope runs a job on the files that are in a folder. Each file is one
// event of the engine, whatever the map's scope. It is that engine's Map, Caller and ErrorSink.
type folderScope struct {
	*job
	source    *folder.Source
	present   int64 // files in all
	committed int64
	ended     bool  // every file has been added
	rejection error // the first
}

// lockFolder returns nil if input 1 is no folder. It comes before the outputs are
// opened, so that a run which finds a launcher at work leaves that its -TID.
func (m *Map) lockFolder(ctx context.Context, o RunOptions, tracker *writers.Tracker) (*folder.Folder, error) {
	if m.Folder() == nil {
		return nil, nil
	}
	settings := *m.Folder()
	if o.DryRun {
		settings.DryRun, settings.Settle = true, 0
	}
	f := folder.New(settings, new(folder.Tally), tracker, o.Log)
	if err := (&Runner{options: o.OpenOptions}).retrying(ctx, m.inputs[0].ownRetry, f.Lock); err != nil {
		_ = f.Unlock()
		return nil, about(m.inputs[0], err)
	}
	return f, nil
}

func (j *job) runFolder(ctx context.Context, f *folder.Folder) error {
	s := &folderScope{job: j}
	register, err := j.Register()
	if err != nil {
		return err
	}
	err = j.retrying(ctx, j.retryFor, func() (err error) {
		if err = f.TakeOver(ctx, j.Resumers()); err == nil {
			s.source, err = f.Source(ctx, register)
		}
		return err
	})
	if err != nil {
		return about(j.inputs[0], err)
	}
	defer s.source.Close()
	if err := s.run(ctx); err != nil || s.rejection == nil {
		return folder.Explain(err)
	}
	verb := "went"
	if j.dryRun {
		verb = "would go"
	}
	return fmt.Errorf("%s %s to %s; the first: %w", suggest.Count(j.summary.SetAside, "file"), verb, f.Failed, s.rejection)
}

func (s *folderScope) run(ctx context.Context) error {
	files, err := s.source.Present(ctx)
	if err != nil {
		return about(s.inputs[0], err)
	}
	config := engine.Config{Map: s}
	if s.mayGather() {
		config.CommitInterval = gatherTime
	}
	if s.source.Failed != "" {
		config.Errors = s
	}
	s.present = int64(len(files))
	serial := engine.NewSerial(config, s)
	for i := 0; i < len(files) && err == nil; i++ {
		err = serial.Add(ctx, files[i:i+1])
		if err == nil && (s.files >= gatherFiles || int64(i+1)-s.committed >= folder.MaxCommit || s.source.Cramped()) {
			err = serial.Commit(ctx)
		}
	}
	if err == nil {
		err = s.checkCounts()
	}
	// The files before one that failed are done, and count.
	if s.ended = err == nil; s.ended || serial.Finished() {
		return cmp.Or(serial.Commit(ctx), err)
	}
	return err
}

// Burst implements engine.Map.
func (s *folderScope) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	tally := &s.summary.Inputs[0].traffic
	return s.source.Process(u, &messages[0], func(path string, content io.Reader) (int64, error) {
		before := tally.Bytes
		return s.burst.mapFile(ctx, path, content, tally, func(e event) error {
			if s.hooks.Progress != nil {
				s.hooks.Progress(int(tally.Bytes - before))
				before = tally.Bytes
			}
			return s.attempt(ctx, u, e)
		})
	})
}

// SetAside implements engine.ErrorSink.
func (s *folderScope) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	count(u, setAsideCounter, 1)
	s.rejection = cmp.Or(s.rejection, fault.Default(fault.BadInput, cause))
	return s.source.SetAside(u, messages, cause, attempts)
}

// Locate implements engine.Caller.
func (s *folderScope) Locate(messages []header.Message, err error) error {
	return s.locate(event{file: filepath.Join(s.source.Pattern.Dir(), messages[0].Topic)}, err)
}

// Commit implements engine.Caller.
func (s *folderScope) Commit(ctx context.Context, units []*work.Unit, files int) error {
	progress := new(work.Unit)
	defer progress.Rollback()
	progress.Enlist(s.source.Through(s.committed + int64(files)))
	err := s.commit(ctx, append(units, progress), s.ended && s.committed+int64(files) == s.present)
	if err == nil {
		s.committed += int64(files)
	}
	return err
}
