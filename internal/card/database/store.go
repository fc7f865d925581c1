package database

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// patience is how long a claim or a commit waits for its rows of the offsets
// table, before it ends a blocker that reads the same input, or reports another.
const patience = 5 * time.Second

// store is the one database that an open map writes to. All its cards share one transaction in each
// commit, which also stores the position of input 1. It is a work.Output, a work.Resumer and a work.Positioner.
type store struct {
	db      *Database
	handle  *sqldb.DB
	offsets *offsetsTable
	env     *card.Env
	monitor monitor
	// replays says that another output commits after this one, and so may lack messages that this one has.
	replays bool

	mu sync.RWMutex
	// reader is the one whose positions these are. It is "" while input 1 has no position to keep.
	reader string
	// positions is replaced and never changed, so that the workers can read it without the lock.
	positions atomic.Pointer[map[work.Partition]position]
	// files holds the ids of the files whose rows are here, and that may not have left their folder.
	files map[string]bool
}

// open readies the store for the first card that asks.
func (s *store) open(env *card.Env, db *Database) (err error) {
	if s.offsets != nil {
		return nil
	}
	s.handle, err = db.Connect(env)
	if err != nil {
		return err
	}
	s.db, s.env = db, env
	s.replays = env.Deck.Any(func(t card.Traits) bool { return t.Trails || len(t.Writes) > 0 })
	s.files = map[string]bool{}
	s.positions.Store(&map[work.Partition]position{})
	s.monitor.probe = s.probe
	s.offsets, err = newOffsetsTable(s.handle)
	return err
}

// Close implements io.Closer.
func (s *store) Close() error {
	s.monitor.stop()
	return nil
}

// Key implements work.Output and work.Resumer. It sorts after paths, so that no transaction is open while a commit waits for a file.
func (s *store) Key() string { return "~database " + s.handle.Key() }

// begin starts a transaction under a name that all readers of the same input share.
func (s *store) begin(ctx context.Context, input string) (*sqldb.Tx, error) {
	var options sqldb.TxOptions
	if input != "" {
		sum := sha256.Sum256([]byte(input)) // a server would cut a long name short
		options.Application = fmt.Sprintf("kafka-adapter %x", sum[:8])
	}
	return s.handle.Begin(ctx, options)
}

func (s *store) position(p work.Partition) (at position, known bool) {
	at, known = (*s.positions.Load())[p]
	return at, known
}

// setPositions forgets some positions, and then sets others. The lock is held.
func (s *store) setPositions(forget []work.Partition, set map[work.Partition]position) {
	positions := maps.Clone(*s.positions.Load())
	for _, p := range forget {
		delete(positions, p)
	}
	maps.Copy(positions, set)
	s.positions.Store(&positions)
}

// replayed reports whether the rows of a message have committed, or else why it was set aside then.
func (s *store) replayed(m *header.Message) (bool, error) {
	at, known := s.position(work.Partition{Topic: m.Topic, Index: m.Partition})
	if !known || m.Offset >= at.next.Offset {
		return false, nil
	}
	if verdict, found := at.asides[m.Offset]; found {
		return true, verdict.cause()
	}
	return true, nil
}

// probe finds whether the database answers.
func (s *store) probe(ctx context.Context) error {
	tx, err := s.handle.Begin(ctx, sqldb.TxOptions{ReadOnly: true})
	if err != nil {
		return s.db.writeFailure(err)
	}
	tx.Rollback()
	return nil
}

// writeFailure names the database in an error for which no message is to blame. Nil stays nil.
func (db *Database) writeFailure(err error) error {
	if err == nil {
		return nil
	}
	if fault.IsData(err) {
		err = fault.Mark(fault.NeedsPerson, err)
	}
	return fault.Default(fault.TargetDown, card.About(db, err))
}
