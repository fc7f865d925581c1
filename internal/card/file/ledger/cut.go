package ledger

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"kafka-adapter/internal/safefile"
)

func isVoid(s span) bool { return s.Void }

// cutVoid removes the void rows from their files. It can be repeated after a crash at any point.
func (o *Writer) cutVoid() error {
	for i, f := range o.note.Files {
		if slices.ContainsFunc(f.Spans, isVoid) {
			if err := o.cut(i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Writer) cut(index int) error {
	f := o.note.Files[index]
	path := o.pathOf(f)
	rest := f.withoutVoid()
	if o.rolls() {
		// A numbered file's envelope has counted the records that go, and may have taken its number from them.
		wrapped := o.reopen(f)
		rest.Sealed = f.Sealed || wrapped == nil || wrapped.IsNumbered()
	}
	size, err := sizeOf(path)
	if err != nil {
		return err
	}
	atEnd := f.Spans[slices.IndexFunc(f.Spans, isVoid)].Start == rest.Size
	changed := slices.ContainsFunc(f.Spans, func(s span) bool { return s.Void && s.Changed })
	switch {
	case !changed && atEnd && size == rest.Size: // it was cut just before a crash
	case changed || size != f.Size || !intact(path, f.Spans):
		return o.errChanged(f)
	case atEnd:
		if err := safefile.Cut(path, rest.Size); err != nil {
			return err
		}
	default:
		return o.rewrite(index, rest)
	}
	*f = *rest
	return o.save()
}

// markChanged notes the size of a file that someone else has changed.
func (f *file) markChanged(size int64) {
	f.Size, f.Envelope = size, nil
	for i := range f.Spans {
		f.Spans[i].Changed = true
	}
}

// withoutVoid returns what f is once its void rows are cut out.
func (f *file) withoutVoid() *file {
	rest := *f
	rest.Spans = nil
	for _, s := range f.Spans {
		gone := f.Size - rest.Size
		if s.Void {
			rest.Size, rest.Records = rest.Size-(s.End-s.Start), rest.Records-s.Records
			rest.Totals = rest.Totals.Minus(s.Totals)
		} else {
			s.Start, s.End = s.Start-gone, s.End-gone
			rest.Spans = append(rest.Spans, s)
		}
	}
	return &rest
}

// intact reports whether the void spans still hold what was written there.
func intact(path string, spans []span) bool {
	handle, err := os.Open(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	return !slices.ContainsFunc(spans, func(s span) bool {
		if !s.Void {
			return false
		}
		sum := crc32.New(castagnoli())
		_, err := io.Copy(sum, io.NewSectionReader(handle, s.Start, s.End-s.Start))
		return err != nil || sum.Sum32() != s.CRC
	})
}

// rewrite cuts rows out of the middle of a file, by way of a copy. The file and the note cannot
// change in one step, so the note has both versions until the copy has taken the file's place.
func (o *Writer) rewrite(index int, rest *file) error {
	f := o.note.Files[index]
	draft, err := safefile.ReplaceVia(o.pathOf(f), o.beside("draft"))
	if err != nil {
		return err
	}
	if err := cmp.Or(copyKept(draft, o.pathOf(f), f), draft.Sync()); err != nil {
		draft.Abort()
		return err
	}
	before := *o.note
	before.Files = slices.Clone(before.Files)
	before.Files[index] = new(*f)
	*f, o.note.Before = *rest, &before
	if err := inTurn(o.save, draft.Publish); err != nil {
		_ = draft.Handle().Close() // the draft must stay, to show that the note before holds
		return err
	}
	o.note.Before = nil
	return o.save()
}

func copyKept(draft *safefile.File, path string, f *file) error {
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	if info, err := old.Stat(); err == nil {
		_ = draft.Handle().Chmod(info.Mode().Perm()) // some file systems have no modes
	}
	var at int64
	for _, s := range append(slices.Clone(f.Spans), span{Start: f.Size, Void: true}) {
		if s.Void {
			if _, err := io.Copy(draft, io.NewSectionReader(old, at, s.Start-at)); err != nil {
				return err
			}
			at = s.End
		}
	}
	return nil
}

// resumeRewrite chooses between the two versions of a note that a crash in rewrite has left.
func (o *Writer) resumeRewrite() error {
	if o.note.Before == nil {
		return nil
	}
	if _, err := os.Lstat(o.beside("draft")); err == nil {
		o.note = o.note.Before
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	o.note.Before = nil
	return o.save()
}

// sizeOf takes a missing file for an empty one.
func sizeOf(path string) (int64, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// castagnoli is a call, so that a program that writes no file does not build the table.
func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }
