package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

const taxLibrary = `rate(country): country == "DE" ? 0.19 : 0.20
vat(net, country): round(net * rate(country), 2)
total(items): sum(items, .price * .qty)
minus(a, b): let order = a - b; order
twice(x): [x, x]
same(x): x
two(): 2
alert(region, text): PUT("KAFKA", "-TP alerts-" + region, text)
send(command): PUT("KAFKA", command, "x")
forward(command): send(command)
stop(): FAIL("stop")
buyer(message): message.value.buyer
unused(x): 1
seldom(x): false ? x : 1
either(a, b): a ?? b
each(items, x): map(items, x)
caught(x): VALID(x, 0)
through(x): caught(x) + unused(1)`

// define reads one function from each line of a file called lib.
func define(library string) (*rules.Functions, error) {
	functions := new(rules.Functions)
	for i, text := range strings.Split(library, "\n") {
		signature, body, _ := strings.Cut(text, ": ")
		locate := func(_, column int) string { return fmt.Sprintf("lib:%d:%d", i+1, column) }
		if err := functions.Define(signature, body, locate); err != nil {
			return nil, err
		}
	}
	return functions, functions.Check()
}

func compileWith(library, source string, host *fakeHost) (*rules.Rule, error) {
	functions, err := define(library)
	if err != nil {
		return nil, err
	}
	return rules.Compile(source, rules.Scope{Names: []string{"order"}, Functions: functions, Prepare: host.prepare})
}

func evaluateWith(order record.Value, library, source string, host *fakeHost) (string, error) {
	rule, err := compileWith(library, source, host)
	if err != nil {
		return "", err
	}
	result, err := rule.Eval(&rules.State{Vars: []record.Value{order}, Host: host})
	if err != nil {
		return "", err
	}
	text, err := json.Append(nil, result)
	return string(text), err
}

func sampleOrder(t testing.TB) record.Value {
	order, _ := samples(t).Get("order")
	return order
}

var calls = []struct{ rule, want, queued string }{
	{`vat(total(order.value.items), "DE")`, `7.62`, ""},
	{`minus(minus(10, 1), minus(5, two()))`, `6`, ""},
	{`let a = 1; let b = 5; [minus(b, a), a, b]`, `[4,1,5]`, ""},
	{`map([1, 2], minus(total([{price: #, qty: 10}]), #index) + same(#))`, `[11,21]`, ""},
	{`100 | vat("FR")`, `20.00`, ""},
	{`same(order.value.none?.a) ?? same(order).key`, `"7"`, ""},
	{`VALID(unused(1 / 0), LASTERRORMSG())`, `"division by zero"`, ""},
	{`let none = nil; [VALID(seldom(none.a), 2), VALID(either(1, none.a), 2), VALID(each([], none.a), 2), VALID(through(none.a), 2), VALID(unused(none.a), 2)]`, `[2,2,2,2,2]`, ""},
	{`twice(alert(order.value.region, "a"))`, `[null,null]`, "-TP alerts-{eu}=a"},
	{`VALID([alert("a", "a"), 1 / 0], alert("b", "b"))`, `null`, "-TP alerts-b=b"},
	{`forward("-TP quoted")`, `null`, "-TP quoted=x"},
	{`PUT("KAFKA", "-TP " + same("a -SRV b"), "x")`, `null`, "-TP {a -SRV b}=x"},
}

func TestFunctions(t *testing.T) {
	for _, call := range calls {
		host := new(fakeHost)
		got, err := evaluateWith(sampleOrder(t), taxLibrary, call.rule, host)
		if queued := strings.Join(host.queued, " "); err != nil || got != call.want || queued != call.queued {
			t.Errorf("%s: got %s, %q, %v; want %s, %q", call.rule, got, queued, err, call.want, call.queued)
		}
	}
}

// doubling returns functions of which the last expands to 2^n calls.
func doubling(n int) string {
	library := "f0(x): x"
	for i := range n {
		library += fmt.Sprintf("\nf%d(x): f%d(x) + f%[2]d(x)", i+1, i)
	}
	return library
}

