package check

import (
	"fmt"
	"strings"
	"testing"
)

// toSierra is an interchange with one set.
func toSierra(number int, segments ...string) string {
	return fmt.Sprintf("ISA*00*%-10s*00*%-10[1]s*ZZ*%-15s*ZZ*%-15s*260131*0930*U*00401*%09d*0*P*>~\nGS*IN*SELLER*SIERRA*20260131*0930*%[4]d*X*004010~\n"+
		"ST*810*0001~\n%s~\nSE*%d*0001~\nGE*1*%[4]d~\nIEA*1*%09[4]d~\n", "", "SELLER", "SIERRA", number, strings.Join(segments, "~\n"), len(segments)+2)
}

func TestDamageAtEachFarEndIsFound(t *testing.T) {
	due := DueFor([]Delivery{
		{"SIERRA", 7, []Order{{ID: "A", Cents: 150}, {ID: "B", Faulty: true}}},
		{"SIERRA", 8, []Order{{ID: "A", Cents: 150}}},
	})
	const bill, total = "SIERRA/810-1.edi", "2026-01-31T09:30:00Z,1,1.50\n"
	sound := func() FarEnds {
		return FarEnds{
			Replies: map[string]string{"1": toSierra(1, "AK1*PO*7", "AK9*P*2*2*1"), "2": toSierra(2, "AK1*PO*8", "AK9*A*1*1*1")},
			Bills:   map[string]string{bill: toSierra(firstBillControl, "BIG*20260131*INV-000001**A", "TDS*150")},
			Rows:    []string{"SIERRA/A 150 INV-000001"},
			Totals:  "time,invoices,amount\n" + total,
			Audit: []Account{
				{Map: "intake", Outcome: "acknowledged"}, {Map: "intake", Outcome: "acknowledged"}, {Map: "intake", Outcome: "set aside"},
				{Map: "intake", ID: "SIERRA/A", Outcome: "mapped"}, {Map: "intake", ID: "SIERRA/A", Outcome: "duplicate"},
				{Map: "billing", ID: "SIERRA/A", Outcome: "mapped"}, {Map: "totals", ID: "SIERRA/A", Outcome: "mapped"},
				{Map: "book", ID: "SIERRA/A", Outcome: "mapped"}, {Map: "book", ID: "SIERRA/A", Outcome: "mapped"},
			},
		}
	}
	for name, c := range map[string]struct {
		damage func(*FarEnds)
		want   Kind
	}{
		"none":                  {func(*FarEnds) {}, ""},
		"no reply":              {func(e *FarEnds) { delete(e.Replies, "2") }, Lost},
		"a second reply":        {func(e *FarEnds) { e.Replies["3"] = toSierra(3, "AK1*PO*8", "AK9*A*1*1*1") }, Duplicated},
		"a faulty set accepted": {func(e *FarEnds) { e.Replies["1"] = toSierra(1, "AK1*PO*7", "AK9*A*2*2*2") }, Garbled},
		"no bill":               {func(e *FarEnds) { clear(e.Bills) }, Lost},
		"a second bill": {func(e *FarEnds) {
			e.Bills["SIERRA/810-2.edi"] = toSierra(firstBillControl+1, "BIG*20260131*INV-000002**A", "TDS*150")
		}, Duplicated},
		"another partner's bill":  {func(e *FarEnds) { e.Bills = map[string]string{"HARBOUR/810-1.edi": e.Bills[bill]} }, Misfiled},
		"a gap in the invoices":   {func(e *FarEnds) { e.Bills[bill] = strings.Replace(e.Bills[bill], "INV-000001", "INV-000002", 1) }, Misnumbered},
		"no row":                  {func(e *FarEnds) { e.Rows = nil }, Lost},
		"another number in a row": {func(e *FarEnds) { e.Rows[0] = "SIERRA/A 150 INV-000002" }, Garbled},
		"a cent too many":         {func(e *FarEnds) { e.Totals = strings.Replace(e.Totals, "1.50", "1.51", 1) }, Miscounted},
		"a second total":          {func(e *FarEnds) { e.Totals += total }, Duplicated},
		"no audit record":         {func(e *FarEnds) { e.Audit = e.Audit[1:] }, Lost},
		"a second audit record":   {func(e *FarEnds) { e.Audit = append(e.Audit, e.Audit[5]) }, Duplicated},
	} {
		ends, f := sound(), Findings{}
		c.damage(&ends)
		f.OrderToCash(due, ends)
		if c.want == "" && len(f) > 0 || c.want != "" && f[c.want].Count == 0 {
			t.Errorf("%s: found\n%s, want %q", name, f, c.want)
		}
	}
}
