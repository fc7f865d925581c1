package card

import (
	"cmp"
	"context"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// Occasion is the time that a map runs for.
type Occasion struct {
	Time time.Time
	// Previous is the last time that committed. Before the first it is the start of 1970, so that a range from it holds everything.
	Previous time.Time
	// Replay says that a Replayer holds the records of this time already.
	Replay bool
	// Ends and Refused are, under Replay, what Timer.Reached was told before those records committed.
	Ends    work.Offsets
	Refused []Refusal
}

// EventPlace names an event by its first message and the number of its messages. It is zero for all of an integral input.
type EventPlace struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Messages  int    `json:"messages"`
}

// Compare orders places.
func (p EventPlace) Compare(other EventPlace) int {
	return cmp.Or(cmp.Compare(p.Topic, other.Topic), cmp.Compare(p.Partition, other.Partition),
		cmp.Compare(p.Offset, other.Offset), cmp.Compare(p.Messages, other.Messages))
}

// Refusal says why an output would not take the records of one event of a time. A schedule stores it in this form.
type Refusal struct {
	EventPlace
	Code   fault.Kind `json:"code"`
	Reason string     `json:"reason"`
}

// Value is the occasion as rules and queries see it.
func (o Occasion) Value() record.Value {
	return record.NewObject([]record.Field{
		{Name: "time", Value: record.NewTime(o.Time)},
		{Name: "previous", Value: record.NewTime(o.Previous)},
	})
}

// Occasion returns the time that a schedule is running the map for. Without one, the map runs for the moment of the first call.
func (e *Env) Occasion() Occasion {
	if e.occasion.Load() == nil {
		e.occasion.CompareAndSwap(nil, &Occasion{Time: e.Now().UTC(), Previous: time.UnixMilli(0).UTC()})
	}
	return *e.occasion.Load()
}

// SetOccasion is called before each run on a schedule.
func (e *Env) SetOccasion(o Occasion) { e.occasion.Store(&o) }

// Timer is a Turn's Source whose events are times. At each, the map runs over all of input 1.
type Timer interface {
	// Occasion returns the time that a message stands for.
	Occasion(m *header.Message) Occasion
	// Reached stores the offsets that follow the messages of that time, and which of them were refused, before a Replayer commits their records.
	Reached(ctx context.Context, ends work.Offsets, refused []Refusal) error
	// Built hears that u holds the outputs of that time. A time that commits without this was skipped.
	Built(u *work.Unit)
	// Declare adds to a unit what carries the time.
	Declare(u *work.Unit)
}
