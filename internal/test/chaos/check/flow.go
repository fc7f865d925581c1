package check

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// firstBillControl is where the control numbers of the example's 810 files begin.
const firstBillControl = 500_000_000

// RowsQuery gives FarEnds.Rows, on SQLite and on PostgreSQL.
const RowsQuery = `SELECT partner || '/' || id || ' ' || coalesce(cents, 0) || ' ' || coalesce(invoice, 'none') FROM orders`

// Order is one set of a Delivery.
type Order struct {
	ID    string
	Cents int64
	// Faulty is set if its envelope is wrong. A delivery has at most one such set.
	Faulty bool
}

// Delivery is an interchange that a partner has given to examples/order-to-cash.
type Delivery struct {
	Partner string
	Number  int64
	Orders  []Order
}

// FarEnds is what the partners and the accountants see of that example.
type FarEnds struct {
	// Replies and Bills have the texts of the 997 and 810 files, by path.
	Replies, Bills map[string]string
	Rows           []string
	Totals         string // the text of totals.csv
	Audit          []Account
}

// Due is what must come of some deliveries. Its lists are in no order.
type Due struct {
	Replies []string // "PARTNER AK1 AK9"
	Orders  []string // "PARTNER/ORDER CENTS"
	Cents   int64
	Audit   []string // "MAP PARTNER/ORDER OUTCOME"
	Resent  int
}

// DueFor returns what must come of these deliveries.
func DueFor(deliveries []Delivery) Due {
	var due Due
	seen := map[string]bool{}
	for _, d := range deliveries {
		verdict, accepted := "A", len(d.Orders)
		for _, order := range d.Orders {
			reference := d.Partner + "/" + order.ID
			switch {
			case order.Faulty:
				verdict = "P"
				accepted--
				due.Audit = append(due.Audit, "intake  set aside")
			case seen[reference]:
				due.Resent++
				due.Audit = append(due.Audit, "intake "+reference+" duplicate")
			default:
				seen[reference] = true
				due.addOrder(reference, order.Cents)
			}
		}
		due.Replies = append(due.Replies, fmt.Sprintf("%s AK1*PO*%d AK9*%s*%d*%[4]d*%d", d.Partner, d.Number, verdict, len(d.Orders), accepted))
		due.Audit = append(due.Audit, "intake  acknowledged")
	}
	return due
}

func (d *Due) addOrder(reference string, cents int64) {
	d.Orders = append(d.Orders, fmt.Sprint(reference, " ", cents))
	d.Cents += cents
	// The map book reads both the order and its invoice.
	for _, name := range []string{"intake", "billing", "book", "book", "totals"} {
		d.Audit = append(d.Audit, name+" "+reference+" mapped")
	}
}

// OrderToCash checks that each delivery has one reply, and that each order is in one 810 file, one row and the totals.
// The invoice numbers must have no gap, and the audit must account for it all.
func (f Findings) OrderToCash(due Due, got FarEnds) {
	var replies, audit []string
	for _, x := range f.Interchanges(got.Replies, 1) {
		for _, set := range x.Sets {
			replies = append(replies, x.Receiver+" "+set[0]+" "+set[len(set)-1])
		}
	}
	f.same("the reply", due.Replies, replies)

	billed, rows := f.bills(got.Bills)
	f.same("the 810 for", due.Orders, billed)
	f.same("the row", rows, got.Rows)
	f.totals(due, got.Totals)

	for _, account := range got.Audit {
		audit = append(audit, account.Map+" "+account.ID+" "+account.Outcome)
	}
	f.same("the audit record", due.Audit, audit)
}

// bills checks the 810 files and their invoice numbers. It returns the orders in them, and the rows that agree with them.
func (f Findings) bills(files map[string]string) (orders, rows []string) {
	var numbers []Record
	for _, x := range f.Interchanges(files, firstBillControl) {
		if filepath.Base(filepath.Dir(x.Name)) != x.Receiver {
			f.Add(Misfiled, 1, "%s is for %s", x.Name, x.Receiver)
		}
		for _, set := range x.Sets {
			invoice := element(set, "BIG", 2)
			order := x.Receiver + "/" + element(set, "BIG", 4) + " " + element(set, "TDS", 1)
			orders = append(orders, order)
			rows = append(rows, order+" "+invoice)
			number, _ := strconv.ParseInt(strings.TrimPrefix(invoice, "INV-"), 10, 64) // 0 leaves a gap
			numbers = append(numbers, Record{Number: number})
		}
	}
	f.Numbered(numbers)
	return orders, rows
}

// element returns "" if the set lacks it.
func element(set []string, tag string, position int) string {
	for _, segment := range set {
		elements := strings.Split(segment, "*")
		if elements[0] == tag && position < len(elements) {
			return elements[position]
		}
	}
	return ""
}

// totals checks that each time has at most one line, and that the lines add up to the orders.
func (f Findings) totals(due Due, text string) {
	var invoices, cents int64
	times := map[string]bool{}
	for line := range strings.Lines(strings.TrimPrefix(text, "time,invoices,amount\n")) {
		when, figures, _ := strings.Cut(line, ",")
		var count int64
		var amount float64
		if _, err := fmt.Sscanf(figures, "%d,%f\n", &count, &amount); err != nil {
			f.Add(Garbled, 1, "the total %q", line)
		}
		if times[when] {
			f.Add(Duplicated, 1, "the total for %s", when)
		}
		times[when] = true
		invoices += count
		cents += int64(math.Round(amount * 100))
	}
	if invoices != int64(len(due.Orders)) || cents != due.Cents {
		f.Add(Miscounted, 1, "%d invoices for %d cents, where the orders are %d for %d", invoices, cents, len(due.Orders), due.Cents)
	}
}

// same checks that got has each item as often as want has it.
func (f Findings) same(what string, want, got []string) {
	missing := map[string]int64{}
	for _, item := range want {
		missing[item]++
	}
	for _, item := range got {
		switch count, wanted := missing[item]; {
		case !wanted:
			f.Add(Garbled, 1, "%s %s", what, item)
		case count == 0:
			f.Add(Duplicated, 1, "%s %s", what, item)
		default:
			missing[item]--
		}
	}
	for _, item := range slices.Sorted(maps.Keys(missing)) {
		if missing[item] > 0 {
			f.Add(Lost, missing[item], "%s %s", what, item)
		}
	}
}
