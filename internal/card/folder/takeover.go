package folder

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// An output that is a work.Resumer notes the ids of a commit's files before they leave
// their claims. From then on a file stays claimed, under an id that begins the same, until
// it has committed or those outputs have heard that it has not. So an id that no claim has
// any longer is that of a file that has committed.

// renewalMark comes between a file's lasting id and what a later owner has added to it.
const renewalMark = "+"

// lastingID returns the part of a claim's id that stays when the claim changes hands.
func lastingID(id string) string {
	lasting, _, _ := strings.Cut(id, renewalMark)
	return lasting
}

// renewedID returns an id for a claim that changes hands.
func renewedID(id string) string { return lastingID(id) + renewalMark + randomName() }

// takeOver has the outputs settle what earlier commits have left in doubt. The given files are those that have not committed.
func (s *Source) takeOver(ctx context.Context, unsent []*file) error {
	byID := map[string]*file{}
	for _, file := range unsent {
		byID[lastingID(file.id)] = file
	}
	previous, err := readOwner(s.claims)
	if err != nil {
		return fault.Default(fault.SourceDown, err)
	}
	// Each output gets a judge of its own, which looks at the claims while that output holds its lock.
	takeover := func() work.Takeover {
		return work.Takeover{
			Reader:      "folder",
			Starts:      work.Offsets{{Topic: filepath.Base(s.claims)}: {}},
			Files:       &judge{source: s, unsent: byID},
			Predecessor: previous.Reader,
		}
	}
	for _, key := range previous.Outputs {
		if err := ledger.FinishFormer(ctx, takeover(), []string{s.resolved(key)}, s.resumers, func(text string) { s.log.Warn(text) }); err != nil {
			return err
		}
	}
	for _, output := range s.resumers {
		if err := output.Resume(ctx, takeover()); err != nil {
			return err
		}
	}
	return nil
}

// outputKeys returns the keys of the Resumers as an owner's note has them.
func (s *Source) outputKeys() (keys []string) {
	for _, output := range s.resumers {
		key := output.Key()
		if filepath.IsAbs(key) {
			// The file itself may not exist yet, and its key has no links in it.
			if relative, err := filepath.Rel(physical(s.Pattern.dir), key); err == nil {
				key = filepath.ToSlash(relative)
			}
		}
		keys = append(keys, key)
	}
	return keys
}

// sharesOutputs reports whether we have every output that may hold rows of a neighbour's claims.
func (s *Source) sharesOutputs(other *Folder, o owner) bool {
	seenFromThere := (&Source{Folder: other, resumers: s.resumers}).outputKeys()
	return !slices.ContainsFunc(o.Outputs, func(key string) bool { return !slices.Contains(seenFromThere, key) })
}

// judge is the work.FileJudge for one call of Resume.
type judge struct {
	source *Source
	unsent map[string]*file // by lasting id

	// These are read when they are first needed, which is while the output holds its lock.
	readers map[string]bool // of our claims and our neighbours'
	claimed map[string]bool // the lasting ids among them
}

func (j *judge) Reader() string { return j.source.reader }

func (j *judge) Verdict(reader, id string) work.Verdict {
	if j.unsent[id] != nil {
		return work.ReadAgain
	}
	if j.readers == nil {
		j.survey()
	}
	if j.readers[reader] && !j.claimed[id] {
		return work.Committed
	}
	return work.Undecided
}

func (j *judge) survey() {
	j.readers = map[string]bool{}
	j.claimed = map[string]bool{}
	for _, f := range append(j.source.neighbours(), j.source.Folder) {
		// The files of an owner whose note cannot be read stay undecided.
		if o, err := readOwner(f.claims); err == nil && o.Reader != "" {
			j.readers[o.Reader] = true
		}
		for _, id := range subfolders(f.claims) {
			j.claimed[lastingID(id)] = true
		}
	}
}

func (j *judge) Retain(id string) {
	if file := j.unsent[id]; file != nil {
		file.recorded = true
	}
}

// hasSuccessor reports whether another process has taken a claim of ours. On a network
// share, a process that was frozen can wake without knowing that its lock is gone.
func (f *Folder) hasSuccessor(file *file) bool {
	if f.verify(file) == nil {
		return false
	}
	for _, holder := range append(f.neighbours(), f) {
		for _, id := range subfolders(holder.claims) {
			if id != file.id && lastingID(id) == lastingID(file.id) {
				return true
			}
		}
	}
	return false
}
