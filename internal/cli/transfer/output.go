// Package transfer is the local end of get and put: the files, pipes and
// terminals that messages pass through on their way from and to Kafka.
package transfer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// Destination is where messages are written.
type Destination struct {
	Path      string // "" or "-" for standard output
	Append    bool
	Overwrite bool
}

func isStandard(path string) bool { return path == "" || path == "-" }

// output is an open Destination.
type output interface {
	io.Writer
	// sync makes what was written safe, or fails if it is known to be lost.
	sync() error
	// keep says that what was written so far is whole, and must stay.
	keep()
	// finish closes the output; failed says whether the work did.
	finish(failed bool) error
}

// open prepares d without changing it. With commits, the messages will not be
// read again, so an earlier run's must not be written over by accident.
func (d Destination) open(ctx context.Context, stdout io.Writer, shape header.Options, commits bool) (output, error) {
	switch {
	case d.Append && d.Overwrite:
		return nil, fault.New(fault.Usage, "--append and --overwrite contradict each other")
	case isStandard(d.Path) && (d.Append || d.Overwrite):
		return nil, fault.New(fault.Usage, "--append and --overwrite need a --file")
	case isStandard(d.Path):
		return newStream(stdout, nil, commits), nil
	}
	_, statErr := os.Lstat(d.Path)
	flags := os.O_WRONLY | os.O_CREATE
	if d.Append {
		flags |= os.O_APPEND
	}
	handle, err := os.OpenFile(d.Path, flags, 0o666) // the umask decides, as with the shell's >
	if err != nil {
		return nil, fault.New(fault.TargetDown, "cannot write the output: %w", err)
	}
	info, err := handle.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return newStream(handle, handle, commits), nil
	}
	switch {
	case info.Size() == 0:
	case d.Append:
		err = checkEnd(ctx, d.Path, info.Size(), shape)
	case commits && !d.Overwrite:
		err = fault.Hint(
			fault.New(fault.Usage, "%s is not empty, and the group will not be given its messages again", d.Path),
			"add --append to keep them, or --overwrite if they have been dealt with")
	}
	if err != nil {
		handle.Close()
		return nil, err
	}
	f := &file{handle: handle, created: errors.Is(statErr, fs.ErrNotExist), stale: !d.Append}
	if d.Append {
		f.size, f.kept = info.Size(), info.Size()
	}
	return f, nil
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.TargetDown, "cannot write the output: %w", err)
}
