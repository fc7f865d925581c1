package mapping

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// folderKeys are the keys of an input that takes the files of a folder.
var folderKeys = []string{"done", "failed", "settle", "ready"}

// Folder returns the settings of input 1, or nil if it is no folder.
func (m *Map) Folder() *folder.Settings {
	if len(m.inputs) == 0 {
		return nil
	}
	return m.inputs[0].folder
}

// bindFolder makes a folder of input 1 if its path is a pattern, or if the
// card names a file and has done. An override with a plain path moves nothing.
func (m *Map) bindFolder(in *input, override overrides.Card) (err error) {
	done, failed, settle := in.fields.Get("done"), in.fields.Get("failed"), in.fields.Get("settle")
	overridden := override.Medium != 0 && !override.Keep
	isFolder := in.number == 1 && in.medium == inFile && (folder.IsPattern(in.path) || done.Present() && !overridden)
	if !isFolder {
		if in.number > 1 || !overridden {
			refuse(in.fields, "belongs to input 1, with a pattern such as file: inbox/*.csv", folderKeys...)
		}
		return nil
	}
	s := &folder.Settings{Settle: settle.Duration(folder.DefaultSettle), Delete: strings.EqualFold(done.Text(), "delete")}
	s.Pattern, err = folder.ParsePattern(in.path)
	if err == nil {
		err = s.Pattern.Check()
	}
	if err != nil {
		if overridden {
			return fault.New(fault.Usage, "%s: %w", override.Option, err)
		}
		return in.fields.Get("file").Wrap(err)
	}
	if ready := in.fields.Get("ready"); ready.Present() {
		if ready.IsMapping() {
			ready.Check(fault.Hint(errors.New("ready needs quotes, or YAML reads its braces"), `write ready: "{name}.ok"`))
		}
		s.Ready, err = folder.ParseMarker(ready.Text())
		ready.Check(err)
	}
	if !s.Delete {
		s.Done = m.readFolder(in, "done", s.Pattern)
	}
	s.Failed = m.readFolder(in, "failed", s.Pattern)
	if failed.Present() && !done.Present() {
		failed.Check(fault.Hint(errors.New("failed needs done, without which no file is moved"), "add done: archive/, or done: delete"))
	}
	if strings.EqualFold(failed.Text(), "delete") {
		failed.Check(fault.Hint(errors.New("a file with bad data is never deleted"), "name a folder, such as rejected/"))
	}
	in.folder = s
	return nil
}

func (m *Map) readFolder(in *input, key string, pattern folder.Pattern) string {
	value := in.fields.Get(key)
	if !value.Present() {
		return ""
	}
	path, err := m.resources.Expand(value.Text())
	if value.Check(err); strings.TrimSpace(path) == "" {
		value.Fail("%s names no folder", key)
	}
	if path = filepath.Clean(inDir(m.dir, path)); safefile.Same(path, pattern.Dir()) {
		value.Check(fault.Hint(errors.New(key+" is the folder that the files come from, so each would be taken for ever"), "name another, which may lie inside it"))
	}
	return path
}

// Register returns where the first output card with a -TID records a folder's files. Without a -TID
// the first Kafka card serves to read what an earlier map recorded, and without that it returns nil.
func (r *Runner) Register() (*folder.Register, error) {
	i := slices.IndexFunc(r.outputs, func(out *output) bool { return out.producer != nil && transactional(out.producer) })
	if i < 0 {
		i = slices.IndexFunc(r.outputs, func(out *output) bool { return out.producer != nil })
	}
	if i < 0 {
		return nil, nil
	}
	return folder.NewRegister(r.pool, r.outputs[i].producer, r.destinations[i].target)
}

// BurstFile is Burst for a whole file of a folder, which is known by path.
// It returns how many records the file had. If it fails, roll u back.
func (r *Runner) BurstFile(ctx context.Context, u *work.Unit, path string, content io.Reader) (int64, error) {
	b, _ := r.bursts.Get().(*burst)
	if b == nil {
		b = r.newBurst()
	}
	defer r.bursts.Put(b)
	return b.mapFile(ctx, path, content, new(traffic), func(e event) error { return b.run(ctx, u, e) })
}

// mapFile has run build each event of one of a folder's files, with b, and returns how many records the file had.
func (b *burst) mapFile(ctx context.Context, path string, content io.Reader, tally *traffic, run func(event) error) (int64, error) {
	before := tally.Messages
	err := b.eachInFile(ctx, path, content, tally, run)
	return tally.Messages - before, err
}

func (b *burst) eachInFile(ctx context.Context, path string, content io.Reader, tally *traffic, run func(event) error) error {
	in := new(*b.inputs[0])
	in.path = path
	records, err := b.recordsOf(in, content, tally)
	if err != nil {
		return err
	}
	events := records.inBatches()
	if in.integral {
		events = &integralInput{eventReader: records}
	}
	opened := time.Now() // lets all misses in a followed table share one check
	for files := 0; ctx.Err() == nil; {
		b.state.Reset()
		e, err := events.next(ctx, &b.state.Arena)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return about(in, err)
		}
		e.file, e.fetched = path, opened
		if err := run(e); err != nil {
			return err
		}
		if files += b.newFiles; files > maxFiles {
			return b.locate(e, fault.New(fault.BadOutput, "PUT has made more than the limit of %d files for one commit", maxFiles))
		}
	}
	return ctx.Err()
}
