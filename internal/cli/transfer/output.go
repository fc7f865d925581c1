package transfer

import (
	"io"
	"io/fs"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// output is standard output, or what --file names. In a regular file of
// --file, a failed write leaves no part of a message at the end.
type output struct {
	to       io.Writer
	file     *safefile.File // nil for standard output
	handle   *os.File       // nil if to is not a file of any kind
	noted    *ledger.Writer // writes file, if that is appended to and can have a note
	pipe     *committedPipe // nil unless to is one
	mode     fs.FileMode
	created  bool // by us
	broken   bool // a write or a sync failed
	progress *console.Progress
	// keepAtSync is set when a failure should leave only the committed
	// messages in a file, since the others will be delivered again.
	keepAtSync bool
}

func newOutput(to io.Writer, file *safefile.File, commits bool) *output {
	o := &output{to: to, file: file, mode: fs.ModeIrregular}
	if handle, ok := to.(*os.File); ok {
		if info, err := handle.Stat(); err == nil {
			o.handle, o.mode = handle, info.Mode().Type()
		}
	}
	if file != nil {
		o.to = file
	}
	switch pipe := safefile.PipeOf(to); {
	case pipe == nil:
	case commits: // it stays small, since a rebalance waits for its reader to empty it
		o.pipe = &committedPipe{to: o.to, pipe: pipe}
		o.to = o.pipe
	default:
		enlargePipe(o.handle)
	}
	return o
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.to.Write(data)
	o.progress.Add(n)
	o.broken = o.broken || err != nil
	return n, writeError(err)
}

// sync makes what was written to a file safe.
func (o *output) sync() (err error) {
	switch {
	case o.file != nil:
		err = o.file.Sync()
	case o.mode.IsRegular():
		err = o.handle.Sync()
	}
	o.broken = o.broken || err != nil
	o.keep()
	return writeError(err)
}

// keep says that what was written so far is whole, and must stay.
func (o *output) keep() {
	if o.file != nil && !o.broken {
		o.file.Keep()
	}
}

// finish closes the output; failed says whether the work did.
func (o *output) finish(failed bool) error {
	if o.file == nil {
		return nil
	}
	if o.noted != nil {
		_ = o.noted.Close() // it only tidies the note
	}
	if !failed {
		return writeError(o.file.Publish())
	}
	o.keep() // when the failure is not the file's, its messages stay
	o.file.Abort()
	name := o.file.Handle().Name()
	if info, err := os.Stat(name); err == nil && o.created && info.Size() == 0 {
		_ = os.Remove(name) // an empty file that stays does no harm
	}
	return nil
}

// messageWriter writes messages to an output.
type messageWriter struct {
	*header.Writer
	out *output
}

// Flush ends on a whole message, which the Writer's own writes need not.
func (w messageWriter) Flush() error {
	err := w.Writer.Flush()
	if err == nil && w.out.pipe != nil {
		err = writeError(w.out.pipe.deliver())
	}
	if err == nil && !w.out.keepAtSync {
		w.out.keep()
	}
	return err
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.TargetDown, "cannot write the output: %w", err)
}
