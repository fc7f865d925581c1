package errtopic

import (
	"cmp"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// The headers of a replayed message.
const (
	originHeader = "replay.origin" // its first place
	topicHeader  = "replay.topic"  // the topic that it was replayed to
)

// FirstPlace returns where m stood before any replay, as topic:partition-offset.
// For a message that was never replayed, that is its own place.
//
// A map may copy its input's headers to an output. The copy is a new message,
// so the headers count only in the topic that the replay sent them to.
func FirstPlace(m *header.Message) string {
	if origin := lastHeader(m, originHeader); origin != "" && lastHeader(m, topicHeader) == m.Topic {
		return origin
	}
	return fault.ShortPlace(m.Topic, m.Partition, m.Offset)
}

// Replay is Restore for a message that is about to be sent. It adds the headers that FirstPlace reads.
// The message is addressed to the topic to, or if that is "" to the partition where it failed.
func Replay(m *header.Message, to string) (replayed header.Message, ok bool, err error) {
	replayed, ok, err = Restore(m)
	if !ok {
		return replayed, false, err
	}
	first := Describe(m).Origin
	if lastHeader(&replayed, topicHeader) == replayed.Topic {
		first = cmp.Or(lastHeader(&replayed, originHeader), first)
	}
	if to != "" {
		replayed.Topic, replayed.Partition = to, header.AnyPartition
	}
	replayed.Headers = slices.DeleteFunc(replayed.Headers, func(field header.Field) bool {
		return string(field.Key) == originHeader || string(field.Key) == topicHeader
	})
	replayed.Headers = append(replayed.Headers,
		header.Field{Key: []byte(originHeader), Value: []byte(first)},
		header.Field{Key: []byte(topicHeader), Value: []byte(replayed.Topic)})
	return replayed, true, nil
}

func lastHeader(m *header.Message, name string) string {
	for _, field := range slices.Backward(m.Headers) {
		if string(field.Key) == name {
			return string(field.Value)
		}
	}
	return ""
}
