package statetopic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

const version = 1

// The keys are position:TOPIC:PARTITION, and note:FILE.
const (
	positionPrefix = "position:"
	notePrefix     = "note:"
)

// position is the stored form of a feed.Bookmark.
type position struct {
	Version int    `json:"version"`
	Offset  int64  `json:"offset"`
	Epoch   int32  `json:"epoch"`
	TopicID string `json:"topic_id,omitempty"`
	Group   string `json:"group"`
}

func positionRecord(p work.Partition, b feed.Bookmark) register.Record {
	stored := position{Version: version, Offset: b.Offset, Epoch: b.Epoch, Group: b.Group}
	if b.Topic.Known() {
		stored.TopicID = b.Topic.String()
	}
	value, _ := json.Marshal(stored) // strings and numbers cannot fail
	return register.Record{Key: fmt.Appendf(nil, "%s%s:%d", positionPrefix, p.Topic, p.Index), Value: value}
}

func noteRecord(path string) register.Record {
	return register.Record{Key: []byte(notePrefix + filepath.Base(path)), Value: fmt.Appendf(nil, `{"version":%d}`, version)}
}

// loadOwn takes in a record, unless it is one of package state.
func (r *reading) loadOwn(key, value []byte) (own bool, err error) {
	if name, ok := bytes.CutPrefix(key, []byte(notePrefix)); ok {
		r.notes[string(name)] = value != nil
		return true, nil
	}
	place, ok := bytes.CutPrefix(key, []byte(positionPrefix))
	if !ok {
		return string(key) == owner.MarkKey, nil
	}
	if err := r.loadPosition(string(place), value); err != nil {
		return true, &state.RecordError{Key: string(key), Err: err}
	}
	return true, nil
}

func (r *reading) loadPosition(place string, value []byte) error {
	topic, number, _ := strings.Cut(place, ":")
	index, err := strconv.ParseInt(number, 10, 32)
	p := work.Partition{Topic: topic, Index: int32(index)}
	switch {
	case err != nil && value == nil:
		return nil // that is how a wrong key is mended
	case err != nil:
		return errors.New("its key is not position:TOPIC:PARTITION")
	case value == nil:
		delete(r.positions, p)
		return nil
	}
	var stored position
	if err := json.Unmarshal(value, &stored); err != nil {
		return fmt.Errorf("it is not the JSON of a position: %w", err)
	}
	if stored.Version != version {
		return fmt.Errorf("it has version %d, and this release reads %d", stored.Version, version)
	}
	b := feed.Bookmark{Position: work.Position{Offset: stored.Offset, Epoch: stored.Epoch}, Group: stored.Group}
	if stored.TopicID != "" {
		b.Topic, err = cluster.ParseTopicID(stored.TopicID)
	}
	r.positions[p] = b
	return err
}
