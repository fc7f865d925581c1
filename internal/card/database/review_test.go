package database

import (
	"slices"
	"testing"
)

func TestTheTablesOfAStatementAreFound(t *testing.T) {
	for sql, want := range map[string]bool{
		"select * from orders":                                  true,
		`SELECT 1 FROM vat v JOIN shop."Orders" o ON o.a = v.a`: true,
		"select 1 from vat, `orders` where a in (1, 2)":         true,
		"select (select max(id) from only orders) from vat":     true,
		"select 1 from (select 1 from vat) v, orders":           true,
		"select 1 from (vat cross join rates, orders)":          true,
		"orders": true,
		"select country, orders from vat order by a, orders":   false,
		"select 'from orders' from vat -- join orders":         false,
		"select 1 from vat join rates on max(a, orders) = 1":   false,
		"select 1 from old_orders /* from orders */ as orders": false,
		"(select 1 from vat))":                                 false,
	} {
		if got := slices.ContainsFunc(tablesRead(sql), func(table string) bool { return sameTable(table, "orders") }); got != want {
			t.Errorf("%s reads %q", sql, tablesRead(sql))
		}
	}
	for _, sql := range []string{
		"insert into orders select :id from vat on conflict (id) do update set a = 1",
		"UPDATE orders SET a = (SELECT 1 FROM vat)",
		"delete from orders where id in (select id from vat)",
	} {
		if got := tablesWritten(sql); !slices.Equal(got, []string{"orders"}) {
			t.Errorf("%s writes %q", sql, got)
		}
	}
}
