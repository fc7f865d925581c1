package dialects_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// roundTrip writes v singly and in each kind of bulk, and returns what all the rows hold, or the refusal.
func (r *rig) roundTrip(table string, v record.Value) (record.Value, error) {
	r.Helper()
	target := r.target(sqldb.TargetSpec{Table: table})
	row, err := target.Append(r.Context(), nil, object("v", v), false)
	if err != nil {
		return v, err
	}
	tx := r.begin("")
	defer tx.Rollback()
	sizes := []int{1, 8, 200}
	if r.db.Dialect() == sqldb.SQLite { // it has only one way
		sizes = sizes[:1]
	}
	for _, n := range sizes {
		var batch sqldb.Batch
		for range n {
			batch.Add(0, row)
		}
		refusals, err := tx.Write(r.Context(), &batch)
		must(r, err)
		if len(refusals) > 0 && n == 1 {
			return v, refusals[0].Err
		}
	}
	rows, err := tx.Query(r.Context(), r.parse("SELECT v FROM "+table), record.Value{})
	must(r, err)
	all, err := rows.All()
	must(r, err)
	first, _ := all[0].Get("v")
	for _, row := range all {
		if other, _ := row.Get("v"); spell(other) != spell(first) {
			r.Fatalf("one row holds %s, and another %s", spell(first), spell(other))
		}
	}
	return first, nil
}

func spell(v record.Value) string {
	if v.Binary() {
		return strconv.QuoteToASCII(v.Text())
	}
	text, _ := json.Append(nil, v)
	return string(text)
}

const refused = "refused"

func TestValuesComeBackAsTheyWentInOrAreRefused(t *testing.T) {
	const digits38 = "1234567890123456789012345678.0123456789"
	eachDialect(t, func(r *rig) {
		cases := map[string][][2]string{
			"decimal(38,10)": {{digits38, r.pick(digits38, digits38, refused)}, {"1e29", refused}},
			"decimal(5,2)": {
				{"1.005", refused}, {"1.500", "1.50"}, {"-999.99", "-999.99"}, {"1000", refused}, {`"12.3"`, "12.30"},
				{"1e2", "100.00"}, {"1e-3", refused}, {"0", "0.00"}, {`"x"`, refused}, {"null", "null"}, {"1e999999999", refused},
			},
			"bigint":                        {{"9223372036854775807", "9223372036854775807"}, {"9223372036854775808", refused}, {"1.5", refused}, {"7.0", "7"}, {`""`, refused}},
			"double precision":              {{"0.1", "0.1"}, {"0.12345678901234567891", refused}, {"9007199254740993", refused}, {"1e999", refused}},
			"varchar(3)":                    {{`"😀é漢"`, `"😀é漢"`}, {`"abcd"`, refused}, {`"abc "`, refused}, {`""`, `""`}, {`"\t\n\\"`, `"\t\n\\"`}, {"7e0", `"7e0"`}},
			"text":                          {{digits38, `"` + digits38 + `"`}, {`"\\."`, `"\\."`}, {`"a\u0000b"`, r.pick(refused, `"a\u0000b"`, `"a\u0000b"`)}},
			r.pick("bytea", "blob", "blob"): {{`"AP8="`, refused}},
			"boolean":                       {{"true", r.pick("true", "1", "true")}, {`"maybe"`, refused}},
			"date":                          {{`"2024-02-29"`, `"2024-02-29T00:00:00Z"`}, {`"2024-02-29T10:00:00Z"`, refused}, {`"2023-02-29"`, refused}, {"19000", refused}},
			r.pick("timestamp(3)", "datetime(3)", "datetime"): {
				{`"2024-06-01T12:00:00.123+02:00"`, `"2024-06-01T10:00:00.123Z"`},
				{`"2024-06-01T12:00:00.1234Z"`, r.pick(refused, refused, `"2024-06-01T12:00:00.1234Z"`)},
			},
			r.pick("timestamptz", "timestamp(6) NULL", "timestamp"): {{`"2024-06-01T12:00:00-09:30"`, `"2024-06-01T21:30:00Z"`}},
			"time": {{`"09:30:00"`, `"09:30:00"`}, {`"09:30:00+02:00"`, r.pick(refused, refused, `"09:30:00+02:00"`)}},
			"json": {{`{"a":[1.10,"😀\n",null]}`, `{"a":[1.10,"😀\n",null]}`}, {`"text"`, `"text"`}},
		}
		if r.db.Dialect() == sqldb.Postgres {
			r.exec("CREATE DOMAIN short AS varchar(3)", "CREATE TYPE mood AS ENUM ('ok')")
			cases["varchar(3)[]"] = [][2]string{{`["a,\"",null,"}\\"]`, `["a,\"",null,"}\\"]`}, {`["abcd"]`, refused}, {`[]`, `[]`}}
			cases["numeric(5,2)[]"] = [][2]string{{`[[1.5],[2]]`, `[[1.50],[2.00]]`}, {`[1.005]`, refused}}
			cases["short"] = [][2]string{{`"abc"`, `"abc"`}, {`"abcd"`, refused}}
			cases["char(3)"] = [][2]string{{`"abc"`, `"abc"`}}
			cases["mood"] = [][2]string{{`"ok"`, `"ok"`}, {`"bad"`, refused}}
			cases["numeric(3,-2)"] = [][2]string{{"1200", "1200"}, {"1250", refused}, {"0", "0"}}
		}
		for i, declared := range slices.Sorted(maps.Keys(cases)) {
			_, err := r.db.Exec(r.Context(), r.parse(fmt.Sprintf("CREATE TABLE t%d (v %s)", i, declared)), record.Value{})
			must(r, err)
		}
		for i, declared := range slices.Sorted(maps.Keys(cases)) {
			table := fmt.Sprint("t", i)
			for _, c := range cases[declared] {
				v, err := r.roundTrip(table, value(r, c[0]))
				got := spell(v)
				if fault.IsData(err) {
					got = refused
				} else {
					must(r, err)
				}
				if got != c[1] {
					r.Errorf("%s in %s came back as %s (%v), want %s", c[0], declared, got, err, c[1])
				}
			}
		}
	})
}

