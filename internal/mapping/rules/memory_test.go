package rules_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// evaluateWithin runs a rule over the fields of vars, on the heap and with a lower limit.
func evaluateWithin(limit int, source string, vars record.Value) (string, error) {
	var scope rules.Scope
	var state rules.State
	for _, field := range vars.Fields() {
		scope.Names, state.Vars = append(scope.Names, field.Name), append(state.Vars, field.Value)
	}
	rule, err := rules.Compile(source, scope)
	if err != nil {
		return "", err
	}
	state.SetLimit(limit)
	result, err := rule.Eval(&state)
	if err != nil {
		return "", err
	}
	text, err := json.Append(nil, result)
	return string(text), err
}

func TestResultsAreTheSameOnTheHeap(t *testing.T) {
	for _, test := range results {
		if got, err := evaluateWithin(1<<20, test[0], samples(t)); err != nil || got != test[1] {
			t.Errorf("%s\n got %s, %v\nwant %s", test[0], got, err, test[1])
		}
	}
}

func TestAllThatARuleBuildsCounts(t *testing.T) {
	const given = `let s = repeat("a ", 600); let l = 1..100; let o = fromPairs(map(1..200, [#, 1])); let j = toJSON(l); `
	for _, built := range []string{
		`s + "x"`, `"x" + s`, `upper(s)`, `lower(s)`, `repeat(s, 2)`, `replace(s, "a", "b")`, `padLeft(1, 2000)`, `padRight(1, 2000)`,
		`join([s, s])`, `split(s, " ")`, `toJSON(s)`, `fromJSON(j)`, `toBase64(s)`, `fromBase64(s)`, `now().Format("2006" + s)`,
		`1..100`, `concat(l, l)`, `concat([1], l)`, `flatten(l)`, `reverse(l)`, `sort(l)`, `uniq(l)`, `map(l, #)`, `filter(l, true)`,
		`sortBy(l, #)`, `groupBy(l, 1)`, `reduce(l, [#acc], 1)`, `reduce(l, ({a: #acc}), 1)`, `reduce(l, ({(#): #acc}), 1)`,
		`keys(o)`, `values(o)`, `toPairs(o)`, `fromPairs(toPairs(o))`, `merge(o, {a: 1})`, `merge(o, {"1": 2})`, `merge({}, o)`, `omit(o, "1")`,
		`9 ** 999`, `round(1, 999)`, `sum([9 ** 999])`,
	} {
		_, err := evaluateWithin(128<<10, given+`len(map(1..300, (`+built+`)))`, record.Value{})
		if fault.KindOf(err) != fault.BadOutput || !strings.Contains(err.Error(), "limit of 512 MiB") {
			t.Errorf("keeping %s: %v", built, err)
		}
		for _, loop := range []string{
			`len(map(1..300, type(%s)))`, `count(1..300, (%s) != nil)`, `sum(1..300, (%s) == nil ? 0 : 1)`,
			`reduce(1..300, (%s) == nil ? 0 : #acc + 1, 0)`,
		} {
			source := fmt.Sprintf(loop, built)
			if got, err := evaluateWithin(128<<10, given+source, record.Value{}); err != nil || got != "300" {
				t.Errorf("%s: %s, %v", source, got, err)
			}
		}
	}
}

func TestVALIDGivesBackWhatAFailureBuilt(t *testing.T) {
	const source = `VALID(map(1..99, repeat("x", 99999)), len(repeat("y", 900000)))`
	if got, err := evaluateWithin(1<<20, source, record.Value{}); err != nil || got != "900000" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAddingInPlaceChangesNoOtherValue(t *testing.T) {
	for _, c := range [][2]string{
		{`let a = reduce(1..100, concat(#acc, [#]), []); let b = concat(a, ["b"]); let c = concat(a, ["c"]); let d = concat(a[:99], ["d"]);
		  [a[99:], b[99:], c[99:], d[99:], len(concat(b, b))]`, `[[100],[100,"b"],[100,"c"],["d"],202]`},
		{`let a = repeat("x", 600) + "1" + "2"; let b = a + "b"; let c = a + "c"; let d = a[:601] + "d";
		  [a[600:], b[600:], c[600:], d[600:]]`, `["12","12b","12c","1d"]`},
		{`let a = merge(fromPairs(map(1..200, [#, #])), {z: 0}); let b = merge(a, {b: 1}); let c = merge(a, {c: 2}); let d = merge(c, {d: 3, z: 9});
		  map(1..40, map([a, b, c, d], [len(#), .b, .c, .d, .z]))[39]`, `[[201,null,null,null,0],[202,1,null,null,0],[202,null,2,null,0],[203,null,2,3,9]]`},
	} {
		if got, err := evaluateWithin(1<<20, c[0], record.Value{}); err != nil || got != c[1] {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestSlicesOfLongTextCountCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		chars := make([]string, 400+random.IntN(600))
		for i := range chars {
			chars[i] = []string{"a", "ä", "€", "😀", "\xff"}[random.IntN(5)]
		}
		var cuts []record.Value
		for range 100 {
			to := random.IntN(len(chars) + 1)
			from := random.IntN(to + 1)
			cuts = append(cuts, record.NewList([]record.Value{
				record.NewInt(int64(from)), record.NewInt(int64(to)), record.NewText(strings.Join(chars[from:to], "")),
			}))
		}
		vars := record.NewObject([]record.Field{
			{Name: "s", Value: record.NewText(strings.Join(chars, ""))}, {Name: "cuts", Value: record.NewList(cuts)},
		})
		const source = `count(cuts, s[#[0]:#[1]] == #[2] and s[:#[1]][#[0]:] == #[2] and len(s[#[0]:#[1]]) == #[1] - #[0])`
		if got, err := evaluate(source, vars, nil); err != nil || got != "100" {
			t.Fatalf("%s of 100 slices are right, %v", got, err)
		}
	}
}

func TestVeryDeepValuesAreRefused(t *testing.T) {
	for _, use := range []string{`deep == deep`, `deep in [deep]`, `uniq([deep])`, `flatten(deep)`, `max(deep)`} {
		_, err := evaluate(`let deep = reduce(1..100002, [#acc], 1); `+use, record.Value{}, nil)
		if fault.KindOf(err) != fault.BadOutput || !strings.Contains(err.Error(), "100,000 levels") {
			t.Errorf("%s: %v", use, err)
		}
	}
}
