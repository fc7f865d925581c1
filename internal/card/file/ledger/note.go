package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

const (
	noteVersion = 1
	// laterVersion is that of a note with series, names, trailers or gzip, which a program of version 1 would spoil.
	laterVersion = 2
)

// storedMark is the line that is added to a note when its last commit's offsets are stored. It
// needs no sync: without it the stored offsets tell the same.
const storedMark = "stored"

// keepMark is the line that a person adds to a note to end a refusal. All rows in doubt then stay, even
// if they are written again.
const keepMark = "keep"

// note is what all writers of one output know about it. It is read and written under the lock.
type note struct {
	Version int `json:"version"`
	// Commits numbers the commits.
	Commits int64 `json:"commits"`
	// Owners says, for each reader and each of its partitions, which Writer may write that partition's rows.
	Owners map[string]map[string]string `json:"owners,omitempty"`
	// FolderReaders has the reader of each owner whose input is a folder, since Owners does not tell two folders apart.
	FolderReaders map[string]string `json:"folder_readers,omitempty"`
	// Doubts are the commits whose offsets may not have been stored, oldest first.
	Doubts []doubt `json:"doubts,omitempty"`
	// Files holds the appended file, or the rolled files that are still hidden, oldest first.
	Files []*file `json:"files,omitempty"`
	// Sequence and Stamp are those of the latest rolled file.
	Sequence int       `json:"sequence,omitempty"`
	Stamp    time.Time `json:"stamp,omitzero"`
	// Numbers holds the latest number of each series whose files have a Name.
	Numbers map[string]int `json:"numbers,omitempty"`
	// Before is the note that holds as long as the draft of a rewritten file exists.
	Before *note `json:"before,omitempty"`
}

type doubt struct {
	Commit int64     `json:"commit"`
	Time   time.Time `json:"time"`
	Reader string    `json:"reader"`
	Writer string    `json:"writer"`
	Moves  []move    `json:"moves"`
	// State is that which the commit changes too, if the map has any.
	State string `json:"state,omitempty"`
	// Map is Options.Map of its writer.
	Map string `json:"map,omitempty"`
	// Published says that its rows have become visible, since nobody came to judge them.
	Published bool `json:"published,omitempty"`
}

// move is what a commit does to one partition's offset.
type move struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
}

func (m move) partition() work.Partition { return work.Partition{Topic: m.Topic, Index: m.Index} }

type file struct {
	// Envelope is the state of its envelope. Without it, an appended file is read to find that.
	Envelope []byte `json:"envelope,omitempty"`

	Size    int64         `json:"size"`
	Records int64         `json:"records,omitempty"`
	Totals  format.Totals `json:"totals,omitempty"`
	Spans   []span        `json:"spans,omitempty"`

	// The rest is for a rolled file.
	Sequence int       `json:"sequence,omitempty"`
	Stamp    time.Time `json:"stamp,omitzero"`
	Until    time.Time `json:"until,omitzero"`
	Preamble []byte    `json:"preamble,omitempty"`
	Epilogue []byte    `json:"epilogue,omitempty"`
	// Counted is how many records the Epilogue was made for, if that has a trailer.
	Counted int64 `json:"counted,omitempty"`
	// By is its series, and Number its place there. Name is within the note's folder. The usual name needs none of them.
	By     string `json:"by,omitempty"`
	Number int    `json:"number,omitempty"`
	Name   string `json:"name,omitempty"`
	// Gzip says that it is compressed when it is published.
	Gzip bool `json:"gzip,omitempty"`
	// Sealed says that it takes no more records.
	Sealed bool `json:"sealed,omitempty"`
}

// span is consecutive rows of a commit in doubt. They come from one partition, or with no Topic from several.
type span struct {
	Commit  int64         `json:"commit"`
	Topic   string        `json:"topic,omitempty"`
	Index   int32         `json:"partition"`
	Start   int64         `json:"start"`
	End     int64         `json:"end"`
	Records int64         `json:"records,omitempty"`
	CRC     uint32        `json:"crc"`
	Totals  format.Totals `json:"totals,omitempty"`
	// Void says that its messages will be read again, so it must be cut out.
	Void bool `json:"void,omitempty"`
	// Changed says that someone else has changed the file since, so it cannot be cut out.
	Changed bool `json:"changed,omitempty"`
}

func (s span) partition() work.Partition { return work.Partition{Topic: s.Topic, Index: s.Index} }

// readNote returns nil if there is no note.
func readNote(path string) (*note, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	body, rest, _ := bytes.Cut(data, []byte("\n"))
	marks := strings.Fields(string(rest))
	n := new(note)
	switch err = json.Unmarshal(body, n); {
	case n.Version > laterVersion:
		err = fault.Hint(fmt.Errorf("%s has version %d, and this program reads version %d", path, n.Version, laterVersion), "use the newer program")
	case err != nil, n.Version < noteVersion, slices.Contains(n.Files, nil):
		err = fault.Hint(fmt.Errorf("%s is damaged", path), "restore it, or remove it and accept that the last commit's rows may be written again")
	case slices.Contains(marks, keepMark):
		n.keepAll()
	case slices.Contains(marks, storedMark):
		n.keep(n.Commits)
	}
	return n, fault.Mark(fault.NeedsPerson, err)
}

// draft writes the note under another name. Publishing the draft puts it in force.
func (n *note) draft(path string) (*safefile.File, error) {
	if len(n.Numbers) > 0 || slices.ContainsFunc(n.Files, func(f *file) bool { return f.Gzip || f.Counted > 0 }) {
		n.Version = laterVersion
	}
	data, err := json.Marshal(n)
	if err != nil {
		return nil, err
	}
	draft, err := safefile.ReplaceVia(path, path+".new")
	if err != nil {
		return nil, err
	}
	_, err = draft.Write(append(data, '\n'))
	if err := cmp.Or(err, draft.Sync()); err != nil {
		draft.Abort()
		return nil, err
	}
	return draft, nil
}

// keep ends the doubt about a commit. Its rows stay, but for those that are void.
func (n *note) keep(commit int64) {
	n.Doubts = slices.DeleteFunc(n.Doubts, func(d doubt) bool { return d.Commit == commit })
	n.keepRows(commit)
}

func (n *note) keepRows(commit int64) {
	for _, f := range n.Files {
		f.Spans = slices.DeleteFunc(f.Spans, func(s span) bool { return s.Commit == commit && !s.Void })
	}
}

func (n *note) keepAll() {
	n.Doubts = nil
	for _, f := range n.Files {
		f.Spans = nil
	}
}

// holder returns the first file that has rows of a commit in doubt, or nil.
func (n *note) holder(d doubt) *file {
	for _, f := range n.Files {
		if f.holds(d) {
			return f
		}
	}
	return nil
}

func (f *file) holds(d doubt) bool {
	return slices.ContainsFunc(f.Spans, func(s span) bool { return s.Commit == d.Commit })
}
