package group

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"kafka-adapter/internal/client/cluster"
)

// noteVersion begins a note. Fields are only ever added at the end, where readers that do not know them stop.
const noteVersion = "kafka-adapter/1"

// NoCount is a Note's FirstCount when it has none.
const NoCount = -1

// Note is the text that we commit beside an offset.
type Note struct {
	// FirstCount is how many partitions the topic had when the group began to
	// read it, by which any later run knows a partition that was added since.
	FirstCount int
	// Topic is the topic that the offset counts in.
	Topic cluster.TopicID
	// Cluster is the id of the cluster that the note was written to. A tool that copies
	// a group to another cluster copies its notes too, and there every topic has another id.
	Cluster string
	// State is the topic that holds the state of the reader's map, if that has any, and StateID is its id.
	State, StateID string
	// Copied says that an output keeps a copy of the offset with its data. A reset leaves it out, and so replaces that copy.
	Copied bool
	// Files leads to the files that the reader writes. It has no spaces.
	Files string
}

func (n Note) String() string {
	text := noteVersion
	if n.FirstCount != NoCount {
		text += fmt.Sprintf(" partitions=%d", n.FirstCount)
	}
	if n.Topic.Known() {
		text += fmt.Sprintf(" topic=%s cluster=%s", n.Topic, n.Cluster)
	}
	if n.State != "" {
		text += " state=" + n.State
	}
	if n.StateID != "" {
		text += " state_id=" + n.StateID
	}
	if n.Copied {
		text += " copied=1"
	}
	if n.Files != "" {
		text += " files=" + n.Files
	}
	return text
}

// ParseNote reads a note that was loaded from the given cluster. Another program's text says nothing.
func ParseNote(text, clusterID string) Note {
	note := Note{FirstCount: NoCount, Cluster: clusterID}
	fields, ours := strings.CutPrefix(text, noteVersion+" ")
	if !ours {
		return note
	}
	values := map[string]string{}
	for field := range strings.FieldsSeq(fields) {
		name, value, _ := strings.Cut(field, "=")
		values[name] = value
	}
	if count, err := strconv.Atoi(values["partitions"]); err == nil && count >= 0 {
		note.FirstCount = count
	}
	note.State, note.Copied = values["state"], values["copied"] == "1"
	note.Files = values["files"]
	if values["cluster"] == clusterID {
		note.StateID = values["state_id"]
		note.Topic, _ = cluster.ParseTopicID(values["topic"]) // a garbled id is an unknown one
	}
	return note
}

// renote returns the note for an offset that is moved to a place in the topic that update names.
func renote(text, clusterID string, update Note) string {
	id := update.Topic
	if text != "" && !strings.HasPrefix(text, noteVersion+" ") {
		return text
	}
	note := ParseNote(text, clusterID)
	if note.Topic.Differs(id) {
		note.FirstCount = 0 // all of a re-created topic is new
	}
	note.Topic, note.Copied = id, false
	note.Files = cmp.Or(update.Files, note.Files)
	if note.FirstCount == NoCount && !id.Known() && note.Files == "" {
		return ""
	}
	return note.String()
}
