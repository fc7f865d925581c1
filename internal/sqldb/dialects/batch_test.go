package dialects_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/test/dbtest"
)

// step is a row, and the plain SQL that does the same.
type step struct {
	target *sqldb.Target
	object string
	remove bool
	sql    []string // the second runs if the first matches nothing
	must   bool     // it is refused if it matches nothing
}

// shop makes random steps on orders and lines. The plain SQL goes to twins of those tables.
type shop struct {
	*rand.Rand
	insert, upsert, update, lines *sqldb.Target
	keys                          int
	lineCount                     int
}

func (s *shop) step(kind int) step {
	id := s.IntN(s.keys)
	code, amount := s.IntN(s.keys*20), s.IntN(200)-1
	full := fmt.Sprintf(`{"id":%d,"code":%d,"amount":%d}`, id, code, amount)
	insert := fmt.Sprintf("INSERT INTO orders2 (id, code, amount) VALUES (%d, %d, %d)", id, code, amount)
	update := fmt.Sprintf("UPDATE orders2 SET code = %d, amount = %d WHERE id = %d", code, amount, id)
	switch kind {
	case 0:
		return step{target: s.insert, object: full, sql: []string{insert}}
	case 1:
		return step{target: s.upsert, object: full, sql: []string{update, insert}}
	case 2:
		return step{target: s.update, object: full, sql: []string{update}, must: true}
	case 3:
		return step{target: s.upsert, object: full, remove: true, sql: []string{fmt.Sprint("DELETE FROM orders2 WHERE id = ", id)}}
	case 4:
		return step{target: s.upsert, object: fmt.Sprintf(`{"id":%d,"note":null}`, id), sql: []string{
			fmt.Sprint("UPDATE orders2 SET note = NULL WHERE id = ", id),
			fmt.Sprintf("INSERT INTO orders2 (id, note) VALUES (%d, NULL)", id),
		}}
	}
	s.lineCount++
	return step{
		target: s.lines, object: fmt.Sprintf(`{"n":%d,"parent":%d}`, s.lineCount, id),
		sql: []string{fmt.Sprintf("INSERT INTO parts2 (n, parent) VALUES (%d, %d)", s.lineCount, id)},
	}
}

// oneByOne runs a unit's plain SQL in a transaction of its own, and reports whether that stood.
func (r *rig) oneByOne(steps []step) bool {
	tx, err := r.db.Begin(r.Context(), sqldb.TxOptions{})
	must(r, err)
	defer tx.Rollback()
	for _, s := range steps {
		var matched int64
		for _, sql := range s.sql {
			if matched == 0 && err == nil {
				matched, err = tx.Exec(r.Context(), r.parse(sql), record.Value{})
			}
		}
		if fault.IsData(err) || err == nil && matched == 0 && s.must {
			return false
		}
		must(r, err)
	}
	must(r, tx.Commit(r.Context()))
	return true
}

func TestABatchLeavesWhatSingleStatementsLeave(t *testing.T) {
	for seed, unique := range []string{"", "UNIQUE"} {
		eachDialect(t, func(r *rig) {
			for _, twin := range []string{"", "2"} {
				r.exec("CREATE TABLE orders"+twin+" (id int PRIMARY KEY, code int "+unique+", amount int NOT NULL CHECK (amount >= 0), note varchar(9) DEFAULT 'new')",
					"CREATE TABLE parts"+twin+" (n int, parent int, FOREIGN KEY (parent) REFERENCES orders"+twin+" (id) ON DELETE CASCADE)")
			}
			s := &shop{
				Rand: rand.New(rand.NewPCG(uint64(seed), 7)), keys: 60,
				insert: r.target(sqldb.TargetSpec{Table: "orders"}),
				upsert: r.target(sqldb.TargetSpec{Table: "orders", Write: sqldb.Upsert, Deletes: true}),
				update: r.target(sqldb.TargetSpec{Table: "orders", Write: sqldb.Update}),
				lines:  r.target(sqldb.TargetSpec{Table: "parts"}),
			}
			// Long stretches of one kind go in bulk, and mixtures are regrouped.
			for _, kinds := range [][]int{{0, 5}, {1}, {2}, {1, 5}, {3}, {0, 1, 2, 3, 4, 5}, {1}, {4}, {2}, {5}, {1, 3}} {
				var batch sqldb.Batch
				var refused []int
				for unit := range 25 {
					steps := make([]step, 1+s.IntN(2))
					for i := range steps {
						steps[i] = s.step(kinds[s.IntN(len(kinds))])
						r.add(&batch, unit, steps[i].target, steps[i].object, steps[i].remove)
					}
					if !r.oneByOne(steps) {
						refused = append(refused, unit)
					}
				}
				r.wantRefused(&batch, refused...)
			}
			r.want("SELECT * FROM orders ORDER BY id", r.judge.Rows(r, "SELECT * FROM orders2 ORDER BY id")...)
			r.want("SELECT * FROM parts ORDER BY n", r.judge.Rows(r, "SELECT * FROM parts2 ORDER BY n")...)
		})
	}
}

