// Package rehearsal takes the place of the commit in tests and dry runs: it shows what a unit would write.
package rehearsal

import (
	"fmt"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/state"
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
	// Whole, unless it is nil, returns what a test's card has written by then, with headers and trailers, which are in no Data.
	Whole func() ([]byte, error)
}

// Recorder takes the place of the commit where nothing may be written. The zero Recorder is ready.
type Recorder struct {
	last    work.Route
	files   map[work.Route]*shownFile
	order   []work.Route // of files
	message header.Message
	data    []byte
}

// shownFile is a file that has an envelope.
type shownFile struct {
	*wrap.File
	next func() *wrap.File // as card.Wrapped.Next
	held format.Tally
	// framed is nil unless a test keeps the header and the trailer apart.
	framed *framedFiles
}

// appendRecord appends what a commit would write for a body. The counter may be nil.
func (f *shownFile) appendRecord(dst, body []byte, counter format.Counter) ([]byte, error) {
	out, err := f.Append(dst, f.Number(body, counter))
	if wrap.IsMisfit(err) {
		if next := f.next(); next != nil {
			end, endErr := f.End(f.held)
			if endErr != nil {
				return dst, endErr
			}
			next.Place.By, next.Place.Number = f.Place.By, f.Place.Number+1
			f.File, f.held = next, format.Tally{}
			out, err = f.Append(slices.Concat(dst, end), body)
		}
	}
	f.held = f.Count(f.held, body)
	return out, err
}

// fileOf returns nil for a route whose records are shown as they are.
func (r *Recorder) fileOf(route work.Route) *shownFile {
	wrapped, ok := route.(card.Wrapped)
	if !ok || r.files[route] != nil {
		return r.files[route]
	}
	found := wrapped.Found()
	if found == nil {
		return nil
	}
	if r.files == nil {
		r.files = map[work.Route]*shownFile{}
	}
	r.files[route] = &shownFile{File: found, next: wrapped.Next, framed: newFramedFiles(found, wrapped)}
	r.order = append(r.order, route)
	return r.files[route]
}

// Admit returns the error that a commit would, if a unit has a record that does not fit its file.
func (r *Recorder) Admit(u *work.Unit) error {
	trials := map[work.Route]*shownFile{}
	err := u.Each(func(pending *work.Record) (err error) {
		file := r.fileOf(pending.Route)
		if file == nil {
			return nil
		}
		if trials[pending.Route] == nil {
			trials[pending.Route] = &shownFile{File: file.Clone(), next: file.next}
		}
		r.data, err = trials[pending.Route].appendRecord(r.data[:0], pending.Data, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", pending.Route.(card.Shown).Name(), err)
		}
		return nil
	})
	if err != nil && fault.IsData(err) {
		return &work.RefusedError{Units: map[*work.Unit]error{u: err}, Err: err}
	}
	return err
}

// Drain visits what a unit holds, and rolls it back.
func (r *Recorder) Drain(u *work.Unit, visit func(*Write) error) error {
	defer u.Rollback()
	var counter format.Counter
	if changes := state.Of(u); changes != nil {
		counter = changes.Store().Control
	}
	return u.Each(func(pending *work.Record) (err error) {
		w := Write{Route: pending.Route}
		if pending.Topic != "" {
			pending.Message(&r.message)
			if route, ok := pending.Route.(card.Completing); ok {
				if err := route.Complete(&r.message); err != nil {
					return err
				}
			}
			w.Message = &r.message
			return visit(&w)
		}
		shown := pending.Route.(card.Shown)
		w.Name, w.Data = shown.Name(), pending.Data
		w.Replaces = !shown.Appends() && pending.Route != r.last
		r.last = pending.Route
		if file := r.fileOf(pending.Route); file != nil {
			r.data, err = file.appendRecord(r.data[:0], pending.Data, counter)
			if err == nil && file.framed != nil {
				w.Whole = file.framed.whole
				err = file.framed.add(pending.Data)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", w.Name, err)
			}
			w.Data = r.data
		}
		return visit(&w)
	})
}

// Finish visits what closes each file.
func (r *Recorder) Finish(visit func(*Write) error) error {
	for _, route := range r.order {
		file := r.files[route]
		if isRolled := file.next() != nil; file.held.Records == 0 && (isRolled || !file.HasTrailer()) {
			continue
		}
		end, err := file.End(file.held)
		if err != nil {
			return err
		}
		if len(end) == 0 {
			continue
		}
		if err := visit(&Write{Route: route, Name: route.(card.Shown).Name(), Data: end}); err != nil {
			return err
		}
	}
	return nil
}
