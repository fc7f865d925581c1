package outbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// formatVersion is that of a batch in the register, and of a row of the counter table.
const formatVersion = 1

// keyPrefix comes before an outbox's name in the key of its batches.
const keyPrefix = "outbox "

// user is what the errors of the register and its owner call an outbox.
const user = "an outbox"

// Register returns the topic that holds each outbox's latest batch.
func Register(brokers *cluster.Cluster, topic string) register.Register {
	return register.New(brokers, topic, user)
}

// batch is the rows that one Kafka transaction has sent.
type batch struct {
	Version int `json:"version"`
	// Number counts from 1, and Sent counts the rows of this batch and all before it.
	Number int64 `json:"batch"`
	Sent   int64 `json:"sent"`
	idSet
	// Files is the ledger.Trail to the files that its rows were written to.
	Files string `json:"files,omitempty"`
}

// idSet holds the ids of a batch.
type idSet struct {
	// Ranges holds whole numbers, each range with its first and its last.
	Ranges [][2]int64 `json:"ranges,omitempty"`
	IDs    []string   `json:"ids,omitempty"`
	// size is at least the number of bytes that they take in JSON.
	size int
}

// add takes the next id. Only ids of a column of whole numbers may form ranges, since no other id can lie between two of those.
func (s *idSet) add(id string, whole bool) {
	n, err := strconv.ParseInt(id, 10, 64)
	last := len(s.Ranges) - 1
	switch {
	case !whole || err != nil:
		quoted, _ := json.Marshal(id) // a string cannot fail
		s.IDs = append(s.IDs, id)
		s.size += len(quoted) + 1
	case last >= 0 && n > s.Ranges[last][1] && n-1 == s.Ranges[last][1]:
		s.Ranges[last][1] = n
	default:
		s.Ranges = append(s.Ranges, [2]int64{n, n})
		s.size += 2*len(id) + 5
	}
}

func (s *idSet) count() int64 {
	count := int64(len(s.IDs))
	for _, r := range s.Ranges {
		count += r[1] - r[0] + 1
	}
	return count
}

func (s *idSet) members() map[string]bool {
	members := map[string]bool{}
	for _, id := range s.IDs {
		members[id] = true
	}
	for _, r := range s.Ranges {
		for i := range r[1] - r[0] + 1 {
			members[strconv.FormatInt(r[0]+i, 10)] = true
		}
	}
	return members
}

func (b *batch) encode() []byte {
	value, _ := json.Marshal(b) // numbers and strings cannot fail
	return value
}

func parseBatch(value []byte) (b batch, err error) {
	if value == nil {
		return batch{}, nil
	}
	err = json.Unmarshal(value, &b)
	switch {
	case b.Version > formatVersion:
		return b, fault.Hint(fmt.Errorf("its batch has version %d, and this release reads %d", b.Version, formatVersion), "use the release that wrote it")
	case err != nil || b.Version < 1 || b.Number < 1 || b.Sent < b.count() ||
		slices.ContainsFunc(b.Ranges, func(r [2]int64) bool { return r[0] > r[1] || r[1]-r[0] < 0 || r[1]-r[0] >= maxRows }):
		return b, fault.Hint(errors.New("it holds a record that is no batch"), "let nothing else write to that topic")
	}
	return b, nil
}
