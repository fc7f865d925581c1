package safefile

import (
	"errors"
	"io/fs"
	"syscall"

	"kafka-adapter/internal/fault"
)

// Failure says that an output file cannot be written. Nil stays nil.
func Failure(name string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err // a draft's name would only puzzle
	}
	fix := "check that it can be written, and the free space"
	if errors.Is(err, syscall.EPIPE) { // its reader will not come back
		err = fault.Mark(fault.NeedsPerson, err)
		fix = "the program that reads it has exited; have it read to the end, and start again"
	}
	return fault.Hint(fault.New(fault.TargetDown, "cannot write %s: %w", name, err), "%s", fix)
}
