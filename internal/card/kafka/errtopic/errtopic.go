// Package errtopic is the format of the messages in an error topic (-ETP): the
// message that failed, followed by headers that say where it was and why.
package errtopic

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

const (
	version = "1"

	kindMessage = "message"
	kindCommit  = "commit"
	kindRow     = "row"

	// maxReason keeps a program's long complaint from making the message too large for the topic.
	maxReason = 2000
)

// Failure says why a message was set aside.
type Failure struct {
	Watch    string
	Code     int // as an exit code
	Reason   string
	Attempts int
	// Row says that the message stands for a row of an outbox, whose table is its topic.
	Row bool
}

// Message returns what goes to the error topic for m. It shares m's bytes.
func Message(m *header.Message, f Failure) header.Message {
	if f.Row {
		return annotate(m, kindRow, f)
	}
	return annotate(m, kindMessage, f)
}

// ErrRow is what Restore wraps for a row of an outbox.
var ErrRow = errors.New("it is a row of an outbox, and has no topic to go back to")

// CommitReport returns the report of a failure to commit an offset (-OCRC).
func CommitReport(topic string, partition int32, offset, timestamp int64, f Failure) header.Message {
	m := header.Message{Topic: topic, Partition: partition, Offset: offset, Timestamp: timestamp, Value: []byte(f.Reason)}
	m.Key = fmt.Appendf(nil, "%s:%d", topic, partition) // a compacted topic needs one
	return annotate(&m, kindCommit, f)
}

func annotate(m *header.Message, kind string, f Failure) header.Message {
	out := header.Message{Partition: header.AnyPartition, Key: m.Key, Value: m.Value, Headers: slices.Clone(m.Headers)}
	for _, field := range [][2]string{
		{"error.version", version},
		{"error.kind", kind},
		{"error.timestamp", strconv.FormatInt(m.Timestamp, 10)},
		{"error.topic", m.Topic},
		{"error.partition", strconv.Itoa(int(m.Partition))},
		{"error.offset", strconv.FormatInt(m.Offset, 10)},
		{"error.watch", f.Watch},
		{"error.code", strconv.Itoa(f.Code)},
		{"error.message", strings.ToValidUTF8(f.Reason[:min(len(f.Reason), maxReason)], "")},
		{"error.attempts", strconv.Itoa(f.Attempts)},
	} {
		out.Headers = append(out.Headers, header.Field{Key: []byte(field[0]), Value: append([]byte{}, field[1]...)})
	}
	return out
}

// Entry is what a listing says of a message in an error topic. Its places are in the form that -TP takes.
type Entry struct {
	Place  string
	Origin string // where it failed
	Watch  string
	Reason string
}

// Describe returns the entry of a message that Restore accepts.
func Describe(m *header.Message) Entry {
	last := map[string]string{} // earlier headers of these names came with the message
	for _, field := range m.Headers {
		last[string(field.Key)] = string(field.Value)
	}
	return Entry{
		Place:  fault.ShortPlace(m.Topic, m.Partition, m.Offset),
		Origin: last["error.topic"] + ":" + last["error.partition"] + "-" + last["error.offset"],
		Watch:  last["error.watch"], Reason: last["error.message"],
	}
}

// Restore returns the message that m stands for, addressed to where it came
// from; ok is false for a commit report. The timestamp is left unset, since
// retention might delete a message with the old one before anyone reads it.
func Restore(m *header.Message) (original header.Message, ok bool, err error) {
	// Ours are the last headers. Earlier ones of the same names came with the message.
	start := len(m.Headers) - 1
	for start >= 0 && string(m.Headers[start].Key) != "error.version" {
		start--
	}
	if start < 0 {
		return original, false, invalid(m, "it has no error.version header")
	}
	original = header.Message{Key: m.Key, Value: m.Value, Headers: slices.Clone(m.Headers[:start])}
	ours := map[string]string{}
	for _, field := range m.Headers[start:] {
		if name, found := strings.CutPrefix(string(field.Key), "error."); found {
			ours[name] = string(field.Value)
		} else {
			original.Headers = append(original.Headers, field)
		}
	}
	partition, err := strconv.ParseInt(ours["partition"], 10, 32)
	switch {
	case ours["version"] != version:
		return original, false, invalid(m, fmt.Sprintf("its error.version is %q, and this release reads %s", ours["version"], version))
	case ours["kind"] == kindCommit:
		return original, false, nil
	case ours["kind"] == kindRow:
		err := fault.New(fault.BadInput, "%s: %w", fault.ShortPlace(m.Topic, m.Partition, m.Offset), ErrRow)
		return original, false, fault.Hint(err, "mend the row, and insert it into %s again", ours["topic"])
	case ours["kind"] != kindMessage || ours["topic"] == "" || err != nil:
		return original, false, invalid(m, "its error.kind, error.topic or error.partition header is missing or wrong")
	}
	original.Topic, original.Partition = ours["topic"], int32(partition)
	return original, true, nil
}

func invalid(m *header.Message, why string) error {
	err := fault.New(fault.BadInput, "%s is not an error-topic message: %s", fault.ShortPlace(m.Topic, m.Partition, m.Offset), why)
	return fault.Hint(err, "check -TP, or step over the message with `offsets set`")
}
