// Package outbox moves the rows of a table to Kafka, each exactly once. Start with Relay.
//
// The application only inserts. One owner repeats these steps:
//
//  1. Poll the rows in the order of their ids, always from the lowest.
//  2. Commit one Kafka transaction. It holds their outputs, and in the register the batch's number n and its ids.
//  3. Commit one database transaction. It deletes or marks exactly those ids, and moves a counter from n-1 to n.
//
// During a backlog, step 1 for the next rows may start early: see readAhead.
//
// Batch n+1 commits only after step 3 of batch n. So a new owner need only repeat step 3 for the
// register's last batch. If that was done already, the counter keeps it off new rows that reuse the ids.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// lockPatience is how long a former owner may keep the counter locked.
const lockPatience = 5 * time.Second

// Relay is one spell of owning an outbox. Fill in the fields, and call TakeOver.
type Relay struct {
	Table    *Table
	Window   *Window
	Owner    *owner.Owner
	Register register.Register
	Resumers []work.Resumer
	Log      *slog.Logger

	poller    poller
	trail     string // to the files of the Resumers
	committed wait.Signal

	// settling is held while the database is asked about the last batch, and guards what follows.
	settling sync.Mutex
	last     batch
	settled  bool
	// sent is last.Sent, for those who must not wait.
	sent atomic.Int64
}

func (r *Relay) counter() counter {
	return counter{table: r.Table, outbox: r.Table.key, register: r.Register.Topic}
}

func (r *Relay) partition() work.Partition { return work.Partition{Topic: r.Table.Table} }

func (r *Relay) at(offset int64) work.Offsets { return work.Offsets{r.partition(): {Offset: offset}} }

// key is that of its batches in the register.
func (r *Relay) key() string { return keyPrefix + r.Table.key }

// reader names the outbox in the notes of output files.
func (r *Relay) reader() string { return r.key() + " in " + r.Register.Topic }

// failure blames no row, since whatever the database refuses here is no row's fault. Nil stays nil.
func (r *Relay) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case fault.IsData(err):
		err = fault.Mark(fault.NeedsPerson, errors.New(err.Error()))
	case errors.Is(err, fault.ErrInDoubt):
		err = fault.Mark(fault.Wait, errors.New(err.Error())) // the counter will tell
	}
	return fault.Default(fault.SourceDown, fmt.Errorf("outbox %s: %w", r.Table.Table, err))
}

// TakeOver shuts out the former owner, and settles its last batch. The target has the owner's -TID.
func (r *Relay) TakeOver(ctx context.Context, target *write.Target) error {
	r.poller = poller{limit: firstLimit}
	r.committed = wait.NewSignal()
	batches, err := r.readRegister(ctx, target)
	if err != nil {
		return err
	}
	if err := r.checkOthers(ctx, batches); err != nil {
		return r.failure(err)
	}
	r.last = batches[r.Table.key]
	r.sent.Store(r.last.Sent)
	found, err := r.counter().claim(ctx, r.last.Number)
	if err != nil {
		return r.failure(err)
	}
	if r.last.Number == 0 || r.counter().check(found, r.last.Number-1) != nil {
		if err := r.judge(ctx, found); err != nil {
			return r.failure(err)
		}
		r.settled = true
	}
	if err := r.Settle(ctx); err != nil {
		return err
	}
	r.Window.Reset(r.Table.Table, r.Table.IDName(), r.last.Sent)
	return r.resumeOutputs(ctx)
}

// readRegister returns each outbox's last batch.
func (r *Relay) readRegister(ctx context.Context, target *write.Target) (map[string]batch, error) {
	latest, err := r.Owner.Latest(ctx, r.Register, target)
	if err != nil {
		return nil, err
	}
	batches := map[string]batch{}
	for key, value := range latest {
		outbox, isBatch := strings.CutPrefix(key, keyPrefix)
		if !isBatch {
			continue
		}
		batches[outbox], err = parseBatch(value)
		if err != nil {
			return nil, r.Register.Unreadable(err)
		}
	}
	return batches, nil
}

// checkOthers finds a batch that was left under another outbox or done. Its rows may be this table's, by another name.
func (r *Relay) checkOthers(ctx context.Context, batches map[string]batch) error {
	for outbox, last := range batches {
		if outbox == r.Table.key {
			continue
		}
		other := counter{table: r.Table, outbox: outbox, register: r.Register.Topic}
		found, err := other.read(ctx)
		if err != nil {
			return err
		}
		if other.check(found, last.Number-1) == nil {
			return stop(fmt.Sprintf("this -TID has sent a batch of %q, whose rows are still waiting there", outbox),
				"start the map once with its former outbox and done, and change them after that")
		}
	}
	return nil
}

// resumeOutputs has files take back the records of a commit that Kafka has aborted.
func (r *Relay) resumeOutputs(ctx context.Context) error {
	starts := r.at(r.last.Sent)
	load := func(context.Context, []work.Partition) (work.Offsets, error) { return starts, nil }
	takeover := work.Takeover{Reader: r.reader(), Starts: starts, Load: load}
	warn := func(text string) { r.Log.Warn(text) }
	if err := ledger.FinishFormer(ctx, takeover, ledger.KeysOf(r.last.Files), r.Resumers, warn); err != nil {
		return err
	}
	for _, resumer := range r.Resumers {
		if err := resumer.Resume(ctx, takeover); err != nil {
			return err
		}
	}
	r.trail = ledger.Trail(r.Resumers, warn)
	return nil
}

// judge fails unless the counter is at the last batch.
func (r *Relay) judge(ctx context.Context, found count) error {
	err := r.counter().check(found, r.last.Number)
	if err == nil || found.register != r.Register.Topic || found.batch < r.last.Number {
		return err
	}
	// A counter that is ahead is a later owner's work, if this process has stalled. Only the register can tell.
	var latest batch
	readErr := r.Register.ReadToEnd(ctx, func(m *header.Message) error {
		if string(m.Key) == r.key() {
			latest, _ = parseBatch(m.Value) // what cannot be read explains nothing
		}
		return nil
	})
	if readErr == nil && latest.Number > r.last.Number {
		return fault.ErrDeposed
	}
	return cmp.Or(readErr, err)
}

// Settle finishes the rows of the last batch, unless that has been done.
func (r *Relay) Settle(ctx context.Context) error {
	r.settling.Lock()
	defer r.settling.Unlock()
	if r.settled {
		return nil
	}
	advanced, err := r.finishLast(ctx)
	if err == nil && !advanced {
		err = r.checkCounter(ctx)
	}
	r.settled = err == nil
	return r.failure(err)
}

func (r *Relay) finishLast(ctx context.Context) (advanced bool, err error) {
	tx, err := r.Table.db.Begin(ctx, sqldb.TxOptions{Application: r.Register.Topic})
	if err != nil {
		return false, err
	}
	defer tx.Rollback()
	// A former owner may be frozen with the counter's row locked.
	err = tx.Contend(ctx, lockPatience, func(ctx context.Context) (err error) {
		advanced, err = r.counter().advance(ctx, tx, r.last.Number)
		return err
	})
	if err != nil || !advanced {
		return false, err
	}
	if err := r.Table.finish(ctx, tx, &r.last.idSet); err != nil {
		return false, err
	}
	return true, tx.Commit(ctx)
}

func (r *Relay) checkCounter(ctx context.Context) error {
	found, err := r.counter().read(ctx)
	if err != nil {
		return err
	}
	return r.judge(ctx, found)
}
