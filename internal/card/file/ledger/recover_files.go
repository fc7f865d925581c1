package ledger

import (
	"maps"
	"slices"

	"kafka-adapter/internal/work"
)

// A folder's files need no format of their own in the note. Each is a move in its
// work.FileOrigin, and its rows are spans of that partition.

func fileMoves(ids []string) (moves []move) {
	for _, id := range ids {
		origin := work.FileOrigin(id)
		moves = append(moves, move{Topic: origin.Topic, Index: origin.Index, To: work.FileDone})
	}
	return moves
}

// judgeFiles voids the rows of the files that are read again. A doubt lasts until all its files are judged.
func (o *Writer) judgeFiles(judge work.FileJudge) error {
	var settled []int64
	for i := range o.note.Doubts {
		d := &o.note.Doubts[i]
		verdicts := map[work.Partition]work.Verdict{}
		for _, m := range d.Moves {
			id, ok := work.FileOf(m.partition())
			if !ok {
				continue
			}
			verdicts[m.partition()] = judge.Verdict(d.Reader, id)
			if d.Published && verdicts[m.partition()] == work.ReadAgain {
				return o.failure(o.errPublished(*d, "move the input file with the id "+id+" out of .kafka-adapter"))
			}
		}
		o.note.applyVerdicts(d.Commit, verdicts)
		d.Moves = slices.DeleteFunc(d.Moves, func(m move) bool { return verdicts[m.partition()] != work.Undecided })
		if len(d.Moves) == 0 {
			settled = append(settled, d.Commit)
		}
	}
	for _, commit := range settled {
		o.note.keep(commit)
	}
	return nil
}

func (n *note) applyVerdicts(commit int64, verdicts map[work.Partition]work.Verdict) {
	for _, f := range n.Files {
		for i := range f.Spans {
			s := &f.Spans[i]
			if s.Commit == commit && verdicts[s.partition()] == work.ReadAgain {
				s.Void = true
			}
		}
	}
}

// forgetStoredFiles keeps only the files that some doubt names, or the list would grow for ever. The caller holds mu.
func (o *Writer) forgetStoredFiles() {
	doubted := map[work.Partition]bool{}
	for _, d := range o.note.Doubts {
		for _, m := range d.Moves {
			doubted[m.partition()] = true
		}
	}
	maps.DeleteFunc(o.stored, func(p work.Partition, _ work.Position) bool {
		_, isFile := work.FileOf(p)
		return isFile && !doubted[p]
	})
}