func TestRandomBytesAndDecimalsComeBack(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE b (v "+r.pick("bytea", "blob", "blob")+")", "CREATE TABLE d (v "+r.pick("numeric(38,9)", "decimal(38,9)", "text")+")")
		random := rand.New(rand.NewPCG(1, 2))
		for size := range 8 {
			data := make([]byte, size*size*8)
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			got, err := r.roundTrip("b", record.NewBinary(string(data)))
			if err != nil || got.Kind() != record.Text || got.Text() != string(data) {
				r.Errorf("%x came back as %x: %v", data, got.Text(), err)
			}
			number := fmt.Sprintf("-9%014d%014d.%09d", random.Int64N(1e14), random.Int64N(1e14), random.Int64N(1e9))
			got, err = r.roundTrip("d", value(r, number))
			if err != nil || strings.Trim(spell(got), `"`) != number {
				r.Errorf("%s came back as %s: %v", number, spell(got), err)
			}
		}
	})
}

func TestTextIsNotTakenForTheJSONOfAnotherTable(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE a (v json)", "CREATE TABLE b (v text)", "INSERT INTO a VALUES ('[1]')", "INSERT INTO b VALUES ('[1]')")
		for sql, want := range map[string]string{
			"SELECT x.* FROM a x": `[{"v":[1]}]`, "SELECT * FROM b": `[{"v":"[1]"}]`, "SELECT b.v FROM a, b": `[{"v":"[1]"}]`,
			"SELECT v AS w, a.v x FROM a": `[{"w":[1],"x":[1]}]`, "SELECT lower(v) AS v FROM b": `[{"v":"[1]"}]`,
		} {
			if got, err := r.query(sql, record.Value{}); got != want {
				r.Errorf("%s gave %s (%v), want %s", sql, got, err, want)
			}
		}
	})
}

func TestAColumnWithoutAZoneIsInTheDatabasesZone(t *testing.T) {
	each(t, func(r *rig) {
		r.db = open(r, sqldb.Settings{URL: r.judge.URL, Zone: "Europe/Berlin"})
		r.exec("CREATE TABLE t (v " + r.pick("timestamp", "datetime", "datetime") + ")")
		const first, second = `"2024-10-27T02:30:00+02:00"`, `"2024-10-27T02:30:00+01:00"`
		for _, moment := range []string{first, second} {
			got, err := r.roundTrip("t", value(r, moment))
			if err == nil && spell(got) != moment || err != nil && (moment == first || !fault.IsData(err)) {
				r.Errorf("%s came back as %s: %v", moment, spell(got), err)
			}
		}
		r.wantRefused(r.batch(sqldb.TargetSpec{Table: "t"}, `{"v":"2024-06-01T10:00:00Z"}`, `{"v":"2024-06-01 12:00:00"}`))
		r.want("SELECT count(*) FROM t WHERE v = '2024-06-01 12:00:00'", "2")
		at := object("at", record.NewTime(time.Date(2024, 6, 1, 10, 0, 0, 0, time.UTC)))
		got, err := r.query("SELECT v FROM t WHERE v = :at LIMIT 1", at)
		if err != nil || got != `[{"v":"2024-06-01T12:00:00+02:00"}]` {
			r.Errorf("got %s, %v", got, err)
		}
	})
}

func TestACellThatHoldsJSONIsStoredAsJSON(t *testing.T) {
	eachDialect(t, func(r *rig) {
		r.exec("CREATE TABLE t (v json)")
		for cell, want := range map[string]string{`{"a": [1]}`: `{"a":[1]}`, `plain`: `"plain"`, `{"a"`: refused} {
			v, err := r.roundTrip("t", record.NewUntyped(cell))
			if got := spell(v); got != want && (want != refused || !fault.IsData(err)) {
				r.Errorf("%s came back as %s (%v), want %s", cell, got, err, want)
			}
		}
	})
}
