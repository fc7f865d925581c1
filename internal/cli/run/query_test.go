package run_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
)

func init() { kafkatest.AtExit(dbtest.Stop) }

const inShop = "databases: {shop: {url: '%url%'}}\n"

func eachVATTable(t *testing.T, test func(*bench, *dbtest.Database)) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE vat (id integer PRIMARY KEY, country varchar(20), rate decimal(5,2), since date)",
			"INSERT INTO vat VALUES (1, 'DE', 19.25, '2007-01-01'), (2, 'FR', 20.75, '2014-01-01')")
		b := benchOn(t, kafkatest.ForState(t))
		b.resources["url"] = d.URL
		test(b, d)
	})
}

func (b *bench) wantPrinted(want string) {
	b.Helper()
	if got := b.stdout.String(); !strings.HasSuffix(got, want) {
		b.Errorf("it printed %q, want %q", got, want)
	}
}

func TestAQueryIsInputOneAndALookUpTable(t *testing.T) {
	eachVATTable(t, func(b *bench, _ *dbtest.Database) {
		const text = inShop + `
inputs:
  - {name: row, database: shop, query: select country from vat order by id desc}
  - {name: vat, database: shop, query: select * from vat, index: country}
outputs:
  - {file: "-", format: json, rule: 'let v = vat[row.value.country]; [v.rate * 2, v.since.Year()]'}`
		b.mustRun(text)
		b.wantPrinted("[41.50,2014]\n[38.50,2007]\n")
		b.mustRun(text, "-IF1", b.write("rows.jsonl", `{"country":"DE"}`))
		b.wantPrinted("2007]\n[38.50,2007]\n")
	})
}

func TestAQueryNamesWhatIsWrong(t *testing.T) {
	eachVATTable(t, func(b *bench, d *dbtest.Database) {
		for card, want := range map[string]string{
			"query: select * from vat order by id":      "database shop: row 2",
			"query: select * from missing":              "missing",
			"query: 'select * from vat where id = :id'": "nothing gives the query a value for :id",
			"query: delete from vat":                    "query",
			"name: in1":                                 "does not say what to read",
			"query: select 1, done: delete":             "belongs to an outbox",
			"outbox: vat":                               "add done: delete",
			"outbox: vat, done: delete":                 "give an output a -TID",
		} {
			err := b.run(inShop + "inputs: [{database: shop, " + card + `}]
outputs: [{file: "-", rule: 'in1.value.id == 2 ? FAIL("no") : ""'}]`)
			if err == nil || !strings.Contains(fault.Describe(err), want) {
				b.Errorf("%s gave %v, want %q", card, err, want)
			}
		}
		if rows := d.Rows(b.T, "SELECT id FROM vat"); len(rows) != 2 {
			b.Errorf("the table has %v", rows)
		}
	})
}

func TestRulesQueryADatabase(t *testing.T) {
	eachVATTable(t, func(b *bench, d *dbtest.Database) {
		call := func(rule string) error {
			return b.run(inShop + "outputs:\n  - file: '-'\n    format: json\n    rule: |\n      " + rule)
		}
		const byCountry = `DBLOOKUP("select rate from vat where country = :c", "shop", {c: %q})`
		b.exits(0, call(fmt.Sprintf("["+byCountry+", "+byCountry+"]", "DE", "x' or ''='")))
		b.wantPrinted(`[{"rate":19.25},null]` + "\n")
		b.exits(0, call(`map(DBQUERY("select country from vat where id >= :id order by id", "shop", {id: 1}), .country)`))
		b.wantPrinted(`["DE","FR"]` + "\n")
		for rule, want := range map[string]string{
			`DBLOOKUP("select * from vat", "shop")`:                        "more than one row",
			`DBLOOKUP("select * from vat where id = " + uuid(), "shop")`:   "must be written in quotes",
			`DBLOOKUP("select * from vat where id = :id", "shop", {n: 1})`: "nothing gives a value for :id",
			`DBQUERY("select 1", "shops")`:                                 `no database "shops"`,
			`DBQUERY("delete from vat returning id", "shop")`:              "DBQUERY",
		} {
			if err := call(rule); err == nil || !strings.Contains(err.Error(), want) {
				b.Errorf("%s gave %v, want %q", rule, err, want)
			}
		}
		if rows := d.Rows(b.T, "SELECT id FROM vat"); len(rows) != 2 {
			b.Errorf("the table has %v", rows)
		}
	})
}

