package memory

import (
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/work"
)

// Write is a message, or some bytes of a file, that a commit would have written. It is valid during its visit.
type Write struct {
	Route work.Route
	// Message is nil for bytes.
	Message *header.Message
	// Name is that of the file, and Replaces says that these are the first bytes of a new one.
	Name     string
	Replaces bool
	Data     []byte
}

// Recorder takes the place of the commit where nothing may be written. The zero Recorder is ready.
type Recorder struct {
	last    work.Route
	begun   map[work.Route]bool // those whose preamble has been given
	message header.Message
}

// Drain visits what a unit holds, and rolls it back.
func (r *Recorder) Drain(u *work.Unit, visit func(*Write) error) error {
	defer u.Rollback()
	return u.Each(func(pending *work.Record) error {
		w := Write{Route: pending.Route}
		if pending.Topic != "" {
			pending.Message(&r.message)
			w.Message = &r.message
			return visit(&w)
		}
		shown := pending.Route.(card.Shown)
		w.Name, w.Data = shown.Name(), pending.Data
		w.Replaces = !shown.Appends() && pending.Route != r.last
		r.last = pending.Route
		if preamble := shown.Preamble(); len(preamble) > 0 && !r.begun[pending.Route] {
			if r.begun == nil {
				r.begun = map[work.Route]bool{}
			}
			r.begun[pending.Route] = true
			w.Data = slices.Concat(preamble, w.Data)
		}
		return visit(&w)
	})
}
