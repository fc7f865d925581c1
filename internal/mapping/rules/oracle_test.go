package rules_test

import (
	"kafka-adapter/internal/format/json"

	stdjson "encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"kafka-adapter/internal/test/testkit"
)

// likeExpr are rules that must give what plain expr gives, and fail where it fails.
// i and j are integers, k is one from 1 to 4, x and y are quarters (exact in
// binary), s and u are ASCII, p and q are booleans, ns and ms are lists of
// integers, ss of texts and os of objects, o is an object, and d and e are dates.
var likeExpr = strings.Split(strings.TrimSpace(`
[i + j, i - j, i * j, i / k, i % k, i ** k, k ^ -2, -i, +i, i..j]
[x + y, x - y, x * y, x / k, x + i, -x, i + j * k - x, -k ** 2]
[i == j, i != j, i < j, i <= j, i > j, i >= j, i < j < k, x == i, x != y, x < y, x >= i]
[s == u, s != u, s < u, s <= u, s > u, s >= u, s + u, s == nil, o.none == nil, i == nil]
[p == q, p != q, p and q, p && q, p or q, p || q, not p, !q, p ? i : j, p ?: q]
if p { i } else if q { j } else { k }
[ns == ms, ns != ms, o == os[0], o != {a: i}, {a: 1, b: 2} == {b: 2, a: 1}]
[i in ns, i not in ns, x in ns, i != 7, i in [7], s in ss, s in o, "a" in o, i in 1..3, i in o.none]
[s contains u, s startsWith u, s endsWith u, s not contains u, s matches "^a.*b", s matches u, o.none contains u]
[o.a, o["b"], o[s], o.none, o.none?.x, o.none?.x.y, o.none?.[0], o.a ?? j, o.none ?? o.nothing ?? j]
ns[i]
o.none.x
i % j
[ns[i:j], ns[i:], ns[:j], ns[:], s[i:j], s[i:], s[:j]]
let a = i + 1; let b = a * 2; a; [a, b, {a: a, "b c": b, (s + "!"): 1}]
ns | filter(# > i) | map(# * 2) | sum()
[string(i), string(s), string(p), upper(s), lower(s), trim(s), trim(s, u), trimPrefix(s, u), trimSuffix(s, u)]
[hasPrefix(s, u), hasSuffix(s, u), indexOf(s, u), lastIndexOf(s, u), len(s), len(s + "é")]
[split(s, u), split(s, u, k), join(ss), join(ss, u), replace(s, u, "xy"), replace(s, u, "", i)]
repeat(s, i)
[toBase64(s), fromBase64(toBase64(s)), fromJSON(toJSON(os)), toJSON(s), toJSON(x)]
[abs(x), abs(i), ceil(x), floor(x), round(x), int(x), int(string(i)), float(i), float(string(x))]
[min(i, j, x), max(i, j, x), min(ns), max(ns), max(ns, k), mean(concat(ns, [k])), median(concat(ns, [k]))]
[all(ns, # > i), any(ns, # > i), none(ns, # > i), one(ns, # > i), count(ns, # > i), count([p, q])]
[find(ns, # > i), findIndex(ns, # > i), findLast(ns, # > i), findLastIndex(ns, # > i)]
[filter(os, .a > i), map(os, .b + s), map(ns, # * #index), map(ns, {let n = #; filter(ms, # > n)})]
[sum(ns), sum(os, .a * x), reduce(ns, #acc * 2 + #, i), reduce(ss, #acc + #, "")]
reduce(ns, #acc - #)
[sort(ns), sort(ns, "desc"), sort(ss), map(sortBy(os, .a), .a), map(sortBy(os, .b, "desc"), .b), groupBy(os, .b)[s]]
[len(ns), len(o), first(ns), last(ns), get(ns, i), get(o, s), get(o, "a"), reverse(ns), uniq(ns), uniq(os)]
take(ns, i)
[concat(ns, ms, ss), flatten([ns, [ms, [i]], j])]
[sort(keys(o)), len(values(o)), len(toPairs(o)), fromPairs(toPairs(o)).a, fromPairs([[s, i], [u, j]])[s], merge(o, {a: j, c: k}).a]
[type(s), type(p), type(ns), type(o), type(nil)]
[date(d) < date(e), date(d) == date(e), date(d) >= date(e), date(d) + duration("90m"), date(d) - duration("1h")]
[(date(d) - date(e)).Hours(), (duration("1h") + duration("5m")).Minutes(), (duration("2s") * k).Seconds(), duration("1h") > duration("5m")]
let t = date(d); [t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), int(t.Weekday()), t.YearDay(), t.Unix(), t.UnixMilli()]
let t = date(d); [t.Format("02.01.2006 15:04"), t.AddDate(0, 0, k), date(d[:8] + "28").AddDate(i, j, k), t.UTC(), t.In(timezone("Europe/Berlin"))]
[date(d[:10]), date(d[:10], "2006-01-02"), date(d[:10], "2006-01-02", "America/New_York")]
`), "\n")

