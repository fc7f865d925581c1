package burst

import (
	"maps"
	"slices"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
)

const (
	// These keep the refusals that are stored with a time within one Kafka message.
	maxStoredRefusals = 1000
	maxRefusalReason  = 300
)

// refusals holds the events of one time whose records an output has refused at the commit.
// The time is then built again, and they fail as if their rules had.
//
// A time is built or committed, and never both at once, so there is no lock.
type refusals struct {
	time   time.Time
	events map[card.EventPlace]card.Refusal
}

// refusalsOf returns those of the time that is being built. On a replay the table refuses nothing, so the stored ones count.
func refusalsOf(env *card.Env) *refusals {
	r, occasion := card.Shared(env, func() *refusals { return new(refusals) }), env.Occasion()
	if !r.time.Equal(occasion.Time) {
		*r = refusals{time: occasion.Time, events: map[card.EventPlace]card.Refusal{}}
	}
	if occasion.Replay {
		for _, refusal := range occasion.Refused {
			r.events[refusal.EventPlace] = refusal
		}
	}
	return r
}

func (r *refusals) list() []card.Refusal {
	return slices.SortedFunc(maps.Values(r.events), func(a, b card.Refusal) int { return a.Compare(b.EventPlace) })
}

// placeOfEvent gives all of an integral input one place, since its partitions may be read in another order the next time.
func (t *timedRun) placeOfEvent(e Event) card.EventPlace {
	if t.Map.First().Integral {
		return card.EventPlace{}
	}
	m := &e.Messages[0]
	return card.EventPlace{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset, Messages: len(e.Messages)}
}

// refusalOf returns why an event, or one message in it, was refused, or nil.
func (t *timedRun) refusalOf(e Event) error {
	if len(t.refusals.events) == 0 || len(e.Messages) == 0 {
		return nil
	}
	refusal, found := t.refusals.events[t.placeOfEvent(e)]
	for i := 0; i < len(e.Messages) && !found; i++ {
		refusal, found = t.refusals.events[t.placeOfEvent(Event{Messages: e.Messages[i : i+1]})]
	}
	if !found {
		return nil
	}
	return e.Locate(fault.Mark(fault.BadData, fault.New(refusal.Code, "%s", refusal.Reason)))
}

// refused notes that a part of the unit is refused, and reports whether the next build will set it aside.
func (t *timedRun) refused(part int, reason error) bool {
	if t.replayer != nil && len(t.refusals.events) >= maxStoredRefusals {
		return false
	}
	place := t.places[part]
	if _, known := t.refusals.events[place]; !known {
		text := []rune(engine.Reason(reason))
		code := fault.KindOf(fault.Default(fault.BadOutput, reason))
		t.refusals.events[place] = card.Refusal{EventPlace: place, Code: code, Reason: string(text[:min(len(text), maxRefusalReason)])}
	}
	return true
}
