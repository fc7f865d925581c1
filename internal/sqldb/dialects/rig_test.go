package dialects_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
	"kafka-adapter/internal/test/dbtest"
)

func TestMain(m *testing.M) {
	code := m.Run()
	dbtest.Stop()
	os.Exit(code)
}

// rig is a database, as the product and as its own client see it.
type rig struct {
	*testing.T
	judge *dbtest.Database
	db    *sqldb.DB
}

func each(t *testing.T, test func(*rig)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		test(&rig{t, d, open(t, sqldb.Settings{URL: d.URL})})
	})
}

// eachDialect is each without PgBouncer, for tests in which it does not matter how sessions are shared.
func eachDialect(t *testing.T, test func(*rig)) {
	t.Helper()
	for _, kind := range []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB} {
		t.Run(string(kind), func(t *testing.T) { test(newRig(t, kind)) })
	}
}

// eachServer is each without SQLite.
func eachServer(t *testing.T, test func(*rig)) {
	t.Helper()
	for _, kind := range []dbtest.Kind{dbtest.Postgres, dbtest.PgBouncer, dbtest.MariaDB} {
		t.Run(string(kind), func(t *testing.T) { test(newRig(t, kind)) })
	}
}

func newRig(t *testing.T, kind dbtest.Kind) *rig {
	t.Helper()
	d := dbtest.New(t, kind)
	return &rig{t, d, open(t, sqldb.Settings{URL: d.URL})}
}

func open(t testing.TB, settings sqldb.Settings) *sqldb.DB {
	t.Helper()
	db, err := dialects.Open(settings)
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func value(t testing.TB, source string) record.Value {
	t.Helper()
	v, err := json.Parse(nil, source)
	must(t, err)
	return v
}

func object(name string, v record.Value) record.Value {
	return record.NewObject([]record.Field{{Name: name, Value: v}})
}

func wantClass(t testing.TB, err error, class fault.Class, words string) {
	t.Helper()
	if err == nil || fault.Classify(err) != class || !strings.Contains(fault.Describe(err), words) {
		t.Fatalf("got class %d for %v, want class %d and %q", fault.Classify(err), err, class, words)
	}
}

// pick chooses by the dialect.
func (r *rig) pick(postgres, mysql, sqlite string) string {
	return map[sqldb.Name]string{sqldb.Postgres: postgres, sqldb.MySQL: mysql, sqldb.SQLite: sqlite}[r.db.Dialect()]
}

func (r *rig) exec(statements ...string) {
	r.Helper()
	r.judge.Exec(r, statements...)
}

func (r *rig) want(query string, rows ...string) {
	r.Helper()
	if diff := cmp.Diff(rows, r.judge.Rows(r, query)); diff != "" {
		r.Fatalf("%s (-want +got):\n%s", query, diff)
	}
}

func (r *rig) parse(sql string) *sqldb.Statement {
	r.Helper()
	statement, err := r.db.Parse(sql)
	must(r, err)
	return statement
}

func (r *rig) target(spec sqldb.TargetSpec) *sqldb.Target {
	r.Helper()
	target, err := r.db.Target(spec)
	must(r, err)
	return target
}

func (r *rig) begin(application string) *sqldb.Tx {
	r.Helper()
	tx, err := r.db.Begin(r.Context(), sqldb.TxOptions{Application: application})
	must(r, err)
	r.Cleanup(tx.Rollback)
	return tx
}

func (r *rig) add(batch *sqldb.Batch, unit int, target *sqldb.Target, source string, remove bool) {
	r.Helper()
	row, err := target.Append(r.Context(), nil, value(r, source), remove)
	must(r, err)
	batch.Add(unit, row)
}

// commit writes a batch, and returns the units that were refused.
func (r *rig) commit(batch *sqldb.Batch) (units []int) {
	r.Helper()
	tx := r.begin("")
	refusals, err := tx.Write(r.Context(), batch)
	must(r, err)
	must(r, tx.Commit(r.Context()))
	for _, refusal := range refusals {
		wantClass(r, refusal.Err, fault.BadData, "")
		units = append(units, refusal.Unit)
	}
	return units
}

// batch makes each object a unit.
func (r *rig) batch(spec sqldb.TargetSpec, objects ...string) *sqldb.Batch {
	r.Helper()
	batch := new(sqldb.Batch)
	target := r.target(spec)
	for unit, source := range objects {
		r.add(batch, unit, target, source, false)
	}
	return batch
}

func (r *rig) wantRefused(batch *sqldb.Batch, units ...int) {
	r.Helper()
	if got := r.commit(batch); !slices.Equal(got, units) {
		r.Fatalf("refused the units %v, want %v", got, units)
	}
}

// query returns the rows as JSON.
func (r *rig) query(sql string, args record.Value) (string, error) {
	return r.rows(r.parse(sql), args)
}

func (r *rig) rows(statement *sqldb.Statement, args record.Value) (string, error) {
	rows, err := r.db.Query(r.Context(), statement, args)
	if err != nil {
		return "", err
	}
	all, err := rows.All()
	if err != nil {
		return "", err
	}
	text, err := json.Append(nil, record.NewList(all))
	return string(text), err
}

func numbered(n int, format string) []string {
	objects := make([]string, n)
	for i := range objects {
		objects[i] = fmt.Sprintf(format, i)
	}
	return objects
}
