package mapping

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// destination is an open output card. One that is only evaluated has neither target nor file.
type destination struct {
	target  *write.Target
	file    work.Route
	noted   *ledger.Output // file, if it holds each message once
	records format.Writer  // encodes a rule's results for file
	alterer format.Alterer // the card's codec, if it is one
	filled  atomic.Bool    // file has an XML document already
	whole   bool           // each file is one document, however many records there are
}

func (d *destination) preamble() []byte {
	if d.records == nil {
		return nil
	}
	return d.records.Preamble()
}

func (r *Runner) openOutputs(ctx context.Context) error {
	r.destinations = make([]destination, len(r.outputs))
	for i, out := range r.outputs {
		err := r.retrying(ctx, out.ownRetry, func() error { return r.openOutput(ctx, out, &r.destinations[i]) })
		if err != nil {
			return about(out, err)
		}
	}
	return nil
}

func (r *Runner) openOutput(ctx context.Context, out *output, d *destination) (err error) {
	if r.logic == byRules {
		d.records = out.codec.NewWriter()
		d.alterer, _ = out.codec.(format.Alterer)
	}
	switch out.medium {
	case nowhere:
		// Not a check at load, so that a map whose places come from overrides can be validated and tested.
		if r.logic == byRules && !r.dryRun && r.consumes() && !r.needs(out) {
			return fault.Refuse("it has neither kafka nor file, so the input would be used up and this result lost",
				"give the card a place to write to, or remove it; run --dry-run shows results and uses nothing up")
		}
	case onKafka:
		if d.target, err = r.targetOf(out); err != nil || r.dryRun {
			return err
		}
		return d.target.Connect(ctx)
	case onStream:
		d.file = file.NewStream(out.location(), r.options.Stdout, d.preamble)
	case inFile:
		if out.rolls() {
			return r.openRolled(out, d)
		}
		return r.openPlain(ctx, out, d)
	}
	return nil
}

// openPlain readies a file that is replaced or appended to.
func (r *Runner) openPlain(ctx context.Context, out *output, d *destination) error {
	appends := out.appends || r.options.Watch
	d.file = file.New(out.path, file.Options{
		Append:   appends,
		Preamble: d.preamble,
		// A run that overlaps this one may have written the file since the start.
		CheckReplace: func() error { return about(out, r.guard.checkCard(out)) },
	})
	if err := checkWritable(out.path); err != nil {
		return err
	}
	if !appends {
		return nil
	}
	var size int64
	if info, err := os.Stat(out.path); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	fit := func(size int64) error {
		if err := r.continueFile(out, d, size); err != nil {
			return fault.New(fault.TargetDown, "cannot append to %s: %w", out.path, err)
		}
		return nil
	}
	if d.noted = r.noteAppended(out.path, d.preamble); d.noted == nil {
		return fit(size)
	}
	d.file = d.noted
	return d.noted.Inspect(ctx, fit)
}

// checkWritable finds the usual mistakes in a path now. At commit the Kafka
// outputs go first, and could not be taken back.
func checkWritable(path string) error {
	if isFolder(path) {
		return fault.Hint(fault.New(fault.TargetDown, "%s is a folder", path), "name a file in it")
	}
	if !isFolder(filepath.Dir(path)) {
		return fault.Hint(fault.New(fault.TargetDown, "cannot write %s: its folder is missing", path), "create the folder first")
	}
	return nil
}

// continueFile makes appended records fit what the file holds already.
func (r *Runner) continueFile(out *output, d *destination, size int64) error {
	if size == 0 || d.records == nil || out.format.Opaque {
		return nil // there is nothing to fit, and any real trouble shows at commit
	}
	existing, err := os.OpenFile(out.path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer existing.Close()
	d.filled.Store(true)
	if err := d.records.Continue(existing); err != nil || r.dryRun {
		return err
	}
	ended, err := endLastLine(existing, size, out)
	if ended {
		r.warnOnce(out.String() + ": the last line of " + out.path + " had no end, and was given one; check that it is a whole record")
	}
	return err
}

// endLastLine keeps the first new record from running into the last old one.
func endLastLine(file *os.File, size int64, out *output) (ended bool, _ error) {
	lines, err := plain.Text.New(format.Options{Encoding: out.fields.Get("encoding").Text()})
	if err != nil {
		return false, err
	}
	writer := lines.NewWriter()
	lineEnd, err := writer.Append(nil, record.NewText(""))
	if err != nil || size <= int64(len(writer.Preamble())) {
		return false, err
	}
	last := make([]byte, min(size, int64(len(lineEnd))))
	if _, err := file.ReadAt(last, size-int64(len(last))); err != nil || bytes.Equal(last, lineEnd) {
		return false, err
	}
	if out.fields.Get("line_end").Choice("lf", "crlf") == "crlf" {
		if lineEnd, err = writer.Append(nil, record.NewText("\r")); err != nil {
			return false, err
		}
	}
	_, err = file.Write(lineEnd)
	return err == nil, err
}

// declareOutputs lets each card's -TID carry the unit's offsets, even if the card gets no message.
func (r *Runner) declareOutputs(u *work.Unit) {
	for i := range r.destinations {
		if target := r.destinations[i].target; target != nil {
			target.Declare(u)
		}
	}
}
