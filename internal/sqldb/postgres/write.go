package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/sqldb"
)

const (
	// minCopy is the fewest rows that are worth COPY's own round trips.
	minCopy = 200
	// pipelineBytes is how much is queued before it is sent.
	pipelineBytes = 1 << 20
)

// Write sends statements without waiting for each answer.
func (c *conn) Write(ctx context.Context, runs []sqldb.Run, deferred bool) error {
	p := &pipeline{conn: c}
	const immediate = "SET CONSTRAINTS ALL IMMEDIATE"
	if deferred {
		p.queue("SET CONSTRAINTS ALL DEFERRED", nil, nil, expectation{})
	} else {
		p.queue(immediate, nil, nil, expectation{})
	}
	for _, run := range runs {
		if err := p.write(ctx, run); err != nil {
			return err
		}
	}
	if deferred {
		p.queue(immediate, nil, nil, expectation{})
	}
	return p.flush(ctx)
}

type pipeline struct {
	conn     *conn
	batch    pgconn.Batch
	size     int
	unnamed  string // the statement that the server will have parsed last
	expected []expectation
}

// expectation is how many rows an update must match.
type expectation struct {
	shape *sqldb.Shape
	rows  []sqldb.Row
}

func (p *pipeline) write(ctx context.Context, run sqldb.Run) error {
	if !run.Bulk {
		return p.writeEach(ctx, run)
	}
	inserts, err := p.onlyInserts(ctx, run)
	if err != nil {
		return err
	}
	if inserts && len(run.Rows) >= minCopy {
		if err := p.flush(ctx); err != nil {
			return err
		}
		return p.conn.copy(ctx, run)
	}
	sql := bulkSQL(run.Shape)
	for rows := run.Rows; len(rows) > 0; {
		arrays, n := columnArrays(run.Shape, rows, nil)
		p.queue(sql, arrays, binaryFormat, expect(run.Shape, rows[:n]))
		rows = rows[n:]
		if err := p.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

func expect(shape *sqldb.Shape, rows []sqldb.Row) expectation {
	if shape.Op != sqldb.Update {
		return expectation{}
	}
	return expectation{shape, rows}
}

func (p *pipeline) writeEach(ctx context.Context, run sqldb.Run) error {
	call := rowCall(run.Shape)
	var cells, args []sqldb.Cell
	var values [][]byte
	for i, row := range run.Rows {
		cells = row.Cells(cells[:0])
		args = call.Args(args[:0], cells)
		values = appendValues(values[:0], args)
		p.queue(call.SQL, values, nil, expect(run.Shape, run.Rows[i:i+1]))
		if err := p.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

func rowCall(s *sqldb.Shape) sqldb.Call {
	switch s.Op {
	case sqldb.Insert:
		return s.Insert
	case sqldb.Update:
		return s.Update
	case sqldb.Delete:
		return s.Delete
	case sqldb.Execute:
		return s.Execute
	}
	// Unlike ON CONFLICT, this needs no unique index, and no value for a column that it leaves alone.
	found := "WITH found AS (" + s.Update.SQL + " RETURNING 1) "
	first := s.Update.Cells
	if len(s.Others) == 0 { // the key may be an identity, which cannot be set
		found = "WITH found AS (SELECT FROM " + s.Table.Quoted + " WHERE " + s.Where() + ") "
		first = s.Match
	}
	insert := s.InsertInto() + " SELECT " + s.Placeholders(len(first), len(s.Columns)) + " WHERE NOT EXISTS (SELECT FROM found)"
	return sqldb.Call{SQL: found + insert, Cells: slices.Concat(first, s.Insert.Cells)}
}

func (p *pipeline) queue(sql string, values [][]byte, formats []int16, e expectation) {
	if sql == p.unnamed {
		p.batch.ExecPrepared("", values, formats, nil)
	} else {
		p.batch.ExecParams(sql, values, nil, formats, nil)
		p.unnamed = sql
	}
	p.expected = append(p.expected, e)
	p.size += len(sql)
	for _, value := range values {
		p.size += len(value)
	}
}

func (p *pipeline) flushIfFull(ctx context.Context) error {
	if p.size < pipelineBytes {
		return nil
	}
	return p.flush(ctx)
}

func (p *pipeline) flush(ctx context.Context) error {
	if len(p.expected) == 0 {
		return nil
	}
	results, err := p.conn.pg.ExecBatch(ctx, &p.batch).ReadAll()
	expected := p.expected
	*p = pipeline{conn: p.conn, expected: expected[:0]}
	if err != nil {
		return p.conn.classify(err)
	}
	for i, e := range expected {
		// For many rows this names the wrong one, but only a single row's refusal is reported.
		if results[i].CommandTag.RowsAffected() < int64(len(e.rows)) {
			return e.shape.NoRow(e.rows[0])
		}
	}
	return nil
}