func plainValues(t *rapid.T) map[string]any {
	integer, text := rapid.IntRange(-8, 8), rapid.StringMatching(`[abA ,]{0,5}`)
	quarter := rapid.Map(rapid.IntRange(-40, 40), func(n int) float64 { return float64(n) / 4 })
	object := rapid.Custom(func(t *rapid.T) map[string]any {
		return map[string]any{"a": integer.Draw(t, "a"), "b": text.Draw(t, "b")}
	})
	date := rapid.Map(rapid.Int64Range(0, 4e9), func(n int64) string {
		return time.Unix(n, 0).In(time.FixedZone("", int(n%3)*3600)).Format(time.RFC3339)
	})
	values := map[string]any{}
	for _, group := range []struct {
		names string
		from  *rapid.Generator[any]
	}{
		{"i j", integer.AsAny()}, {"k", rapid.IntRange(1, 4).AsAny()}, {"x y", quarter.AsAny()}, {"s u", text.AsAny()},
		{"p q", rapid.Bool().AsAny()}, {"o", object.AsAny()}, {"d e", date.AsAny()},
		{"ns ms", rapid.SliceOfN(integer.AsAny(), 0, 5).AsAny()}, {"ss", rapid.SliceOfN(text.AsAny(), 0, 4).AsAny()},
		{"os", rapid.SliceOfN(object.AsAny(), 1, 4).AsAny()},
	} {
		for _, name := range strings.Fields(group.names) {
			values[name] = group.from.Draw(t, name)
		}
	}
	return values
}

