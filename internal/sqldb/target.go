package sqldb

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// catalogueLife is how long a table's description is trusted while it refuses nothing.
const catalogueLife = 5 * time.Second

// Op is what is done with a row.
type Op byte

// The operations. Execute runs a statement.
const (
	Insert Op = iota
	Upsert
	Update
	Delete
	Execute
)

func (o Op) String() string {
	return [...]string{"insert", "upsert", "update", "delete", "statement"}[o]
}

// TargetSpec says where rows go, and how. It has a Table or a Statement.
type TargetSpec struct {
	Table     string
	Write     Op
	Match     []string // the columns that find a row; the primary key if empty
	Deletes   bool     // some rows will be deletes
	Statement string
}

// Target turns objects into rows for a Batch. It is safe for concurrent use.
type Target struct {
	db        *DB
	spec      TargetSpec
	statement *Statement

	reading sync.Mutex // held while the catalogue is read
	current atomic.Pointer[reading]
}

// reading is a plan, and when the catalogue was asked for it.
type reading struct {
	plan *plan
	at   time.Time
}

// Target returns a target without connecting. Errors are fault.Usage.
func (db *DB) Target(spec TargetSpec) (*Target, error) {
	t := &Target{db: db, spec: spec}
	if (spec.Table == "") == (spec.Statement == "") {
		return nil, fault.Refuse("rows need either a table or a statement", "")
	}
	if spec.Statement == "" {
		return t, nil
	}
	var err error
	t.statement, err = db.Parse(spec.Statement)
	if err != nil {
		return nil, err
	}
	t.statement.users = true
	return t, t.statement.checkWrite()
}

// Check reads the catalogue or prepares the statement, and changes nothing.
func (t *Target) Check(ctx context.Context) error {
	_, err := t.planSince(ctx, time.Now())
	return err
}

// Append checks an object's values and appends them as one row, which is good for a Batch of
// the same DB. With remove, the row is a delete. What the table cannot take is fault.BadOutput.
func (t *Target) Append(ctx context.Context, dst []byte, object record.Value, remove bool) ([]byte, error) {
	if object.Kind() != record.Object {
		return dst, fault.New(fault.BadOutput, "a row must be an object, and this is %s", object.Kind())
	}
	op := t.spec.Write
	if remove {
		op = Delete
	}
	if current := t.current.Load(); current != nil && time.Since(current.at) < catalogueLife {
		if row, err := current.plan.appendRow(dst, op, object); err == nil {
			return row, nil
		}
	}
	// The table may have gained a column, or a wider one, so only a fresh plan may blame the object.
	plan, err := t.planSince(ctx, time.Now())
	if err != nil {
		return dst, err
	}
	row, err := plan.appendRow(dst, op, object)
	if err != nil {
		return dst, err
	}
	return row, nil
}

// planSince returns a plan that is no older than since.
func (t *Target) planSince(ctx context.Context, since time.Time) (*plan, error) {
	t.reading.Lock()
	defer t.reading.Unlock()
	if current := t.current.Load(); current != nil && current.at.After(since) {
		return current.plan, nil
	}
	at := time.Now()
	p, err := t.readPlan(ctx)
	if err != nil {
		return nil, err
	}
	p = t.db.register(p)
	t.current.Store(&reading{p, at})
	return p, nil
}

func (t *Target) readPlan(ctx context.Context) (*plan, error) {
	p := &plan{zone: t.db.zone, statement: t.statement}
	if t.statement != nil {
		parameters, err := t.db.describeParameters(ctx, t.statement)
		if err != nil {
			return nil, fmt.Errorf("prepare the statement: %w", err)
		}
		p.columns = parameters
		p.fingerprint = t.statement.sql + fingerprint(p.columns)
		return p, nil
	}
	table, err := t.db.Table(ctx, t.spec.Table)
	if err != nil {
		return nil, err
	}
	p.table = table
	p.columns = table.Columns
	p.match, err = t.matchIn(table)
	p.fingerprint = fmt.Sprintf("%q %v %s", table.Name, p.match, table.fingerprint())
	return p, err
}

// matchIn returns the positions of the columns that find a row.
func (t *Target) matchIn(table *Table) ([]int, error) {
	if table.Uncounted && (t.spec.Write == Update || t.spec.Write == Upsert) {
		return nil, fault.Refuse(table.Name+" is a view, so SQLite does not tell whether an update finds its row", "write to its table, or use a statement")
	}
	names := t.spec.Match
	if len(names) == 0 {
		names = table.Key
	}
	if len(names) == 0 && (t.spec.Write != Insert || t.spec.Deletes) {
		return nil, fault.Refuse("table "+table.Name+" has no primary key", "name the columns that find a row under match")
	}
	var match []int
	for _, name := range names {
		i, err := table.position(name)
		if err != nil {
			return nil, fault.New(fault.Usage, "match: %w", err)
		}
		match = append(match, i)
	}
	slices.Sort(match)
	return slices.Compact(match), nil
}