var mistakes = []struct{ library, rule, want string }{
	{"f(x): f(x)", `1`, "lib:1:1: in the function f: a function cannot call itself: f calls f"},
	{"f(x): g(x)\ng(x): h(x)\nh(x): 1 + g(x)", `1`, "lib:3:5: in the function h: a function cannot call itself: g calls h calls g"},
	{"f(x): 1\nf(x, y): 2", `1`, "the function f is already defined at lib:1:1"},
	{"f(x): order", `1`, "lib:1:1: in the function f: unknown name order; a function sees only its arguments"},
	{"f(x): g()\ng(x): x", `1`, "lib:1:1: in the function f: g takes 1 argument, not 0"},
	{"round(x): x", `1`, "round is a built-in function"},
	{"f(x, x): x", `1`, "has the argument x twice"},
	{"f(x,): x", `1`, `cannot refer to the name ""`},
	{"f: 1", `1`, "write vat(net, country):"},
	{"f(): ", `1`, "the function f is empty"},
	{taxLibrary, `vat(1)`, "vat takes 2 arguments, not 1"},
	{taxLibrary, `totl([])`, "total"},
	{taxLibrary, `vat(nil, "DE")`, "at lib:2:11 in the function vat, called at line 1, column 1 of the rule: round(net * rate(country), 2)"},
	{"half(x): x / 2\nquarter(x): half(half(x))", `1 + quarter(nil)`, "at lib:1:3 in the function half, called at lib:2:6 in the function quarter, from line 1, column 5 of the rule"},
	{taxLibrary, `send(order.key)`, "lib:9:14 in the function send: a command cannot be wholly computed"},
	{taxLibrary, `let c = order.key; forward(c)`, "a command cannot be wholly computed"},
	{taxLibrary, `forward("-TP " + order.key)`, "a command cannot be wholly computed"},
	{taxLibrary, `let command = "-TP a"; map([order.key], send(#))`, "a command cannot be wholly computed"},
	{taxLibrary, `PUT("KAFKA", same(order.key), "x")`, "a command cannot be wholly computed"},
	{"secret(name): resource(name)", `secret(order.key)`, "the resource must be named in quotes"},
	{doubling(200), `f200(1)`, "more than 100,000 parts"},
	{"f(): 1", "[" + strings.Repeat("1,", 100_000) + "1]", "more than 100,000 parts"},
	{"f(): 1", `formatNumber(1, "#.##0,00")`, "always has a decimal point"},
	{"f(): 1", `formatNumber(1, "0,00")`, "always has a decimal point"},
	{"f(): 1", `formatNumber(1, "0%")`, "is not a pattern"},
	{"f(): 1", `formatNumber(1, "0;0")`, "would hide that a number is negative"},
	{"f(): 1", `UNPACK(1)`, "for ITX's UNPACK, use toHex"},
}

func TestMistakesWithFunctions(t *testing.T) {
	for _, mistake := range mistakes {
		_, err := evaluateWith(sampleOrder(t), mistake.library, mistake.rule, new(fakeHost))
		if err == nil || !strings.Contains(fault.Describe(err), mistake.want) {
			t.Errorf("%.80s: got %v, want %s", mistake.rule, err, mistake.want)
		}
	}
}

func TestARuleMayHaveMorePartsThanExprAllows(t *testing.T) {
	got, err := evaluateWith(record.Value{}, doubling(12), "f12(1) + len(["+strings.Repeat("1,", 50_000)+"1])", new(fakeHost))
	if err != nil || got != "54097" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatARuleDoesIsSeenThroughFunctions(t *testing.T) {
	for _, c := range []struct {
		rule, paths string
		uses, acts  bool
	}{
		{`two()`, "", false, false},
		{`stop()`, "", false, true},
		{`alert("a", "b")`, "", false, true},
		{`buyer(order).name`, "value value.buyer value.buyer.name", true, false},
		{`total(order.lines)`, "lines lines.price lines.qty", true, false},
		{`buyer(order) ?? minus(1, 2)`, "value? value.buyer?", true, false},
	} {
		rule, err := compileWith(taxLibrary, c.rule, new(fakeHost))
		if err != nil {
			t.Fatal(err)
		}
		var paths []string
		for _, path := range rule.Paths() {
			paths = append(paths, strings.Join(path.Names, ".")+map[bool]string{true: "?"}[path.Guarded])
		}
		if !slices.Equal(paths, strings.Fields(c.paths)) || rule.Uses(0) != c.uses || rule.Acts() != c.acts {
			t.Errorf("%s: paths %v, uses %v, acts %v", c.rule, paths, rule.Uses(0), rule.Acts())
		}
	}
}

func FuzzFunctions(f *testing.F) {
	for _, call := range calls {
		f.Add(taxLibrary, call.rule)
	}
	for _, mistake := range mistakes {
		if len(mistake.rule) < 100 {
			f.Add(mistake.library, mistake.rule)
		}
	}
	order := sampleOrder(f)
	f.Fuzz(func(t *testing.T, library, source string) {
		if strings.Contains(library+source, "..") {
			t.Skip("nested ranges are slow by right")
		}
		if result, err := evaluateWith(order, library, source, new(fakeHost)); err == nil {
			decode(t, json.Format, result)
		}
	})
}

// BenchmarkCall times the rule alone, with no decoding or encoding to hide the cost of a call.
func BenchmarkCall(b *testing.B) {
	const library = `vat(net, country): round(net * (country == "DE" ? 0.19 : 0.20), 2)`
	for _, c := range [][2]string{
		{"in place", `round(order.value.items[0].price * (order.value.region == "DE" ? 0.19 : 0.20), 2)`},
		{"function", `vat(order.value.items[0].price, order.value.region)`},
		{"in place, computed", `round((order.value.items[0].price + 1) * (order.value.region == "DE" ? 0.19 : 0.20), 2)`},
		{"function, computed", `vat(order.value.items[0].price + 1, order.value.region)`},
	} {
		b.Run(c[0], func(b *testing.B) {
			rule, err := compileWith(library, c[1], new(fakeHost))
			if err != nil {
				b.Fatal(err)
			}
			state := &rules.State{Vars: []record.Value{sampleOrder(b)}}
			for b.Loop() {
				state.Reset()
				if _, err := rule.Eval(state); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
