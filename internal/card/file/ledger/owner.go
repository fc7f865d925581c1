package ledger

import (
	"maps"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// own makes this writer the owner of the claim's partitions. A predecessor that
// has not given them up may be dead, so the file that it left open is closed.
func (o *Writer) own(t work.Takeover) {
	if !t.Adds {
		o.disown()
	}
	o.reader, o.used = t.Reader, true
	if t.Files != nil {
		o.reader = t.Files.Reader()
	}
	if o.note.Owners == nil {
		o.note.Owners = map[string]map[string]string{}
	}
	owners := o.note.Owners[t.Reader]
	if owners == nil {
		owners = map[string]string{}
		o.note.Owners[t.Reader] = owners
	}
	for p := range t.Starts {
		if owners[p.String()] != "" {
			o.seal()
		}
		owners[p.String()] = o.id
	}
	if t.Files != nil {
		o.noteFolderReader(owners)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.DeleteFunc(o.stored, func(p work.Partition, _ work.Position) bool {
		_, taken := t.Starts[p]
		return taken || !t.Adds
	})
}

func (o *Writer) disown() {
	delete(o.note.FolderReaders, o.id)
	for reader, owners := range o.note.Owners {
		maps.DeleteFunc(owners, func(_, id string) bool { return id == o.id })
		if len(owners) == 0 {
			delete(o.note.Owners, reader)
		}
	}
}

// noteFolderReader adds this writer's reader, and drops those of writers that are no longer among the owners of folders.
func (o *Writer) noteFolderReader(owners map[string]string) {
	readers := map[string]string{}
	for _, owner := range owners {
		if reader, noted := o.note.FolderReaders[owner]; noted {
			readers[owner] = reader
		}
	}
	readers[o.id] = o.reader
	o.note.FolderReaders = readers
}

// moves returns what a commit does to this writer's partitions. It fails if one has a new owner.
func (o *Writer) moves(progress []*work.Progress) (moves []move, err error) {
	for _, p := range progress {
		if p.Reader == "" || p.Reader != o.reader {
			continue
		}
		if len(p.Files) > 0 {
			moves = append(moves, fileMoves(p.Files)...)
			continue
		}
		for _, partition := range logpos.Sorted(p.Offsets) {
			m := move{Topic: partition.Topic, Index: partition.Index, From: p.From[partition].Offset, To: p.Offsets[partition].Offset}
			if o.note.Owners[o.reader][partition.String()] != o.id {
				return nil, errNewOwner(o.name, partition)
			}
			// The rows of a commit that failed are not written again when it is repeated.
			for _, d := range o.note.Doubts {
				for _, earlier := range d.Moves {
					if d.Writer == o.id && earlier.partition() == partition {
						m.From = max(m.From, earlier.To)
					}
				}
			}
			if m.To != m.From {
				moves = append(moves, m)
			}
		}
	}
	return moves, nil
}

func errNewOwner(name string, p work.Partition) error {
	return fault.New(fault.SourceDown, "another process now writes %s to %s: %w", p, name, fault.ErrRebalanced)
}
