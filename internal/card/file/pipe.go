package file

import (
	"context"
	"fmt"
	"os"

	"kafka-adapter/internal/safefile"
)

// isPipe reports whether a path leads to a named pipe or a device.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// takeTurn waits for other commits, and for any call that one of them has given up on.
func (f *File) takeTurn(ctx context.Context) error {
	select {
	case f.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.blocked == nil {
		return nil
	}
	select {
	case <-f.blocked:
		return nil
	case <-ctx.Done():
		<-f.turn
		return ctx.Err()
	}
}

// await makes a call that blocks for as long as nobody reads, and gives up on it when ctx ends.
func (f *File) await(ctx context.Context, call func() error) error {
	var err error
	returned := make(chan struct{})
	f.blocked = returned
	go func() {
		err = call()
		close(returned)
	}()
	select {
	case <-returned:
		return err
	case <-ctx.Done():
		return fmt.Errorf("nobody reads it: %w", ctx.Err())
	}
}

// openPipe waits for a named pipe to have a reader.
func (f *File) openPipe(ctx context.Context) (*safefile.File, error) {
	opened := make(chan *safefile.File, 1)
	err := f.await(ctx, func() error {
		defer close(opened)
		pipe, err := safefile.Append(f.name)
		if err == nil {
			opened <- pipe
		}
		return err
	})
	if err == nil {
		return <-opened, nil
	}
	go func() {
		for late := range opened {
			late.Abort()
		}
	}()
	return nil, err
}
