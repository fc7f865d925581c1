package driverconn

import (
	"context"

	"kafka-adapter/internal/sqldb"
)

// Exec runs a statement, and returns how many rows it matched.
type Exec func(ctx context.Context, sql string, args []sqldb.Cell) (int64, error)

// WriteEach writes a run with a statement for each row. An upsert is an update, and an insert
// if that finds nothing, so it can neither meet another key nor need an absent column.
func WriteEach(ctx context.Context, run sqldb.Run, exec Exec) error {
	var cells, args []sqldb.Cell
	do := func(call sqldb.Call) (int64, error) {
		args = call.Args(args[:0], cells)
		return exec(ctx, call.SQL, args)
	}
	first := [...]sqldb.Call{
		sqldb.Insert: run.Insert, sqldb.Upsert: run.Update, sqldb.Update: run.Update,
		sqldb.Delete: run.Delete, sqldb.Execute: run.Execute,
	}[run.Op]
	for _, row := range run.Rows {
		cells = row.Cells(cells[:0])
		matched, err := do(first)
		if err == nil && matched == 0 {
			switch run.Op {
			case sqldb.Upsert:
				_, err = do(run.Insert)
			case sqldb.Update:
				err = run.NoRow(row)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
