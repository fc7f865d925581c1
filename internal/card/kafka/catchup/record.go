// Package catchup keeps the active topic of a catch-up set (-CU): the topic
// that producers write to and that the watch serves first.
//
// The watch reads all of the set's topics, so a wrong or outdated idea of the
// active one costs freshness and never a message.
package catchup

import (
	"encoding/json"
	"fmt"
	"time"
)

const version = 1

// Record is the value of a message in a set's control topic. The last one counts.
type Record struct {
	Version  int       `json:"version"`
	Active   string    `json:"active"`
	Switches int       `json:"switches"`
	Since    time.Time `json:"since"`
}

// ControlTopic returns the name of the compacted topic that holds a set's records.
func ControlTopic(set string) string { return set + ".catchup" }

func parseRecord(value []byte) (Record, error) {
	var record Record
	if value == nil { // a tombstone puts the set back to its first topic
		return record, nil
	}
	if err := json.Unmarshal(value, &record); err != nil {
		return record, err
	}
	if record.Version != version {
		return record, fmt.Errorf("its version is %d, and this release reads %d", record.Version, version)
	}
	return record, nil
}
