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
	previous, err := readOwner(s.claims)
	if err != nil {
		return fault.Default(fault.SourceDown, err)
	}
	if err := s.finishOutputs(ctx, s.Folder, previous, unsent); err != nil {
		return err
	}
	for _, output := range s.resumers {
		if err := output.Resume(ctx, s.takeover(s.Folder, previous, unsent)); err != nil {
			return err
		}
	}
	return nil
}

// takeover is for one output, as its judge looks at the claims while that output holds its lock. The owner is that of f's claims.
func (s *Source) takeover(f *Folder, o owner, unsent []*file) work.Takeover {
	byID := map[string]*file{}
	for _, file := range unsent {
		byID[lastingID(file.id)] = file
	}
	return work.Takeover{
		Reader:      "folder",
		Starts:      work.Offsets{{Topic: filepath.Base(f.claims)}: {}},
		Files:       &judge{source: s, unsent: byID},
		Predecessor: o.Reader,
	}
}

// finishOutputs settles the files that the owner of f's claims wrote, and that we do not.
func (s *Source) finishOutputs(ctx context.Context, f *Folder, o owner, unsent []*file) error {
	for _, key := range o.files() {
		err := ledger.FinishFormer(ctx, s.takeover(f, o, unsent), []string{f.resolved(key)}, s.resumers, func(text string) { s.log.Warn(text) })
		if err != nil {
			return err
		}
	}
	return nil
}

// hasOrphanedOutput reports whether a neighbour's process has died with a rolled file open.
func (f *Folder) hasOrphanedOutput() bool {
	o, _ := readOwner(f.claims) // its own map reports a note that cannot be read
	return slices.ContainsFunc(o.files(), func(key string) bool { return ledger.HasOrphans(f.resolved(key)) })
}

// outputKeys returns the keys of the Resumers as the owner's note of f has them.
func (s *Source) outputKeys(f *Folder) (keys []string) {
	for _, output := range s.resumers {
		key := output.Key()
		if filepath.IsAbs(key) {
			// The file itself may not exist yet, and its key has no links in it.
			if relative, err := filepath.Rel(physical(f.Pattern.dir), key); err == nil {
				key = filepath.ToSlash(relative)
			}
		}
		keys = append(keys, key)
	}
	return keys
}

// reachesOutputs reports whether we can settle every output that may hold rows of a neighbour's claims.
func (s *Source) reachesOutputs(other *Folder, o owner) bool {
	reached := append(s.outputKeys(other), o.files()...)
	return !slices.ContainsFunc(o.Outputs, func(key string) bool { return !slices.Contains(reached, key) })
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
