// Package wrap puts the bodies that bursts have made through their file's envelope.
// Commits, dry runs and tests all use it, and so give the same bytes.
package wrap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/work"
)

// Maker makes the envelopes of one card. The nil Maker leaves bytes as they are.
type Maker func() format.Envelope

// For returns the Maker for a codec's files.
func For(codec format.Codec, file format.File) Maker {
	return func() format.Envelope { return codec.NewEnvelope(file) }
}

// File is an envelope, and how far its file has come. It writes nothing itself.
type File struct {
	// Place is what its header and its trailer see. Set it before the first record.
	Place Place

	maker    Maker
	extras   *Extras
	envelope format.Envelope
	begun    bool
	missing  []byte // what the file lacks before its next record
	mended   bool
}

// New returns a file that is empty.
func (m Maker) New() *File {
	if m == nil {
		return &File{envelope: format.Frame{}, extras: new(Extras)}
	}
	f := &File{maker: m, envelope: m(), extras: new(Extras)}
	if e, ok := f.envelope.(extended); ok {
		f.envelope, f.extras, f.Place = e.Envelope, e.extras, e.extras.Place
	}
	return f
}

// blank returns an empty file in f's place.
func (f *File) blank() *File {
	blank := f.maker.New()
	blank.Place = f.Place
	return blank
}

// After returns the empty file that follows another in a series. That one may be nil.
func (m Maker) After(previous *File) *File {
	f := m.New()
	if successor, ok := f.envelope.(format.Successor); ok && previous != nil {
		successor.Follow(bytes.TrimPrefix(previous.State(), previous.extras.kind()))
	}
	return f
}

// Restore returns the file that had this State, or nil if that was another kind of file.
func (m Maker) Restore(state []byte) *File {
	f := m.New()
	state, same := bytes.CutPrefix(state, f.extras.kind())
	if !same || !f.envelope.Restore(state) {
		return nil
	}
	f.begun = true
	return f
}

// Continue returns the file at a path, which has size bytes. It reads that only if state, which may be nil, will not do.
func (m Maker) Continue(path string, size int64, state []byte) (*File, error) {
	if size == 0 {
		return m.New(), nil
	}
	if f := m.Restore(state); f != nil {
		return f, nil
	}
	f := m.New()
	f.begun = true
	if m == nil {
		return f, nil
	}
	handle, err := os.Open(path)
	if err == nil {
		defer handle.Close()
		err = f.continueFrom(io.NewSectionReader(handle, 0, size))
	}
	if err != nil {
		return nil, fault.New(fault.TargetDown, "cannot append to %s: %w", path, err)
	}
	return f, nil
}

func (f *File) continueFrom(existing *io.SectionReader) (err error) {
	if f.extras.Gzip {
		existing, err = gz.Ends(existing)
	}
	switch {
	case err != nil:
		return fault.Refuse(err.Error(), "move the file away, or compress it with gzip if it is plain text")
	case existing.Size() == 0:
		f.begun = false
		return nil
	}
	f.missing, err = f.envelope.Continue(existing)
	return err
}

// Clone returns a copy that can be dropped without a trace.
func (f *File) Clone() *File {
	if !f.begun {
		return f.blank()
	}
	clone := f.blank()
	clone.envelope.Restore(f.envelope.State())
	clone.begun, clone.missing = true, f.missing
	return clone
}

// Wrap appends what the file gets for a body. Of that, the first lead bytes belong to the file
// and not to the record. An empty body only begins the file. Unless Add follows, use f for no other body.
func (f *File) Wrap(dst, body []byte) (out []byte, lead int, err error) {
	body = f.Body(body)
	out = append(dst, f.missing...) //nolint:gocritic // dst marks the start
	if !f.begun {
		out, err = f.begin(out, body)
	}
	lead = len(out) - len(dst)
	if err == nil && len(body) > 0 {
		out, err = f.envelope.Wrap(out, body)
	}
	if err == nil {
		return out, lead, nil
	}
	if !f.begun {
		*f = *f.blank() // a record that is refused gives the file no shape
	}
	return dst, 0, err
}

func (f *File) begin(dst, body []byte) ([]byte, error) {
	out, err := f.envelope.Begin(dst, body)
	if err != nil || f.extras.Header == nil || f.extras.Apart {
		return out, err
	}
	start, err := f.extras.Header(out[len(dst):], f.Place)
	return append(dst, start...), err
}

// Add notes that what Wrap has given is in the file.
func (f *File) Add(body []byte) {
	f.mended = f.mended || len(f.missing) > 0
	f.begun, f.missing = true, nil
	if len(body) > 0 {
		f.envelope.Add(f.Body(body))
	}
}

// Append is Wrap and Add. After an error it returns dst.
func (f *File) Append(dst, body []byte) ([]byte, error) {
	out, _, err := f.Wrap(dst, body)
	if err == nil {
		f.Add(body)
	}
	return out, err
}

// State returns what Restore needs, or nil if only the file itself can tell.
func (f *File) State() []byte {
	if !f.begun || len(f.missing) > 0 {
		return nil
	}
	return append(f.extras.kind(), f.envelope.State()...)
}

// End returns what closes the file.
func (f *File) End(held format.Tally) (trailer []byte, err error) {
	if f.HasTrailer() {
		trailer, err = f.extras.Trailer(f.Place, held)
	}
	return f.envelope.End(trailer, held), err
}

// Mending returns the warning for a file that was given a line end, or "".
func (f *File) Mending(name string) string {
	if !f.mended {
		return ""
	}
	return "the last line of " + name + " had no end, and was given one; check that it is a whole record"
}

// MayRefuse reports whether some body might not fit.
func (f *File) MayRefuse() bool {
	_, isFrame := f.envelope.(format.Frame)
	return !isFrame
}

// IsMisfit reports whether err is that of a record which a new file may take.
func IsMisfit(err error) bool {
	_, is := errors.AsType[format.Misfit](err)
	return is
}

// Survey refuses the units whose records do not fit the named file. Call it in Begin: by the
// turn of a file that readers can see, the unit's messages have been sent and cannot be taken back.
func (f *File) Survey(b *work.Batch, to work.Output, name string) error {
	if !f.MayRefuse() {
		return nil
	}
	trial, founder, refused := f.Clone(), -1, -1
	var scratch []byte
	var refusal error
	err := b.Each(to, func(r *work.Record) (err error) {
		if r.Unit == refused {
			return nil
		}
		if !trial.begun {
			founder = r.Unit
		}
		scratch, err = trial.Append(scratch[:0], r.Data)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("%s: %w", name, err)
		if !fault.IsData(err) {
			return err
		}
		b.Refuse(r.Unit, err)
		refused, refusal = r.Unit, cmp.Or(refusal, err)
		if r.Unit == founder {
			trial = f.Clone() // later units must not be judged by the shape that it gave the file
		}
		return nil
	})
	if err == nil && refusal != nil {
		b.Surveyed()
	}
	return cmp.Or(err, refusal)
}
