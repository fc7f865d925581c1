package limits

import (
	"fmt"
	"strings"
	"testing"
)

const runMap = "kafka-adapter run map.yaml"

func (d *desk) writeMap(inFormat, input, outFormat, rule string) {
	d.write("input", input)
	d.write("map.yaml", fmt.Sprintf("inputs: [{name: m, file: input, format: %s}]\n"+
		"outputs:\n - file: output\n   format: %s\n   rule: |\n    %s\n", inFormat, outFormat, rule))
}

// numbered joins n copies of a pattern that takes the copy's number.
func numbered(n int, pattern, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(pattern, i)
	}
	return strings.Join(parts, separator)
}

func TestALoopKeepsOnlyWhatItStillNeeds(t *testing.T) {
	for name, c := range map[string]struct{ rule, want string }{
		"concat":           {`len(reduce(1..20000, concat(#acc, [#]), []))`, "20000"},
		"concat in front":  {`len(reduce(1..7000, concat([#], #acc), []))`, "7000"},
		"flatten":          {`len(reduce(1..4000, flatten([#acc, #]), []))`, "4000"},
		"merge":            {`len(reduce(1..20000, merge(#acc, {(string(#)): #}), {}))`, "20000"},
		"merge of totals":  {`sum(values(reduce(1..9000, merge(#acc, {(# % 2000): (#acc[# % 2000] ?? 0) + 1}), {})))`, "9000"},
		"text":             {`len(reduce(1..20000, #acc + "abcdefghi" + ",", ""))`, "200000"},
		"text in front":    {`len(reduce(1..12000, join(["abcdefghi", #acc], ","), ""))`, "120000"},
		"inside an object": {`len(reduce(1..20000, ({ids: concat(#acc.ids, [#]), text: #acc.text + "ab"}), {ids: [], text: ""}).ids)`, "20000"},
		"slices of texts":  {`len(join(map(1..700, repeat("x", 1000000)[:1])))`, "700"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.writeMap("json", "{}", "json", c.rule)
			if code, text := d.metered(runMap, little); code != 0 {
				t.Fatalf("code %d: %.1500s", code, text)
			}
			d.outputIs(c.want + "\n")
		})
	}
}

// At these sizes, work that grows with the square would take many times the cap on CPU time.
func TestLoopsOverLargeValuesAreNotQuadratic(t *testing.T) {
	const (
		n      = 100_000
		slices = `let s = m.value; count(0..int(len(s)/10)-1, s[#*10:#*10+10] == s[:10] and len(s) > 0)`
		all    = "100000\n"
	)
	for name, c := range map[string]struct{ in, input, out, rule, want string }{
		"ASCII slices":     {"text", strings.Repeat("abcdefghi ", n), "json", slices, all},
		"other slices":     {"text", strings.Repeat("aäc€efg😀i ", n), "json", slices, all},
		"shrinking text":   {"text", strings.Repeat("aäc€efg😀i ", n), "json", `len(reduce(2..100000, #acc[10:], m.value))`, "10\n"},
		"object look-ups":  {"json", "{" + numbered(n, `"k%06d":1`, ",") + "}", "json", `count(keys(m.value), # in m.value and m.value[#] == get(m.value, #) and m.value.none == nil)`, all},
		"XML local names":  {"xml", "<r>" + numbered(n/2, `<p:a%d/>`, "") + "</r>", "json", `count(0..49999, m.value.r["a" + string(#)] != nil)`, "50000\n"},
		"CSV column names": {"csv", numbered(n/4, "Col %d", ",") + "\n" + numbered(n/4, "%d", ","), "json", `count(0..24999, m.value["col_" + string(#)] == #)`, "25000\n"},
		"XML namespaces":   {"xml", "<r " + numbered(n, `xmlns:p%06d="u"`, " ") + ">" + numbered(n, "<p%06d:a/>", "") + "</r>", "xml", "m.value", ""},
		"CSV column order": {"json", "{" + numbered(n, `"k%06d":1`, ",") + "}", "csv", `[m.value, fromPairs(reverse(toPairs(m.value)))]`, numbered(n, "k%06d", ",") + "\n" + strings.Repeat(strings.Repeat("1,", n-1)+"1\n", 2)},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.writeMap(c.in, c.input, c.out, c.rule)
			if code, text := d.metered("ulimit -t 7; "+runMap, 250); code != 0 {
				t.Fatalf("code %d: %.1500s", code, text)
			}
			if c.out == "xml" {
				c.want = `<?xml version="1.0" encoding="UTF-8"?>` + c.input + "\n"
			}
			d.outputIs(c.want)
		})
	}
}

func TestARuleThatBuildsTooMuchFailsItsMessage(t *testing.T) {
	const (
		big  = `let s = repeat("x", 50000000); `
		wide = `fromPairs(map(1..100, [name + string(#), s]))`
	)
	held, written := refusal{codeOutput, "512 MiB", 2 * 512}, refusal{codeOutput, "128 MiB", 2 * 512}
	for name, c := range map[string]struct {
		format, rule string
		want         refusal
	}{
		"texts":          {"json", big + `len(map(1..100, s + "y"))`, held},
		"split":          {"json", `len(split(repeat("x", 100000000), ""))`, held},
		"fromJSON":       {"json", `len(fromJSON("[" + repeat("0,", 50000000) + "0]"))`, held},
		"CSV cells":      {"csv", big + `let name = "c"; ` + wide, written},
		"XML attributes": {"xml", big + `let name = "@a"; {r: ` + wide + `}`, written},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.writeMap("json", "{}", c.format, c.rule)
			d.refuses(runMap, c.want)
			d.leavesOnly("input", "map.yaml")
		})
	}
}
