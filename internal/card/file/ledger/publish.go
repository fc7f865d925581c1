package ledger

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// publishSealed gives the finished files their names. One with rows in doubt holds up those after it in its series.
func (o *Writer) publishSealed() (failure error) {
	n := o.note
	n.freeNumbers()
	var waiting []*file
	held := map[string]bool{}
	for _, f := range n.Files {
		if f.Sealed && len(f.Spans) == 0 && !held[f.By] {
			err := o.publish(f)
			if err == nil {
				continue
			}
			failure = cmp.Or(failure, err)
		}
		held[f.By] = true
		waiting = append(waiting, f)
	}
	if len(waiting) == len(n.Files) {
		return failure
	}
	n.Files = waiting
	return cmp.Or(failure, o.save())
}

// packedPath is where a file is compressed to. That is complete once the file itself has gone.
func (o *Writer) packedPath(f *file) string { return o.pathOf(f) + ".gz" }

func (o *Writer) publish(f *file) error {
	hidden, public := o.pathOf(f), o.publicPath(f)
	if f.Records == 0 {
		return os.Remove(hidden)
	}
	if exists(public) {
		return fault.Mark(fault.NeedsPerson, fault.Hint(fmt.Errorf("%s exists already", public), "move it away"))
	}
	if err := makeFolder(filepath.Dir(public)); err != nil {
		return err
	}
	if !exists(hidden) {
		return safefile.Reveal(o.packedPath(f), public)
	}
	if err := o.appendEpilogue(f); err != nil {
		return err // the next to take the lock cuts it back
	}
	if !f.Gzip {
		return safefile.Reveal(hidden, public)
	}
	if err := pack(hidden, o.packedPath(f)); err != nil {
		return err
	}
	return safefile.Reveal(o.packedPath(f), public)
}

// makeFolder is os.MkdirAll, with new folders that outlast a power failure.
func makeFolder(path string) error {
	if exists(path) {
		return nil
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return cmp.Or(os.MkdirAll(path, 0o777), safefile.SyncFolder(path))
}

// appendEpilogue asks the envelope again if it can, since rows may have been cut out after the last commit.
func (o *Writer) appendEpilogue(f *file) (err error) {
	epilogue := f.Epilogue
	switch wrapped := o.reopen(f); {
	case wrapped != nil:
		epilogue, err = wrapped.End(f.tally())
	case f.Counted != 0 && f.Counted != f.Records:
		err = fault.Mark(fault.NeedsPerson, fault.Hint(fmt.Errorf("%s needs a new trailer after a crash, and the map has changed since", o.pathOf(f)),
			"run the map once with its earlier format, encoding, header, trailer and totals"))
	}
	if err != nil || len(epilogue) == 0 {
		return err
	}
	part, err := safefile.Append(o.pathOf(f))
	if err != nil {
		return err
	}
	_, err = part.Write(epilogue)
	return cmp.Or(err, part.Sync(), part.Publish())
}

// pack compresses a file, and removes it when the copy is durable.
func pack(path, packed string) error {
	plain, err := os.Open(path)
	if err != nil {
		return err
	}
	draft, err := safefile.ReplaceVia(packed, packed+".new")
	if err != nil {
		return cmp.Or(err, plain.Close())
	}
	out := bufio.NewWriterSize(draft, bufferSize)
	if err := cmp.Or(gz.Copy(out, plain), plain.Close(), out.Flush(), draft.Sync()); err != nil {
		draft.Abort()
		return err
	}
	if err := draft.Publish(); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return safefile.SyncFolder(path)
}
