package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// placeVersion is that of a place in a register.
const placeVersion = 1

// place is how far a schedule has come. Its times are milliseconds since 1970, or 0.
type place struct {
	// Done is the last time that ran or was skipped, or else when the watch first started.
	Done int64 `json:"done"`
	// Ran is the last time whose outputs committed.
	Ran int64 `json:"ran,omitempty"`
	// Due is a time that was begun, and has not committed.
	Due int64 `json:"due,omitempty"`
	// Schedule is the id of the times that the watch keeps, and Next is the first of them that is neither done nor passed over.
	Schedule int64 `json:"schedule,omitempty"`
	Next     int64 `json:"next,omitempty"`
	// Ends is how far the run for Due has read a topic. It is kept only if a table commits ahead of the place.
	Ends []end `json:"ends,omitempty"`
	// Refused is what that run sets aside because an output has refused it. It is kept as Ends is.
	Refused []card.Refusal `json:"refused,omitempty"`
	// Files is the ledger.Trail of the process that stored it. It is no part of the progress.
	Files string `json:"files,omitempty"`
}

// end is the offset after the last message that was read from a partition.
type end struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

func (p place) equal(other place) bool {
	return p.Done == other.Done && p.Ran == other.Ran && p.Due == other.Due && p.Schedule == other.Schedule && p.Next == other.Next &&
		slices.Equal(p.Ends, other.Ends) && slices.Equal(p.Refused, other.Refused)
}

func (p place) withEnds(ends work.Offsets) place {
	p.Ends = nil
	for _, read := range logpos.Sorted(ends) {
		p.Ends = append(p.Ends, end{Topic: read.Topic, Partition: read.Index, Offset: ends[read].Offset})
	}
	return p
}

func (p place) ends() work.Offsets {
	ends := work.Offsets{}
	for _, e := range p.Ends {
		ends[work.Partition{Topic: e.Topic, Index: e.Partition}] = work.Position{Offset: e.Offset}
	}
	return ends
}

// store keeps a place.
type store interface {
	// load shuts out the former owner. It returns the zero place for a new watch.
	load(ctx context.Context) (place, error)
	// name is the same in all processes that share the store.
	name() string
	// declare adds to a unit what will carry the place.
	declare(u *work.Unit)
	// committer returns what stores the place in a commit.
	committer(m *move) work.Committer
	// tenure may be nil. It ends when another process may have become the owner.
	tenure() context.Context
}

type storedPlace struct {
	Version int `json:"version"`
	place
}

func (p place) encode() []byte {
	value, _ := json.Marshal(storedPlace{placeVersion, p}) // numbers and strings cannot fail
	return value
}

func parsePlace(value []byte) (place, error) {
	if value == nil {
		return place{}, nil
	}
	var stored storedPlace
	err := json.Unmarshal(value, &stored)
	switch {
	case stored.Version > placeVersion:
		return place{}, fault.Hint(fmt.Errorf("its time has version %d, and this release reads %d", stored.Version, placeVersion), "use the release that wrote it")
	case err != nil || stored.Version < 1 || stored.Done < 1:
		return place{}, fault.Hint(errors.New("it holds a record that is no time"), "let nothing else write to that topic")
	}
	return stored.place, nil
}

// move is the work.Input of one commit's change of place. The store's work.Committer adds a Begin and a Commit to it.
type move struct {
	source *source
	to     place
}

func (m *move) Progress() (work.Committer, work.Offsets) {
	committer := m.source.store.committer(m)
	if m.to.equal(m.source.current()) {
		return committer, nil
	}
	return committer, m.source.after(m.to.Done)
}

// stored returns the place as its store gets it.
func (m *move) stored() place {
	to := m.to
	to.Files = m.source.trail
	return to
}

func (*move) Settle(bool) {}

func (m *move) Check(p *work.Progress) error {
	p.Reader, p.From = m.source.store.name(), m.source.after(m.source.current().Done)
	return nil
}
