// Package replay sends the messages of an error topic back, each of them once.
//
// Start with Sender, which the replay verb and a launcher's Shelf both use. It marks what it
// sends in a compacted topic beside the error topic, in the same transaction.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

const (
	marksVersion = 2
	idForm       = "%d-%d@%d"
	// startKey is that of the record which a Sender writes first, and reads up to.
	startKey = "start"
)

// State says whether a message has been sent back.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Unsure   State = "unsure" // it was being sent, and the outcome is not known
	Replayed State = "replayed"
)

// MarksName names the topic of an error topic's marks, and the transactional id that its replays share.
func MarksName(topic string) string { return register.TopicFor(topic, match.ReplayMarksSuffix) }

// messageID names a message of one error topic. Its timestamp tells that topic from a later one of its name.
type messageID struct {
	partition         int32
	offset, timestamp int64
}

func idOf(m *header.Message) messageID { return messageID{m.Partition, m.Offset, m.Timestamp} }

func parseID(text string) (id messageID, ok bool) {
	_, err := fmt.Sscanf(text, idForm, &id.partition, &id.offset, &id.timestamp)
	return id, err == nil && id.String() == text
}

func (id messageID) String() string {
	return fmt.Sprintf(idForm, id.partition, id.offset, id.timestamp)
}

// compare orders messages from old to new.
func (id messageID) compare(other messageID) int {
	return cmp.Or(cmp.Compare(id.timestamp, other.timestamp), cmp.Compare(id.partition, other.partition), cmp.Compare(id.offset, other.offset))
}

// mark returns the record that gives the message a state. For Waiting it is a tombstone.
func (id messageID) mark(state State) register.Record {
	record := register.Record{Key: []byte(id.String())}
	if state != Waiting {
		record.Value = fmt.Appendf(nil, `{"version":%d,"state":%q}`, marksVersion, state)
	}
	return record
}

// marks holds the messages of one error topic that are not Waiting.
type marks map[messageID]State

func (ms marks) state(id messageID) State { return cmp.Or(ms[id], Waiting) }

// apply takes in a record of the topic of marks.
func (ms marks) apply(m *header.Message) error {
	if string(m.Key) == startKey {
		return nil
	}
	id, ok := parseID(string(m.Key))
	if ok && m.Value == nil {
		delete(ms, id)
		return nil
	}
	var value struct {
		Version int   `json:"version"`
		State   State `json:"state"`
	}
	err := json.Unmarshal(m.Value, &value)
	if !ok || err != nil || value.Version != marksVersion || value.State != Replayed && value.State != Unsure {
		return fmt.Errorf("its record at offset %d is no replay mark of version %d, which this release reads", m.Offset, marksVersion)
	}
	ms[id] = value.State
	return nil
}

// adopt adds those of the older marks that ms lacks, and returns their records.
func (ms marks) adopt(older marks) (records []register.Record) {
	for id, state := range older {
		if _, known := ms[id]; !known {
			ms[id] = state
			records = append(records, id.mark(state))
		}
	}
	return records
}

func registerOf(c *cluster.Cluster, topic string) register.Register {
	return register.Register{Cluster: c, Topic: MarksName(topic)}
}

// loadMarks reads an error topic's marks, and changes nothing.
func loadMarks(ctx context.Context, c *cluster.Cluster, topic string) (marks, error) {
	ms, stored := marks{}, registerOf(c, topic)
	found, err := stored.Find(ctx)
	if found != nil {
		err = cmp.Or(found.Err, stored.ReadToEnd(ctx, ms.apply))
	}
	if err != nil {
		return nil, unmarkable(topic, err)
	}
	older, err := loadNotes(ctx, c, topic)
	ms.adopt(older)
	return ms, fault.Default(fault.SourceDown, err)
}

func unmarkable(topic string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the topic %s, which notes what has been replayed, could not be used: %w", MarksName(topic), err)
	if fault.HintOf(err) == "" && fault.Classify(err) == fault.NeedsPerson {
		err = fault.Hint(err, "a replay needs Read, Write and DescribeConfigs on it, and Create unless it is there")
	}
	return fault.Default(fault.SourceDown, err)
}