func TestEachRefusedUnitIsFoundInALargeBatch(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (id NOT IN (0, 500, 501, 999)))")
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t"}, numbered(1000, `{"id":%d,"n":1}`)...), 0, 500, 501, 999)
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t", Write: sqldb.Update}, numbered(600, `{"id":%d,"n":1}`)...), 0, 500, 501)
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}, numbered(600, `{"id":%d,"n":2}`)...), 0, 500, 501)
		r.want("SELECT n, count(*) FROM t GROUP BY n ORDER BY n", "1|399", "2|597")
	})
}

func TestManyUpsertsInsertNewKeysAndUpdateOldOnes(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (n int, region varchar(9), note varchar(9) DEFAULT 'new', id int CHECK (id <> 77), PRIMARY KEY (id, region))",
			"INSERT INTO t VALUES (0, 'south', 'old', 2999)")
		upsert := sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}
		r.wantRefused(r.batch(upsert, numbered(5000, `{"id":%d,"region":"north","n":1}`)...), 77)
		r.wantRefused(r.batch(upsert, numbered(3000, `{"id":1%04d,"region":"north","n":2}`)...))
		// Only the last of these has its row already.
		r.wantRefused(r.batch(upsert, numbered(3000, `{"id":%d,"region":"south","n":3}`)[100:]...))
		// The second half repeats the keys that the first has just inserted.
		twice := slices.Concat(numbered(2500, `{"id":%d,"region":"west","n":4}`)[100:], numbered(2500, `{"id":%d,"region":"west","n":5}`)[100:])
		r.wantRefused(r.batch(upsert, twice...))
		r.want("SELECT n, note, count(*) FROM t GROUP BY n, note ORDER BY n, note", "1|new|4999", "2|new|3000", "3|new|2899", "3|old|1", "5|new|2400")
	})
}

func TestManyUpsertsUpdateARowThatAnotherSessionInsertsMeanwhile(t *testing.T) {
	r := newRig(t, dbtest.Postgres)
	r.exec("CREATE TABLE t (id int PRIMARY KEY, n int, note text)")
	other := r.begin("")
	_, err := other.Exec(r.Context(), r.parse("INSERT INTO t VALUES (2500, 0, 'theirs')"), record.Value{})
	must(r, err)
	batch := r.batch(sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}, numbered(3000, `{"id":%d,"n":1}`)...)
	committed := make(chan error, 1)
	go func() {
		const waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid' AND query LIKE 'COPY %'"
		for r.Context().Err() == nil {
			if rows, err := r.judge.Query(waiting); err != nil || len(rows) > 0 {
				committed <- errors.Join(err, other.Commit(r.Context()))
				return
			}
		}
	}()
	r.wantRefused(batch)
	must(r, <-committed)
	r.want("SELECT n, note, count(*) FROM t GROUP BY n, note ORDER BY 3", "1|theirs|1", "1|NULL|2999")
}

