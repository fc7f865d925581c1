package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/sqldb"
)

// minProbe is the fewest upserts that are worth a round trip to ask whether their keys are new.
const minProbe = 2000

// plainKeys are the types for which = is sure to use a primary key's index.
var plainKeys = []string{"smallint", "integer", "bigint", "text", "character varying", "uuid"}

// onlyInserts reports whether each row of a bulk run is a new one. For upserts it asks the server, since that and COPY
// take about half as long as ON CONFLICT. If another session then inserts one of the keys, COPY is refused, and the
// rows are tried again like those of any refused run.
func (p *pipeline) onlyInserts(ctx context.Context, run sqldb.Run) (bool, error) {
	if run.Op != sqldb.Upsert || len(run.Rows) < minProbe || !matchesPlainKey(run.Shape) {
		return run.Op == sqldb.Insert, nil
	}
	if err := p.flush(ctx); err != nil {
		return false, err
	}
	sql := probeSQL(run.Shape)
	for rows := run.Rows; len(rows) > 0; {
		keys, n := columnArrays(run.Shape, rows, run.Match)
		tag, err := p.conn.pg.ExecParams(ctx, sql, keys, nil, binaryFormat, nil).Close()
		if err != nil || tag.RowsAffected() > 0 {
			return false, p.conn.classify(err)
		}
		rows = rows[n:]
	}
	return true, nil
}

func matchesPlainKey(s *sqldb.Shape) bool {
	unfit := func(i int) bool {
		return !slices.Contains(s.Table.Key, s.Columns[i].Name) || !slices.Contains(plainKeys, s.Columns[i].Cast)
	}
	return len(s.Match) == len(s.Table.Key) && !slices.ContainsFunc(s.Match, unfit)
}

// probeSQL is a query that stops at the first key that the table has. OFFSET keeps the planner from reading the whole table for a join.
func probeSQL(s *sqldb.Shape) string {
	var arrays, matches []string
	for n, i := range s.Match {
		arrays = append(arrays, fmt.Sprintf("$%d::text[]", n+1))
		matches = append(matches, fmt.Sprintf("target.%[1]s = given.%[1]s::%[2]s", syntax.Quote(s.Columns[i].Name), s.Columns[i].Cast))
	}
	names := s.List(s.Match, ", ", func(name string) string { return name })
	return fmt.Sprintf("SELECT FROM unnest(%s) AS given(%s) WHERE EXISTS (SELECT FROM %s AS target WHERE %s OFFSET 0) LIMIT 1",
		strings.Join(arrays, ", "), names, s.Table.Quoted, strings.Join(matches, " AND "))
}
