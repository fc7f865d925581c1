package rules_test

import (
	"context"
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

const invoiceRule = `{id: order.value.id,
 customer: customers[order.value.customer]?.name ?? FAIL("unknown customer"),
 total: sum(order.value.items, .price * .qty)}`

var invoiceOrder = header.Message{Topic: "orders", Key: []byte("C-1007"), Value: []byte(
	`{"id":9007199254740993,"customer":"C-1007","region":"eu","items":[{"sku":"A-100","price":19.99,"qty":2},` +
		`{"sku":"B-220","price":5.25,"qty":10},{"sku":"C-310","price":120.00,"qty":1}]}`)}

// invoicer returns a function that does a worker's job for one message: decode, rule, encode.
func invoicer(t testing.TB) func() []byte {
	rule, err := rules.Compile(invoiceRule, rules.Scope{Names: []string{"order", "customers"}})
	if err != nil {
		t.Fatal(err)
	}
	codec, err := json.Format.New(format.Card{})
	if err != nil {
		t.Fatal(err)
	}
	customers := tableOf("C-1007", decode(t, csv.Format, "id,name\nC-1007,Acme Tools"))
	state := &rules.State{Vars: []record.Value{{}, customers}}
	var out []byte
	return func() []byte {
		state.Reset()
		order, err := codec.Decode(context.Background(), &state.Arena, invoiceOrder.Value)
		if err != nil {
			t.Fatal(err)
		}
		state.Vars[0] = record.Message(&state.Arena, &invoiceOrder, order)
		invoice, err := rule.Eval(state)
		if err != nil {
			t.Fatal(err)
		}
		if out, err = codec.Encode(context.Background(), out[:0], invoice); err != nil {
			t.Fatal(err)
		}
		return out
	}
}

func TestTheInvoiceRuleAllocatesNothing(t *testing.T) {
	invoice := invoicer(t)
	if got, want := string(invoice()), `{"id":9007199254740993,"customer":"Acme Tools","total":212.48}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if allocations := testing.AllocsPerRun(100, func() { invoice() }); allocations > 0 {
		t.Errorf("%v allocations for each message", allocations)
	}
}

func BenchmarkInvoice(b *testing.B) {
	invoice := invoicer(b)
	b.ReportAllocs()
	b.SetBytes(int64(len(invoiceOrder.Value)))
	for b.Loop() {
		invoice()
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, err := rules.Compile(invoiceRule, rules.Scope{Names: []string{"order", "customers"}}); err != nil {
			b.Fatal(err)
		}
	}
}
