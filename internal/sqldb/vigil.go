package sqldb

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/fault"
)

const (
	// vigilInterval is how often a vigil looks whether its call is still waiting.
	vigilInterval = 3 * time.Second
	// stallLimit is how long a call may wait for a server that answers others, before that is reported.
	stallLimit = 30 * time.Second
)

// vigil watches over a call, or over the calls of a cursor. A statement may take any time, so no
// timeout can tell a frozen server from a busy one. While a call waits, the vigil asks the
// server to begin a transaction on another connection, and ends the call if that gets no answer.
type vigil struct {
	conn    *watchedConn
	options TxOptions // of its transaction
	cancel  context.CancelFunc
	// steps counts the starts and the ends of calls, so it is odd while one waits.
	steps atomic.Int64

	mu    sync.Mutex
	timer *time.Timer // nil after end
	seen  int64       // steps at the last look
	since time.Time   // when that was first seen
}

// watch returns the context for the calls. The vigil must be ended.
func (c *watchedConn) watch(ctx context.Context) (context.Context, *vigil) {
	ctx, cancel := context.WithCancel(ctx)
	v := &vigil{conn: c, options: c.options, cancel: cancel}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.timer = time.AfterFunc(vigilInterval, func() { v.look(ctx) })
	return ctx, v
}

func (v *vigil) enter() { v.steps.Add(1) }

// leave takes a call's error, and returns the one to report.
func (v *vigil) leave(err error) error {
	v.steps.Add(1)
	if err != nil && v.conn.abandoned.Load() {
		return errSilent
	}
	return err
}

func (v *vigil) end() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.timer != nil {
		v.timer.Stop()
		v.timer = nil
	}
	v.cancel()
	v.conn.db.stalls.Delete(v)
}

func (v *vigil) look(ctx context.Context) {
	step := v.steps.Load()
	if v.waited(step) && v.conn.db.silent(ctx) && v.steps.Load() == step {
		v.conn.abandoned.Store(true)
		v.cancel()
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.timer != nil {
		v.timer.Reset(vigilInterval)
	}
}

// waited reports whether one call has been waiting since the last look, and notes a stall.
func (v *vigil) waited(step int64) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.timer == nil || step%2 == 0 || step != v.seen {
		v.seen = step
		v.since = time.Now()
		v.conn.db.stalls.Delete(v)
		return false
	}
	if time.Since(v.since) >= stallLimit {
		v.conn.db.stalls.Store(v, v.options)
	}
	return true
}

// pulse is the latest answer to the question whether the server is silent. Calls that wait share it.
type pulse struct {
	sync.Mutex
	taken  time.Time
	silent bool
}

// silent reports whether the server gives no answer at all. A refusal, as of one connection too many, is an answer.
func (db *DB) silent(ctx context.Context) bool {
	db.pulse.Lock()
	defer db.pulse.Unlock()
	if time.Since(db.pulse.taken) < vigilInterval {
		return db.pulse.silent
	}
	tx, err := db.inspect(ctx)
	if err == nil {
		tx.Rollback()
	}
	if ctx.Err() != nil {
		return false // the call has ended
	}
	_, answered := errors.AsType[*Error](err)
	db.pulse.silent = errors.Is(err, errSilent) || !answered && fault.Classify(err) == fault.Wait
	db.pulse.taken = time.Now()
	return db.pulse.silent
}

var errStalled = fault.Hint(
	&Error{Message: "the server has not finished a statement in " + stallLimit.String(), Follows: fault.Wait},
	"look for a lock in its way, or for a session that hangs")

// Stalled returns an error while some statement has been waiting for long, though the server answers others.
func (db *DB) Stalled() error { return db.stalled(func(TxOptions) bool { return true }) }

// StalledWrite is Stalled for the transactions that write.
func (db *DB) StalledWrite() error {
	return db.stalled(func(o TxOptions) bool { return !o.ReadOnly })
}

// StalledQuery is Stalled for the calls of Query with one statement.
func (db *DB) StalledQuery(statement *Statement) error {
	return db.stalled(func(o TxOptions) bool { return o.query == statement })
}

func (db *DB) stalled(counts func(TxOptions) bool) error {
	for _, options := range db.stalls.Range {
		if counts(options.(TxOptions)) {
			return errStalled
		}
	}
	return nil
}
