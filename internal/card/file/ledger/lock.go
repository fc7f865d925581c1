package ledger

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

const (
	lockPoll = 2 * time.Millisecond
	// lockPatience is how long a wait for the lock goes without a warning.
	lockPatience = 10 * time.Second
)

// acquire takes the lock, reads the note, and finishes or undoes what a crash has interrupted.
func (o *Writer) acquire(ctx context.Context) (err error) {
	select {
	case o.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if o.rolls() {
		err = os.MkdirAll(filepath.Dir(o.path), 0o777)
	}
	if err == nil {
		err = o.lockFile(ctx)
	}
	if err == nil {
		err = o.showLife()
	}
	if err == nil {
		err = o.load()
	}
	if err != nil {
		o.note = nil
		o.release()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return o.failure(err)
}

func (o *Writer) lockFile(ctx context.Context) error {
	slow := time.AfterFunc(lockPatience, func() { o.warn("waiting for another process, which holds %s", o.lock.Path()) })
	defer slow.Stop()
	for {
		if _, err := o.lock.TryLockContext(ctx, lockPoll); err != nil {
			return err
		}
		// The writer before may have removed the lock file, and a lock on that keeps nobody out.
		held, err := o.lock.Stat()
		if err != nil {
			return err
		}
		if named, err := os.Stat(o.lock.Path()); err == nil && os.SameFile(held, named) {
			return nil
		}
		if err := o.lock.Unlock(); err != nil {
			return err
		}
	}
}

func (o *Writer) release() {
	if o.note != nil && o.rolls() && o.used {
		o.setClock()
	}
	o.note = nil
	_ = o.lock.Unlock() // it closes the file, which lets go in any case
	<-o.turn
}

func (o *Writer) load() (err error) {
	o.note, err = readNote(o.beside("note"))
	if err != nil {
		return err
	}
	if o.note == nil {
		o.note = &note{Version: noteVersion}
		if o.rolls() {
			err = o.startSeries()
		}
	}
	if err != nil {
		return err
	}
	repair := o.repairAppended
	if o.rolls() {
		repair = o.repairRolled
	}
	return inTurn(o.resumeRewrite, repair, o.cutVoid, o.dropSettledDoubts)
}

// inTurn takes some steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Writer) save() error {
	draft, err := o.note.draft(o.beside("note"))
	if err != nil {
		return err
	}
	return draft.Publish()
}