func marshal(t testkit.T, v any) string {
	text, err := stdjson.Marshal(v)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

func unmarshal(t testkit.T, text string) (v any) {
	// expr gives an empty list as nil now and then.
	if err := stdjson.Unmarshal([]byte(strings.ReplaceAll(text, "[]", "null")), &v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// agree reports whether the rule succeeded.
func agree(t *rapid.T, source string, values map[string]any) bool {
	want, wantErr := expr.Eval(source, values)
	got, err := evaluate(source, decode(t, json.Format, marshal(t, values)), nil)
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("%s\nwe: %s, %v\nexpr: %v, %v", source, got, err, want, wantErr)
	}
	if err != nil {
		return false
	}
	if diff := cmp.Diff(unmarshal(t, marshal(t, want)), unmarshal(t, got), cmpopts.EquateApprox(1e-12, 1e-12)); diff != "" {
		t.Fatalf("%s (-expr +we)\n%s", source, diff)
	}
	return true
}

func TestOperatorsAndFunctionsAgreeWithExpr(t *testing.T) {
	succeeded := map[string]bool{"o.none.x": true}
	rapid.Check(t, func(t *rapid.T) {
		values := plainValues(t)
		for _, source := range likeExpr {
			succeeded[source] = agree(t, source, values) || succeeded[source]
		}
	})
	for source, ok := range succeeded {
		if !ok {
			t.Errorf("always fails, and so compares nothing: %s", source)
		}
	}
}

// grammar makes rules of a type: N a number, C a condition, S a text, L a list of numbers.
var grammar = map[rune][]string{
	'N': {"i", "x", "2.5", "(N + N)", "N - N", "N * k", "(C ? N : N)", "len(S)", "sum(L, # * N)", "count(L, # < N)", "max(N, N)", "(first(L) ?? (N))", "abs(N)", "floor(N)"},
	'C': {"p", "q", "true", "(N < N)", "(N == N)", "(N != N)", "(S >= S)", "C and C", "C or C", "not (C)", "(N in L)", "(S contains S)", "any(L, # > N)"},
	'S': {"s", "u", `"a"`, "S + S", "upper(S)", "trim(S)", "(S)[i:j]", "(C ? S : S)", "replace(S, S, S)"},
	'L': {"ns", "ms", "[i, x]", "[N, N]", "map(L, # + N)", "filter(L, C)", "concat([k], L, L)", "reverse(L)", "(L)[i:]", "sortBy(L, -#)"},
}

func randomRule(t *rapid.T, kind rune, depth int) string {
	forms := grammar[kind]
	if depth == 0 {
		forms = forms[:3]
	}
	form := rapid.SampledFrom(forms).Draw(t, "form")
	var rule strings.Builder
	for _, r := range form {
		if grammar[r] != nil {
			rule.WriteString(randomRule(t, r, depth-1))
		} else {
			rule.WriteRune(r)
		}
	}
	return rule.String()
}

func TestRandomRulesAgreeWithExpr(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := plainValues(t)
		for _, kind := range "NCSL" {
			if source := randomRule(t, kind, 4); !agree(t, source, values) {
				t.Fatalf("fails in both, and so compares nothing: %s", source)
			}
		}
	})
}

// Plain expr rounds to binary, so fractions judge the decimals, on both sides of int64's limits.
func TestArithmeticIsExact(t *testing.T) {
	number := rapid.OneOf(
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?(e-?[0-9])?`),
		rapid.StringMatching(`-?(9{17,19}|922337203685477580[78]|3037000(499|500)|0\.0{15,18}[15])`),
	)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			checkArithmetic(t, number.Draw(t, "a"), number.Draw(t, "b"))
		}
	})
}

func checkArithmetic(t *rapid.T, first, second string) {
	rat := func(text string) *big.Rat { r, _ := new(big.Rat).SetString(text); return r }
	a, b := rat(first), rat(second)
	product := new(big.Rat).Mul(a, b)
	want := map[string]*big.Rat{
		"a + b":                       new(big.Rat).Add(a, b),
		"a - b":                       new(big.Rat).Sub(a, b),
		"a * b":                       product,
		"a * b + a * b":               new(big.Rat).Add(product, product),
		"-(a * b) - a * b":            new(big.Rat).Mul(product, rat("-2")),
		"a ** 2":                      new(big.Rat).Mul(a, a),
		"round(a, 2)":                 rat(a.FloatString(2)),
		"round(a * b)":                rat(product.FloatString(0)),
		"a < b ? -1 : a == b ? 0 : 1": big.NewRat(int64(a.Cmp(b)), 1),
	}
	if b.Sign() != 0 {
		quotient := new(big.Rat).Quo(a, b)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		want["a / b"], want["a % b"] = rat(quotient.FloatString(16)), new(big.Rat).Sub(a, whole.Mul(whole, b))
	}
	vars := decode(t, json.Format, fmt.Sprintf(`{"a":%s,"b":%s}`, first, second))
	for source, exact := range want {
		if got, err := evaluate(source, vars, nil); err != nil || rat(got).Cmp(exact) != 0 {
			t.Fatalf("%s with %s and %s: got %s, %v; want %s", source, first, second, got, err, exact.FloatString(45))
		}
	}
}
