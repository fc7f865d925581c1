package dialects_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest/ports"
)

func TestAMissingTableNeedsAPerson(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int)")
		batch := r.batch(sqldb.TargetSpec{Table: "t"}, `{"id":1}`)
		r.exec("DROP TABLE t")
		_, written := r.begin("").Write(r.Context(), batch)
		_, appended := r.target(sqldb.TargetSpec{Table: "t"}).Append(r.Context(), nil, value(r, `{"id":1}`), false)
		_, read := r.query("SELECT * FROM t", record.Value{})
		for _, err := range []error{written, appended, read} {
			wantClass(r, err, fault.NeedsPerson, "")
			if !errors.Is(err, sqldb.ErrNoTable) {
				r.Errorf("%v is not ErrNoTable", err)
			}
		}
	})
}

func TestAWrongPasswordNeedsAPersonAndIsNotShown(t *testing.T) {
	eachServer(t, func(r *rig) {
		_, err := open(r, sqldb.Settings{URL: r.judge.URL, Password: "hunter2"}).Begin(r.Context(), sqldb.TxOptions{})
		wantClass(r, err, fault.NeedsPerson, "connect to")
		if text := fault.Describe(err); strings.Contains(text, "hunter2") || strings.Contains(text, dbtest.Password) {
			r.Errorf("a password is in %q", text)
		}
		_, err = open(r, sqldb.Settings{URL: r.judge.URL + "?sslmode=verify-full"}).Begin(r.Context(), sqldb.TxOptions{})
		wantClass(r, err, fault.NeedsPerson, "sslmode=disable")
	})
}

// SQLite really runs out of pages. The servers raise their code for a full disk from a trigger.
func TestAFullDiskIsAnOutage(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (v text)", r.pick(
			`CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
				CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`,
			"CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'full'",
			"SELECT 1"))
		batch := r.batch(sqldb.TargetSpec{Table: "t"}, numbered(50, `{"v":"%01000d"}`)...)
		tx := r.begin("")
		_, err := tx.Exec(r.Context(), r.parse(r.pick("SELECT 1", "DO 1", "PRAGMA max_page_count = 4")), record.Value{})
		must(r, err)
		refusals, err := tx.Write(r.Context(), batch)
		wantClass(r, err, fault.Wait, "full")
		if len(refusals) > 0 || tx.Commit(r.Context()) == nil {
			r.Errorf("refused %v, or committed", refusals)
		}
		r.want("SELECT count(*) FROM t", "0")
	})
}

func TestALostConnectionIsAnOutage(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int)")
		batch := r.batch(sqldb.TargetSpec{Table: "t"}, numbered(300, `{"id":%d}`)...)
		writing, committing := r.begin(""), r.begin("")
		rows, err := r.db.Query(r.Context(), r.parse(r.pick("SELECT generate_series(1, 1e9::int)", "SELECT seq FROM seq_1_to_1000000000", "")), record.Value{})
		must(r, err)
		defer rows.Close()
		r.begin("").Rollback() // it leaves an idle connection
		r.judge.Restart(r)

		_, err = writing.Write(r.Context(), batch)
		wantClass(r, err, fault.Wait, "")
		wantClass(r, committing.Commit(r.Context()), fault.InDoubt, "unknown whether")
		for err = nil; err == nil; {
			_, err = rows.Next()
		}
		wantClass(r, err, fault.Wait, "")
		if errors.Is(err, io.EOF) {
			r.Error("the loss passes for the end of the rows")
		}
		r.wantRefused(batch)
		r.want("SELECT count(*) FROM t", "300")
	})
}

func TestAServerThatIsAwayIsAnOutage(t *testing.T) {
	address, err := ports.Free()
	must(t, err)
	for _, scheme := range []string{"postgres", "mysql"} {
		_, err := open(t, sqldb.Settings{URL: scheme + "://app@" + address + "/shop"}).Table(t.Context(), "t")
		wantClass(t, err, fault.Wait, address)
	}
}

func TestAFailedTransactionDoesNotCommit(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY)")
		insert := r.parse("INSERT INTO t VALUES (1)")
		tx := r.begin("")
		_, err := tx.Exec(r.Context(), insert, record.Value{})
		must(r, err)
		if _, err = tx.Exec(r.Context(), insert, record.Value{}); !errors.Is(err, sqldb.ErrDuplicate) {
			r.Errorf("%v is not ErrDuplicate", err)
		}
		wantClass(r, tx.Commit(r.Context()), fault.NeedsPerson, "has failed")
		r.want("SELECT count(*) FROM t", "0")
	})
}

func TestAQueryOnlyReads(t *testing.T) {
	each(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
		for _, sql := range []string{"DROP TABLE t", "DELETE FROM t", "WITH x AS (SELECT 1) DELETE FROM t", "SELECT id, id FROM t"} {
			if _, err := r.query(sql, record.Value{}); err == nil || fault.Classify(err) != fault.NeedsPerson {
				r.Errorf("%s gave %v", sql, err)
			}
		}
		r.want("SELECT * FROM t", "1")
	})
}

func TestAnEndlessQueryStreamsAndCanBeLeft(t *testing.T) {
	each(t, func(r *rig) {
		endless := r.pick("SELECT generate_series(1, 1e15::bigint) AS n", "SELECT seq AS n FROM seq_1_to_1000000000000000",
			"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c")
		rows, err := r.db.Query(r.Context(), r.parse(endless), record.Value{})
		must(r, err)
		row, err := rows.Next()
		rows.Close()
		next, nextErr := r.query("SELECT 2 AS n", record.Value{})
		if spell(row) != `{"n":1}` || next != `[{"n":2}]` {
			r.Errorf("got %s (%v), and then %s (%v)", spell(row), err, next, nextErr)
		}
	})
}

func TestOnlyABlockerOfTheSameApplicationIsEnded(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
		lock := func(tx *sqldb.Tx, id int) error {
			return tx.Contend(r.Context(), 200*time.Millisecond, func(ctx context.Context) error {
				_, err := tx.Exec(ctx, r.parse(fmt.Sprint("UPDATE t SET id = id WHERE id = ", id)), record.Value{})
				return err
			})
		}
		long := strings.Repeat("group's ", 10)
		frozen, peer, stranger := r.begin(long+"a"), r.begin(long+"a"), r.begin(long+"b")
		must(r, lock(frozen, 1))
		must(r, lock(peer, 2))
		wantClass(r, lock(stranger, 2), fault.Wait, "is held by session")
		must(r, lock(r.begin(long+"a"), 1))
		must(r, peer.Commit(r.Context()))
		if frozen.Commit(r.Context()) == nil {
			r.Error("the blocker could still commit")
		}
	})
}

func TestEveryTryToConnectIsToldOnOneLine(t *testing.T) {
	address, err := ports.Free()
	must(t, err)
	// With prefer, the address is tried with TLS and without.
	_, err = open(t, sqldb.Settings{URL: "postgres://app@" + address + "/shop?sslmode=prefer"}).Table(t.Context(), "t")
	wantClass(t, err, fault.Wait, "refused")
	if text := err.Error(); strings.ContainsAny(text, "\n\t") || strings.Count(text, "refused") != 1 {
		t.Errorf("the error is %q", text)
	}
}
