package file

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// writer is an open card for a file or a stream.
type writer struct {
	keeper
	spec   *card.Spec
	env    *card.Env
	path   string
	route  work.Route
	folder folderMonitor

	file     *File // nil for a series of rolled files
	replaces bool
	appends  bool
	rolls    bool
	roll     ledger.Limits
	whole    wholeRules
	shown    *shownSeries // nil unless a dry run has rolled files
}

func newWriter(spec *card.Spec, env *card.Env) *writer { return &writer{spec: spec, env: env} }

func (w *writer) use(f *File) { w.file, w.route = f, f }

// envelopes returns nil for a program's output, which is written as it comes.
func (w *writer) envelopes(stream bool) wrap.Maker {
	if !w.spec.Rules {
		return nil
	}
	return wrap.For(w.spec.Codec, format.File{Stream: stream, Appended: w.appends, Rolled: w.rolls})
}

// verbatim reports whether bytes are written as they come, and so are never compressed.
func (w *writer) verbatim() bool { return !w.spec.Rules || w.spec.Format.Opaque }

func (w *writer) Route() work.Route { return w.route }

// Finish implements card.Finisher. An earlier run's file must not pass for this one's.
func (w *writer) Finish(u *work.Unit) error {
	if !w.replaces {
		return nil
	}
	return u.Write(w.route, work.Partition{}, nil)
}

func (w *writer) For(b *card.Burst, tally *card.Traffic) card.Emitter {
	e := &emitter{writer: w, burst: b, tally: tally}
	oneUnit := !w.env.Watch && !w.env.Deck.BurstScope && !w.env.Deck.First().Unpacks
	e.foresees = oneUnit && w.spec.Rules && w.file != nil && w.file.Found().MayRefuse()
	return e
}

// emitter queues one burst's records.
type emitter struct {
	*writer
	burst    *card.Burst
	tally    *card.Traffic
	data     []byte
	labelled []byte
	admitted map[string]bool // values of by that need no second look

	// foresees says that the whole run is one unit. Then ahead is the file as that unit would leave it.
	foresees bool
	ahead    *wrap.File
	wrapped  []byte
}

func (e *emitter) Value(v record.Value) error {
	if v.IsNil() {
		return nil
	}
	counts := e.rolls || e.whole.trailer != nil
	if !counts || !e.spec.Format.Rows || v.Kind() != record.List {
		return e.writeRecord(v)
	}
	// Each row counts as a record, and a file may end after any.
	for _, row := range v.Items() {
		if err := e.writeRecord(row); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) writeRecord(v record.Value) error {
	body, err := e.spec.AppendBody(e.data[:0], v, e.burst, e.env)
	if err != nil {
		return err
	}
	if e.verbatim() {
		if err := gz.CheckPacked(e.path, body); err != nil {
			return fault.Hint(err, "give the card another format, such as text, which is compressed; or take .gz off the name")
		}
	}
	e.data = body
	queued, route := body, e.route
	var label wrap.Label
	if e.whole.labelled() && len(body) > 0 {
		label, err = e.label(v)
		if err != nil {
			return err
		}
		e.labelled = append(label.Append(e.labelled[:0]), body...)
		queued = e.labelled
	}
	if e.shown != nil {
		route = e.shown.route(label.By)
	}
	if err := e.foresee(queued); err != nil {
		return err
	}
	if sizer, ok := e.spec.Codec.(format.Sizer); ok {
		e.tally.Add(sizer.Size(body))
	} else {
		e.tally.Add(len(body))
	}
	return e.burst.Unit.Write(route, e.burst.Origin, queued)
}

// foresee fails the burst whose record would not fit. The commit could only refuse the whole run, and not say where.
func (e *emitter) foresee(body []byte) (err error) {
	if !e.foresees {
		return nil
	}
	if e.ahead == nil || !e.burst.Unit.Holds(e.route) {
		e.ahead = e.file.Found()
	}
	e.wrapped, err = e.ahead.Append(e.wrapped[:0], body)
	return err
}

func (e *emitter) Stream(r io.Reader) error {
	if gz.Named(e.path) {
		start := make([]byte, gz.MagicSize)
		n, err := io.ReadFull(r, start)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if err := gz.CheckPacked(e.path, start[:n]); err != nil {
			return fault.Hint(err, "have the program compress its output, or take .gz off the name")
		}
		r = io.MultiReader(bytes.NewReader(start[:n]), r)
	}
	written, err := io.Copy(parts{e}, r)
	if written == 0 {
		return err
	}
	e.tally.Add(int(written))
	return cmp.Or(err, e.burst.Unit.Write(e.route, e.burst.Origin, nil))
}

// parts queues a stream as the parts of one record.
type parts struct{ to *emitter }

func (p parts) Write(data []byte) (int, error) {
	if err := p.to.burst.Unit.WritePart(p.to.route, p.to.burst.Origin, data); err != nil {
		return 0, err
	}
	return len(data), nil
}
