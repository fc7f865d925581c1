package dialects_test

import (
	"fmt"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/test/dbtest"
)

func TestAStatementRoundsAndCutsNothing(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int PRIMARY KEY, amount decimal(5,2), code varchar(3))", "INSERT INTO t VALUES (0, 1, 'a')")
		statements := []string{
			"INSERT INTO t (code, id, amount) VALUES (:code, :id, :amount)",
			"insert into t select :id + 10, :amount as a, :code where not exists (select 1 from t where id = :id + 10)",
			"UPDATE t SET amount = coalesce(amount, 0) + :amount, code = coalesce(:code, code) WHERE id = 0",
			"INSERT INTO t (id) VALUES (0) " + r.pick("ON CONFLICT (id) DO UPDATE SET", "ON DUPLICATE KEY UPDATE", "ON CONFLICT (id) DO UPDATE SET") +
				" code = :code, amount = t.amount - :amount",
		}
		if r.db.Dialect() == sqldb.Postgres {
			statements = append(statements, `MERGE INTO t USING (SELECT 1) s ON false WHEN NOT MATCHED THEN INSERT (id, "amount", code) VALUES (99, :amount::numeric, :code)`)
		}
		for _, sql := range statements {
			spec := sqldb.TargetSpec{Statement: sql}
			for object, words := range map[string]string{
				`{"id":1,"amount":1.005,"code":"a"}`: "would be rounded", `{"id":1,"amount":1,"code":"abc "}`: "room for 3",
			} {
				_, err := r.target(spec).Append(r.Context(), nil, value(r, object), false)
				wantClass(r, err, fault.BadData, words)
			}
			r.wantRefused(r.batch(spec, `{"id":1,"amount":1.25,"code":"abc"}`))
		}
		r.want("SELECT id, code FROM t WHERE id < 99 AND amount = CASE id WHEN 0 THEN 1 ELSE 1.25 END ORDER BY id", "0|abc", "1|abc", "11|abc")
		// A factor, and a value that is only compared, need not fit into the column.
		r.wantRefused(r.batch(sqldb.TargetSpec{Statement: "UPDATE t SET amount = amount * :f WHERE amount < :most AND code <> :code"},
			`{"f":0.125,"most":0.005,"code":"too long"}`))
	})
}

// lookUp returns the rows of a user's query as JSON.
func (r *rig) lookUp(sql string, x record.Value) (string, error) {
	statement, err := r.db.ParseQuery(sql)
	must(r, err)
	return r.rows(statement, object("x", x))
}

func TestALookUpComparesInItsColumnsType(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (id int, code varchar(9), day date)", "INSERT INTO t VALUES (0, '7a', '2024-06-01'), (7, '007', NULL), (8, '1.50', NULL)")
		day := record.NewTime(time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC))
		for _, c := range []struct {
			where string
			x     record.Value
			want  string
		}{
			{"code = :x", value(r, "7"), `[]`},
			{":x = o.code", value(r, "1.50"), `[{"id":8}]`},
			{"code IN ('z', :x)", value(r, "7"), `[]`},
			{"id BETWEEN :x AND :x", value(r, `"7"`), `[{"id":7}]`},
			{"day = :x", day, `[{"id":0}]`},
			{"id = :x", value(r, `"7a"`), refused},
			{"id = :x", value(r, `"none"`), refused},
		} {
			got, err := r.lookUp("SELECT id FROM t o WHERE "+c.where, c.x)
			if fault.IsData(err) {
				got = refused
			}
			if got != c.want {
				r.Errorf("%s with %s gave %s (%v), want %s", c.where, spell(c.x), got, err, c.want)
			}
		}
	})
}

func TestATimeParameterIsTheSameMomentInAnyZone(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.db = open(r, sqldb.Settings{URL: r.judge.URL, Zone: "Europe/Berlin"})
		r.exec("CREATE TABLE t (moment " + r.pick("timestamptz", "timestamp NULL", "timestamp") + ", wall " + r.pick("timestamp", "datetime", "datetime") + ")")
		insert := r.target(sqldb.TargetSpec{Statement: "INSERT INTO t VALUES (:x, :x)"})
		for _, month := range []time.Month{time.January, time.July} {
			at := time.Date(2024, month, 1, 10, 0, 0, 0, time.UTC)
			row, err := insert.Append(r.Context(), nil, object("x", record.NewTime(at)), false)
			must(r, err)
			var batch sqldb.Batch
			batch.Add(0, row)
			r.wantRefused(&batch)
			got, err := r.lookUp("SELECT * FROM t WHERE moment = :x AND wall = :x", record.NewTime(at))
			local := map[time.Month]string{time.January: "2024-01-01T11:00:00+01:00", time.July: "2024-07-01T12:00:00+02:00"}[month]
			if want := fmt.Sprintf(`[{"moment":%q,"wall":%[1]q}]`, local); got != want {
				r.Errorf("got %s (%v), want %s", got, err, want)
			}
		}
		if r.db.Dialect() == sqldb.MySQL {
			r.want("SELECT * FROM t", "2024-01-01 10:00:00|2024-01-01 11:00:00", "2024-07-01 10:00:00|2024-07-01 12:00:00")
			_, err := r.lookUp("SELECT * FROM t WHERE moment > :x - INTERVAL 1 DAY", record.NewTime(time.Now()))
			wantClass(r, err, fault.BadData, "DATETIME or a TIMESTAMP")
		}
	})
}

func TestAServersClockShowsTheZonesTime(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.db = open(r, sqldb.Settings{URL: r.judge.URL, Zone: "Asia/Kolkata"})
		r.exec("CREATE TABLE t (id int, made " + r.pick("timestamp", "datetime", "") + " DEFAULT CURRENT_TIMESTAMP)")
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t"}, `{"id":1}`))
		r.want("SELECT id FROM t WHERE made > LOCALTIMESTAMP + INTERVAL '5' HOUR", "1") // the judge is in UTC
	})
}

func TestMySQLsOwnTraps(t *testing.T) {
	r := newRig(t, dbtest.MariaDB)
	r.exec("CREATE TABLE old (id int) ENGINE=MyISAM", "CREATE TABLE t (code varchar(9) CHARACTER SET latin1 PRIMARY KEY)",
		"CREATE TABLE u (id int)", "CREATE TRIGGER f BEFORE INSERT ON u FOR EACH ROW SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001")
	for _, spec := range []sqldb.TargetSpec{{Table: "old"}, {Statement: "INSERT INTO old VALUES (:id)"}} {
		wantClass(r, r.target(spec).Check(r.Context()), fault.NeedsPerson, "no transactions")
	}
	_, err := r.lookUp("SELECT * FROM old WHERE id = :x", record.NewInt(1))
	must(r, err)
	r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t", Write: sqldb.Upsert}, `{"code":"é"}`, `{"code":"😀"}`), 1)
	r.wantRefused(r.batch(sqldb.TargetSpec{Table: "u"}, `{"id":1}`), 0)
}