func TestAChildBeforeItsParentIsRefused(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE tree (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES tree (id))",
			"CREATE TABLE head (id int PRIMARY KEY)", "CREATE TABLE part (up int, FOREIGN KEY (up) REFERENCES head (id))")
		rows := numbered(300, `{"id":%d,"up":null}`)
		rows[3] = `{"id":3,"up":200}`
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "tree"}, rows...), 3)

		heads, parts := r.target(sqldb.TargetSpec{Table: "head"}), r.target(sqldb.TargetSpec{Table: "part"})
		var batch sqldb.Batch
		for unit := range 40 {
			r.add(&batch, unit, heads, fmt.Sprintf(`{"id":%d}`, unit), false)
			r.add(&batch, unit, parts, fmt.Sprintf(`{"up":%d}`, unit+map[int]int{7: 20}[unit]), false)
		}
		r.wantRefused(&batch, 7)
		r.want("SELECT count(*) FROM head", "39")
	})
}

func TestADeferredConstraintBlamesItsUnit(t *testing.T) {
	for _, kind := range []dbtest.Kind{dbtest.SQLite, dbtest.Postgres} {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t, kind)
			r.exec("CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)")
			target := r.target(sqldb.TargetSpec{Table: "t"})
			var batch sqldb.Batch
			r.add(&batch, 0, target, `{"id":1,"up":99}`, false)
			r.add(&batch, 1, target, `{"id":2,"up":3}`, false)
			r.add(&batch, 1, target, `{"id":3}`, false)
			r.wantRefused(&batch, 0)
			// Whether a later unit would have mended it must not depend on where a batch ends.
			r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t"}, `{"id":4,"up":5}`, `{"id":5}`), 0)
			r.want("SELECT id FROM t ORDER BY id", "2", "3", "5")
		})
	}
}

func TestAnUpsertLeavesOtherRowsAndAbsentColumnsAlone(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY, code int NOT NULL UNIQUE, note varchar(9))", "INSERT INTO t VALUES (100, 5, 'first')")
		upsert := sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}
		r.wantRefused(r.batch(upsert, numbered(20, `{"id":%[1]d,"code":%[1]d,"note":"later"}`)...), 5)
		r.wantRefused(r.batch(upsert, `{"id":1,"note":"third"}`, `{"id":2}`, `{"id":77,"note":"no code"}`), 2)
		r.want("SELECT * FROM t WHERE id IN (1, 2, 5, 77, 100) ORDER BY id", "1|1|third", "2|2|later", "100|5|first")
	})
}

func TestAStatementTakesItsParametersFromEachObject(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (id varchar(9) PRIMARY KEY, n int CHECK (n > 0), note varchar(9))")
		spec := sqldb.TargetSpec{Statement: `INSERT INTO t SELECT :id, :n, ':x?' -- :y
			WHERE NOT EXISTS (SELECT 1 FROM t WHERE id = :id);`}
		r.wantRefused(r.batch(spec, `{"id":"a","n":1}`, `{"id":"a","n":2}`, `{"id":"b","n":0}`, `{"id":"c'","n":null}`), 2)
		r.want("SELECT * FROM t ORDER BY id", "a|1|:x?", "c'|NULL|:x?")
		_, err := r.target(spec).Append(r.Context(), nil, value(r, `{"id":"a"}`), false)
		wantClass(r, err, fault.BadData, ":n")
		_, err = r.db.Target(sqldb.TargetSpec{Statement: "COMMIT"})
		wantClass(r, err, fault.NeedsPerson, "cannot start with COMMIT")
		wantClass(r, r.target(sqldb.TargetSpec{Statement: "DELETE FROM t WHERE nope = :x"}).Check(r.Context()), fault.NeedsPerson, "nope")
	})
}

func TestADecimalParameterIsExactInASum(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.exec("CREATE TABLE t (balance decimal(30,2))", "INSERT INTO t VALUES (10000000000000000000.10)")
		r.wantRefused(r.batch(sqldb.TargetSpec{Statement: "UPDATE t SET balance = balance-:amount"}, `{"amount":-0.2}`))
		r.want("SELECT * FROM t", "10000000000000000000.30")
	})
}

