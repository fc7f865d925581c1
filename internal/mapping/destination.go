package mapping

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// destination is an open output card. One that is only evaluated has neither target nor file.
type destination struct {
	target  *work.Target
	file    *work.File
	records format.Writer // encodes a rule's results for file
	filled  atomic.Bool   // file has an XML document already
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
	}
	switch out.medium {
	case onKafka:
		if d.target, err = r.targetOf(out); err != nil || r.dryRun {
			return err
		}
		return d.target.Connect(ctx)
	case onStream:
		d.file = work.NewStream(out.location(), r.options.Stdout, d.preamble)
	case inFile:
		appends := out.appends || r.options.Watch
		d.file = work.NewFile(out.path, work.FileOptions{Append: appends, Preamble: d.preamble})
		if err := checkWritable(out.path); err != nil || !appends || d.records == nil {
			return err
		}
		if err := r.continueFile(out, d); err != nil {
			return fault.New(fault.TargetDown, "cannot append to %s: %w", out.path, err)
		}
	}
	return nil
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
func (r *Runner) continueFile(out *output, d *destination) error {
	info, err := os.Stat(out.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || out.format.Opaque {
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
	return endLastLine(existing, info.Size(), out.fields.Get("encoding").Text())
}

// endLastLine keeps the first new record from running into the last old one.
func endLastLine(file *os.File, size int64, encoding string) error {
	lines, err := plain.Text.New(format.Options{Encoding: encoding})
	if err != nil {
		return err
	}
	writer := lines.NewWriter()
	lineEnd, err := writer.Append(nil, record.NewText(""))
	if err != nil || size <= int64(len(writer.Preamble())) {
		return err
	}
	last := make([]byte, min(size, int64(len(lineEnd))))
	if _, err := file.ReadAt(last, size-int64(len(last))); err != nil || bytes.Equal(last, lineEnd) {
		return err
	}
	_, err = file.Write(lineEnd)
	return err
}

// declareOutputs lets each card's -TID carry the unit's offsets, even if the card gets no message.
func (r *Runner) declareOutputs(u *work.Unit) {
	for i := range r.destinations {
		if target := r.destinations[i].target; target != nil {
			u.Use(target)
		}
	}
}
