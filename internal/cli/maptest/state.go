package maptest

import (
	"errors"
	"math"
	"time"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/state"
	"kafka-adapter/internal/work"
)

// StateKeys are the keys under a test's state.
var StateKeys = []string{"counters", "remembered", "seen"}

// startingState is what a map remembers when a test begins.
type startingState struct {
	// counters holds the last number that each has given.
	counters   map[string]int64
	remembered []record.Field
	seen       []string
}

// readState returns nil for a test that has none.
func readState(value yamlfile.Value, m *mapping.Map) *startingState {
	if !value.Present() {
		return nil
	}
	if m.State == "" {
		value.Fail("the map has no state")
	}
	fields := value.Fields(StateKeys...)
	s := &startingState{counters: map[string]int64{}}
	for _, entry := range fields.Get("counters").Entries() {
		s.counters[entry.Key] = int64(entry.Value.Required().Int(0, 0, math.MaxInt))
	}
	for _, entry := range fields.Get("remembered").Entries() {
		s.remembered = append(s.remembered, record.Field{Name: entry.Key, Value: valueOf(entry.Value)})
	}
	for _, item := range fields.Get("seen").List() {
		if m.First().Unique == nil {
			item.Fail("the map has no unique, which is what sees ids")
		}
		id, err := rules.StateKey(valueOf(item))
		item.Check(err)
		s.seen = append(s.seen, id)
	}
	return s
}

// store returns a Store that holds it all, without expiry.
func (s *startingState) store(now func() time.Time) (_ *state.Store, err error) {
	store := state.New(now)
	changes := store.For(new(work.Unit))
	for name, last := range s.counters {
		changes.SetLast(name, last)
	}
	for _, field := range s.remembered {
		err = errors.Join(err, changes.Remember(field.Name, field.Value, 0))
	}
	for _, id := range s.seen {
		_, seenErr := changes.Duplicate(id, 0)
		err = errors.Join(err, seenErr)
	}
	changes.Settle(true)
	return store, err
}