func TestFieldsFindTheirColumns(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (order_id int, twice int GENERATED ALWAYS AS (order_id * 2) STORED)")
		target := r.target(sqldb.TargetSpec{Table: "t"})
		var batch sqldb.Batch
		r.add(&batch, 0, target, `{"Order ID":1}`, false)
		r.add(&batch, 1, target, `{}`, false)
		for source, words := range map[string]string{
			`{"note":1}`: `no column "note"`, `{"order_id":1,"orderId":2}`: "both give", `{"twice":1}`: "computes", `[1]`: "must be an object",
		} {
			_, err := target.Append(r.Context(), nil, value(r, source), false)
			wantClass(r, err, fault.BadData, words)
		}
		r.exec("ALTER TABLE t ADD note int")
		r.add(&batch, 2, target, `{"order_id":2,"note":7}`, false)
		r.wantRefused(&batch)
		r.want("SELECT * FROM t ORDER BY coalesce(order_id, 9)", "1|2|NULL", "2|4|7", "NULL|NULL|NULL")
		wantClass(r, r.target(sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}).Check(r.Context()), fault.NeedsPerson, "no primary key")
	})
}

func TestQuotesAndSQLStayText(t *testing.T) {
	const name, text = "a\"b`c'; -- ?:x $1", "'); DROP TABLE t; -- \\' \\N ? :x $1"
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE " + r.db.Quote(name) + " (id int PRIMARY KEY, " + r.db.Quote(name) + " text)")
		for _, n := range []int{1, 10, 300} {
			for _, op := range []sqldb.Op{sqldb.Insert, sqldb.Upsert, sqldb.Update} {
				rows := numbered(n, fmt.Sprintf(`{"id":%d%%03d,%q:%q}`, n, name, text))
				r.wantRefused(r.batch(sqldb.TargetSpec{Table: name, Write: op}, rows...))
			}
		}
		r.want(fmt.Sprintf("SELECT %[1]s, count(*) FROM %[1]s GROUP BY 1", r.db.Quote(name)), text+"|311")
	})
}

func TestTheRefusalOfALargeUnitNamesItsRow(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (id <> 333))")
		target := r.target(sqldb.TargetSpec{Table: "t"})
		var batch sqldb.Batch
		for i, source := range numbered(501, `{"id":%d,"n":1}`) {
			r.add(&batch, i/500, target, source, false)
		}
		tx := r.begin("")
		refusals, err := tx.Write(r.Context(), &batch)
		must(r, err)
		must(r, tx.Commit(r.Context()))
		if len(refusals) != 1 {
			r.Fatalf("refused %v", refusals)
		}
		wantClass(r, refusals[0].Err, fault.BadData, `the row with id "333"`)
		r.want("SELECT id FROM t", "500")
	})
}

func TestAProcedureThatCommitsIsRefused(t *testing.T) {
	r := newRig(t, dbtest.MariaDB)
	r.exec("CREATE TABLE t (id int)", "CREATE PROCEDURE good(n int) INSERT INTO t VALUES (truncate(n, 0))",
		"CREATE PROCEDURE ends() COMMIT", "CREATE PROCEDURE bad(n int) CALL ends()")
	r.wantRefused(r.batch(sqldb.TargetSpec{Statement: "CALL good(:id)"}, `{"id":1}`))
	r.want("SELECT * FROM t", "1")
	wantClass(r, r.target(sqldb.TargetSpec{Statement: "CALL bad(:id)"}).Check(r.Context()), fault.NeedsPerson, "ends has COMMIT")
}

// SQLite counts no row for a view, so an upsert would insert each row that it has just updated.
func TestAnUpsertIntoAViewOfSQLiteIsRefused(t *testing.T) {
	r := newRig(t, dbtest.SQLite)
	r.exec("CREATE TABLE t (id int)", "CREATE VIEW v AS SELECT * FROM t")
	wantClass(r, r.target(sqldb.TargetSpec{Table: "v", Write: sqldb.Upsert, Match: []string{"id"}}).Check(r.Context()), fault.NeedsPerson, "is a view")
}
