package file

import (
	"cmp"
	"io"
	"sync/atomic"

	"kafka-adapter/internal/card"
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

	records  format.Writer // encodes a rule's results
	replaces bool
	rolls    bool
	filled   atomic.Bool // the file has an XML document already
	whole    bool        // each file is one document, however many records there are
}

func newWriter(spec *card.Spec, env *card.Env) *writer {
	w := &writer{spec: spec, env: env}
	if spec.Rules {
		w.records = spec.Codec.NewWriter()
	}
	return w
}

func (w *writer) preamble() []byte {
	if w.records == nil {
		return nil
	}
	return w.records.Preamble()
}

func (w *writer) Route() work.Route { return w.route }

// Finish implements card.Finisher. An earlier run's file must not pass for this one's.
func (w *writer) Finish(u *work.Unit) error {
	if !w.replaces {
		return nil
	}
	return u.Write(w.route, work.Partition{}, nil)
}

func (w *writer) For(b *card.Burst, tally *card.Traffic) card.Emitter {
	return &emitter{writer: w, burst: b, tally: tally}
}

// emitter queues one burst's records.
type emitter struct {
	*writer
	burst *card.Burst
	tally *card.Traffic
	data  []byte
}

func (e *emitter) Value(v record.Value) error {
	if v.IsNil() {
		return nil
	}
	if !e.rolls || !e.spec.Format.Rows || v.Kind() != record.List {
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
	data, err := e.records.Append(e.data[:0], v)
	if err != nil {
		return err
	}
	if f := e.spec.Format; f.Document && !f.Opaque && !e.whole && e.filled.Swap(true) {
		e.env.WarnOnce(e.spec.String() + ": " + e.path + " gets a document on each line, so it is not one XML document; fetch: integral lets a rule build one, and so does roll: with root:")
	}
	e.data = data
	e.tally.Add(len(data))
	return e.burst.Unit.Write(e.route, e.burst.Origin, data)
}

func (e *emitter) Stream(r io.Reader) error {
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
