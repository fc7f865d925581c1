package sqldb

import (
	"strings"
	"testing"
)

var (
	likePostgres = Syntax{NameQuote: `"`, Numbered: true, EscapeStrings: true, DollarQuotes: true, NestedComments: true}
	likeMySQL    = Syntax{NameQuote: "`", Backslashes: true, Backticks: true, HashComments: true}
	likeSQLite   = Syntax{NameQuote: "`", Backticks: true, Brackets: true}
)

func TestOnlyParametersAreReplaced(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		source, want string
	}{
		{likePostgres, `select :a::int, :größe, :a; -- end`, `select $1::int, $2, $3`},
		{likePostgres, `select ':a''\', E'\':a', ":a", $x$:a$$;$x$, a$b$ ? :b`, `select ':a''\', E'\':a', ":a", $x$:a$$;$x$, a$b$ ? $1`},
		{likePostgres, "select /* /* :a */ :a */ x[1:n] -- :a\n:b", "select /* /* :a */ :a */ x[1:n] -- :a\n$1"},
		{likeMySQL, "select '\\':a', `:a`, 1--:b # :a", "select '\\':a', `:a`, 1--? # :a"},
		{likeSQLite, `select [:a], '\', :b /* /* */`, `select [:a], '\', ? /* /* */`},
		{likeSQLite, `select 1; drop table t`, "second statement"},
		{likeSQLite, `select ?`, "without a name"},
		{likePostgres, `select $1`, "without a name"},
		{likePostgres, `select 'a`, "not closed"},
		{likeMySQL, ` # nothing`, "empty"},
	} {
		statement, err := c.syntax.parse(c.source)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && statement.sql != c.want {
			t.Errorf("%s gave %+v, %v; want %s", c.source, statement, err, c.want)
		}
	}
}

func FuzzParameters(f *testing.F) {
	for _, seed := range []string{`select :a::int, ':b'`, "$x$ :a $x$ /* /* */ `", `E'\' [:a] -- ;`, "a;#:b",
		"insert into s.t (a, b) values (:a, coalesce(:b, 1) + :c) on conflict do update set a = :a where b in (:b, :c)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, syntax := range []Syntax{likePostgres, likeMySQL, likeSQLite} {
			statement, err := syntax.parse(text)
			if err == nil && len(statement.slots) == 0 && !strings.HasPrefix(text, statement.sql) {
				t.Fatalf("%q became %q", text, statement.sql)
			}
			if err == nil && len(syntax.outline(statement).aims) != len(statement.slots) {
				t.Fatalf("%q lacks an aim for a parameter", text)
			}
			// Whatever a quoted name holds, the parameter after it is the only one.
			start := "select " + syntax.Quote(text) + ", "
			statement, err = syntax.parse(start + ":only")
			if err != nil || statement.sql != start+syntax.placeholder(1) {
				t.Fatalf("%q gave %+v, %v", start, statement, err)
			}
		}
	})
}
