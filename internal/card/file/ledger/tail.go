package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"kafka-adapter/internal/safefile"
)

// A kill can stop a write to an appended file at any byte, before the note tells of it, and someone
// else may append before the restart. To tell our bytes from theirs, each write is first copied to
// the tail file. That is not synced: it outlasts a kill, and without it nothing is cut.

// tailHeader starts the tail file, in big-endian order. The bytes of the write follow.
type tailHeader struct {
	Version int64 // that of the note
	Commits int64 // as in the note, which has no use for the tail file once it counts this commit
	Start   int64 // of the commit's bytes, or of those after the last foreign ones
	At      int64 // where the write goes
	Length  int64
}

var tailHeaderSize = binary.Size(tailHeader{})

// tail is one commit's tail file.
type tail struct {
	handle *os.File
	header tailHeader
}

// announce must come before each write. It reports whether someone else has written since the last one.
func (t *tail) announce(path string, target *os.File, data []byte) (foreign bool, err error) {
	info, err := target.Stat()
	if err != nil {
		return false, err
	}
	if t.handle == nil {
		t.handle, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
		if err != nil {
			return false, err
		}
	}
	h := &t.header
	foreign = info.Size() != h.At+h.Length
	if foreign {
		h.Start = info.Size()
	}
	h.At, h.Length = info.Size(), int64(len(data))
	header, _ := binary.Append(nil, binary.BigEndian, h) // it has only numbers
	_, err = t.handle.WriteAt(header, 0)
	if err == nil {
		_, err = t.handle.WriteAt(data, int64(len(header)))
	}
	return foreign, err
}

func (t *tail) remove() {
	if t.handle != nil {
		_ = t.handle.Close()
		_ = os.Remove(t.handle.Name()) // the next commit tries again
	}
}

// repairAppended takes back a commit that died before it was noted, and notices foreign changes.
func (o *Writer) repairAppended() error {
	if err := o.cutTail(); err != nil {
		return err
	}
	size, err := sizeOf(o.path)
	if err != nil {
		return err
	}
	if len(o.note.Files) == 0 {
		o.note.Files = []*file{{}}
	}
	f := o.note.Files[0]
	if size == f.Size || slices.ContainsFunc(f.Spans, isVoid) {
		return nil
	}
	f.markChanged(size)
	if len(f.Spans) > 0 {
		return o.save()
	}
	return nil
}

func (o *Writer) cutTail() error {
	path := o.beside("tail")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	size, err := sizeOf(o.path)
	if err != nil {
		return err
	}
	var h tailHeader
	_, err = binary.Decode(data, binary.BigEndian, &h)
	switch {
	case err != nil, h.Version != noteVersion, h.Commits != o.note.Commits, size == h.Start:
	case size >= h.At && size <= h.At+h.Length && h.Start >= 0 && h.Start <= h.At && holds(o.path, h.At, size, data[tailHeaderSize:]):
		if err := safefile.Cut(o.path, h.Start); err != nil {
			return err
		}
	default:
		return o.errTorn(h)
	}
	return os.Remove(path)
}

// holds reports whether the bytes of a file between two places are a beginning of written.
func holds(path string, from, to int64, written []byte) bool {
	handle, err := os.Open(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	found, err := io.ReadAll(io.NewSectionReader(handle, from, to-from))
	return err == nil && bytes.HasPrefix(written, found)
}
