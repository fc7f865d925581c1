// Package transfer is the local end of get and put: the files, pipes and
// terminals that messages pass through on their way from and to Kafka.
package transfer

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// OutputFlags say where get writes its messages.
type OutputFlags struct {
	Path      string // "" or "-" for standard output
	Append    bool
	Overwrite bool
}

func isStandard(path string) bool { return path == "" || path == "-" }

// open prepares the output without changing it. With commits, the messages will
// not be read again, so an earlier run's must not be written over by accident.
func (o OutputFlags) open(ctx context.Context, con *console.Console, shape header.Options, commits bool) (*output, error) {
	switch {
	case o.Append && o.Overwrite:
		return nil, fault.New(fault.Usage, "--append and --overwrite contradict each other")
	case isStandard(o.Path) && (o.Append || o.Overwrite):
		return nil, fault.New(fault.Usage, "--append and --overwrite need a --file")
	case isStandard(o.Path):
		return newOutput(con.Stdout, nil, commits), nil
	}
	if gz.Named(o.Path) && (isText(shape) || isFramed(shape)) {
		return nil, fault.Hint(fault.New(fault.Usage, "%s has a name that ends in .gz, and get does not compress", o.Path), compressHint)
	}
	_, statErr := os.Lstat(o.Path)
	open := safefile.Overwrite
	if o.Append {
		open = safefile.Append
	}
	file, err := open(o.Path)
	var noted *ledger.Writer
	switch {
	case err != nil:
		return nil, writeError(err)
	case o.Append && file.Regular():
		noted, err = openAppended(ctx, con, o.Path, file.Size(), shape, commits)
	case file.Size() > 0 && commits && !o.Overwrite:
		err = fault.Hint(
			fault.New(fault.Usage, "%s is not empty, and the group will not be given its messages again", o.Path),
			"add --append to keep them, or --overwrite if they have been dealt with")
	}
	if err != nil {
		file.Abort()
		return nil, err
	}
	opened := newOutput(file.Handle(), file, commits)
	opened.created, opened.noted = errors.Is(statErr, fs.ErrNotExist), noted
	return opened, nil
}