func TestADatabaseThatIsAwaySetsNoMessageAside(t *testing.T) {
	b := newBench(t)
	b.produce("1")
	b.resources["url"] = "postgres://app@127.0.0.1:1/shop"
	const text = inShop + `
scope: burst
inputs: [{kafka: "%from% -ETP %failed%"}]
outputs: [{kafka: "%to%", format: json, rule: 'DBLOOKUP("select 1", "shop")'}]`
	b.exits(12, b.run(text), "DBLOOKUP", "database shop")
	b.wantValues(b.failed)
	b.wantOffset(0)
	m, err := mapping.Load(b.path("test.map.yaml"), mapping.LoadOptions{Resources: b.resources})
	if err != nil || m.Computes() {
		t.Errorf("the map counts as one that only computes: %v", err)
	}
}

func TestAQueryHoldsOneRowAtATime(t *testing.T) {
	b := offline(t)
	b.resources["url"] = dbtest.New(t, dbtest.SQLite).URL
	path := b.write("test.map.yaml", inShop+`
inputs:
  - database: shop
    query: with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000) select i, hex(zeroblob(10000)) as pad from n
outputs: [{file: "-", rule: in1.value.i}]`)
	m, err := mapping.Load(path, mapping.LoadOptions{Resources: b.resources})
	b.exits(0, err)
	env := new(card.Env)
	env.Prepare(m.Deck(false))
	defer env.Close()
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := held()
	content, err := m.First().Card.(card.Opener).Open(t.Context(), env, nil)
	b.exits(0, err)
	defer func() { _ = content.Close() }()
	for range 4000 {
		_, err := content.Rows.Read(t.Context(), nil)
		b.exits(0, err)
	}
	if grown := held() - before; grown > 30<<20 {
		t.Errorf("100 MB of rows hold %d bytes", grown)
	}
}

func TestARunEmptiesAnOutbox(t *testing.T) {
	eachVATTable(t, func(b *bench, d *dbtest.Database) {
		values, want := []string{"(3, 'XX', NULL, NULL)"}, []string{"1 2007", "2 2014"}
		for id := 4; id < 500; id++ {
			values, want = append(values, fmt.Sprintf("(%d, 'DE', 1, '2020-02-02')", id)), append(want, fmt.Sprint(id, " 2020"))
		}
		d.Exec(b.T, "INSERT INTO vat VALUES "+strings.Join(values, ","))
		const text = inShop + `
inputs: [{database: shop, outbox: vat, done: delete, KEYS}]
outputs: [{kafka: "%to% -TID %group%", format: text, rule: 'in1.key + " " + string(in1.value.since.Year())'}]`
		stopping, going := strings.Replace(text, "KEYS", "id: id", 1), strings.Replace(text, "KEYS", `failed: "%failed%"`, 1)
		left := func(want int) {
			b.Helper()
			if got := len(d.Rows(b.T, "SELECT id FROM vat")); got != want {
				b.Fatalf("%d rows are left, want %d", got, want)
			}
		}
		b.dryRun = true
		b.mustRun(going)
		left(499)
		if !strings.Contains(b.stdout.String(), "499 2020") {
			b.Errorf("the dry run printed %.300s", b.stdout.String())
		}
		b.dryRun = false
		if err := b.run(stopping); err == nil || !strings.Contains(err.Error(), "outbox vat, id 3: ") {
			b.Errorf("a bad row gave %v", err)
		}
		left(497)
		b.mustRun(going)
		left(0)
		b.mustRun(going)
		b.wantValues(b.out, want...)
		b.wantValues(b.failed, `{"id":3,"country":"XX","rate":null,"since":null}`)
	})
}
