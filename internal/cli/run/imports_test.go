package run_test

import (
	"os"
	"strings"
	"testing"
)

const taxFile = `import: [rates.yaml]
functions:
  vat(net, country): |
    let share = rate(country);
    round(net * share, 2)
  archive(name, text): |
    PUT("FILE", "%prefix%" + name, text)
`

// withLibrary is a bench with orders, and with two files in lib that import each other.
func withLibrary(t *testing.T) *bench {
	b := offline(t)
	if err := os.Mkdir(b.path("lib"), 0o700); err != nil {
		t.Fatal(err)
	}
	b.write("lib/tax.yaml", taxFile)
	b.write("lib/rates.yaml", `import: tax.yaml
resources: {prefix: kept-, rate: "0.20"}
functions:
  rate(country): 'country == "DE" ? 0.19 : number(resource("rate"))'`)
	b.write("orders", `{"net":100,"country":"DE"} {"net":10,"country":"FR"}`)
	return b
}

const taxMap = `import: [lib/tax.yaml, lib/../lib/rates.yaml]
inputs: [{name: order, file: orders, format: json}]
outputs:
  - file: out
    format: json
    rule: |
      gross(order.value)
  - rule: archive(order.value.country, "x")
functions:
  gross(o): o.net + vat(o.net, o.country)
`

func TestAMapUsesWhatItImports(t *testing.T) {
	b := withLibrary(t)
	b.mustRun(taxMap)
	b.wantFile("out", "119.00\n12.00\n")
	b.wantFile("kept-FR", "x")

	b.mustRun(taxMap + "resources: {rate: 0.5}")
	b.wantFile("out", "119.00\n15.00\n")
}

func TestAFailureInAFunctionGivesEachPlace(t *testing.T) {
	b := withLibrary(t)
	b.write("orders", `{"country":"DE"}`)
	b.exits(11, b.run(taxMap), "tax.yaml:5:15 in the function vat, called at ", "test.map.yaml:10:21 in the function gross, from ", "test.map.yaml:7:7: round(net * share, 2)")
}

func TestMistakesInImports(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"functions:\n  a(): 1\n  gross(x): 1", "more.yaml:3:13: the function gross is already defined at |test.map.yaml:10:13"},
		{"functions:\n  a(): |\n    1 +\n    * 2", "more.yaml:4:5: unexpected token"},
		{"functions:\n  a(): order", "more.yaml:2:8: in the function a: unknown name order"},
		{"functions:\n  a(): {id: 1}", "more.yaml:2:8: a() must be text"},
		{"resources: {rate: 1}", "rates.yaml:2:34: the resource rate has another value at |more.yaml:1:19"},
		{"outputs: []", `more.yaml:1:1: unknown key "outputs"`},
		{"import: none.yaml", "test.map.yaml:1:10: |more.yaml:1:9: |none.yaml"},
		{"version: 2", "version 1, not 2"},
	} {
		b := withLibrary(t)
		b.write("more.yaml", c.file)
		b.exits(3, b.run(strings.Replace(taxMap, "[lib/", "[more.yaml, lib/", 1)), strings.Split(c.want, "|")...)
	}
	b := withLibrary(t)
	b.write("lib/tax.yaml", strings.Replace(taxFile, `"%prefix%" + `, "", 1))
	b.exits(3, b.run(taxMap), "test.map.yaml:8:11: ", "tax.yaml:7:17 in the function archive: a command cannot be wholly computed")
}
