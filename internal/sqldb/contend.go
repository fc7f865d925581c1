package sqldb

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
)

// Contend calls lock, which takes locks in this transaction. Each time that it has waited
// for patience, Contend ends the sessions in its way that bear the transaction's Application:
// no timeout of the server's frees the locks of a frozen process. Any other session in
// the way gives an error of the class Wait that names it.
func (tx *Tx) Contend(ctx context.Context, patience time.Duration, lock func(context.Context) error) error {
	contender, ok := tx.conn.(Contender)
	if !ok || tx.spoilt != nil {
		return lock(ctx)
	}
	session, err := contender.Session(ctx)
	if err != nil {
		return tx.spoil(err)
	}
	locking, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var blocked error
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer giveUp()
		for blocked == nil {
			select {
			case <-locking.Done():
				return
			case <-time.After(patience):
				blocked = tx.db.endBlockers(locking, session, tx.options.Application)
			}
		}
	})
	err = lock(locking)
	gaveUp := locking.Err() != nil && ctx.Err() == nil
	giveUp()
	watcher.Wait()
	if err != nil && gaveUp {
		return fault.Mark(fault.Wait, blocked)
	}
	return err
}

func (db *DB) endBlockers(ctx context.Context, waiter int64, application string) error {
	tx, err := db.inspect(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	contender := tx.conn.(Contender)
	blockers, err := contender.Blockers(ctx, waiter, application)
	if err != nil {
		return fmt.Errorf("a lock in %s is held by a session that cannot be looked up: %w", db, err)
	}
	for _, blocker := range blockers {
		held := fmt.Errorf("a lock in %s is held by session %d (%s)", db, blocker.Session, blocker.Who)
		if !blocker.Ours || application == "" {
			return fault.Hint(held, "end that session's transaction")
		}
		if err := contender.End(ctx, blocker.Session); err != nil {
			return fmt.Errorf("%w, which cannot be ended: %w", held, err)
		}
	}
	return nil
}

// ParseBlockers takes rows of a session, who it is, and 1 if it is ours.
func ParseBlockers(rows [][]string) []Blocker {
	blockers := make([]Blocker, len(rows))
	for i, row := range rows {
		session, _ := strconv.ParseInt(row[0], 10, 64)
		blockers[i] = Blocker{Session: session, Who: row[1], Ours: row[2] == "1"}
	}
	return blockers
}
