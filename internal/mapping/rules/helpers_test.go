package rules_test

import (
	"context"
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func decode(t testkit.T, in *format.Format, text string) record.Value {
	t.Helper()
	codec, err := in.New(format.Card{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	v, err := codec.Decode(context.Background(), nil, []byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// evaluate runs a rule over the fields of vars, and returns its result as JSON.
func evaluate(source string, vars record.Value, host *fakeHost) (string, error) {
	var scope rules.Scope
	var state rules.State
	for _, field := range vars.Fields() {
		scope.Names, state.Vars = append(scope.Names, field.Name), append(state.Vars, field.Value)
	}
	if host != nil {
		scope.Prepare, state.Host = host.prepare, host
	}
	rule, err := rules.Compile(source, scope)
	if err != nil {
		return "", err
	}
	result, err := rule.Eval(&state)
	if err != nil {
		return "", err
	}
	text, err := json.Append(nil, result)
	return string(text), err
}

// samples has a variable of each format.
func samples(t testkit.T) record.Value {
	order := decode(t, json.Format, `{"id":12345678901234567890123,"customer":7,"code":"7","region":"eu","huge":1e999999999,
		"items":[{"price":19.90,"qty":2},{"price":0.10,"qty":3}]}`)
	message := header.Message{Topic: "orders", Partition: 2, Offset: 40, Timestamp: 1706693400000, Key: []byte("7"),
		Headers: []header.Field{{Key: []byte("h"), Value: []byte("old")}, {Key: []byte("h"), Value: []byte("new")}, {Key: []byte("none")}}}
	return record.NewObject([]record.Field{
		{Name: "order", Value: record.Message(nil, &message, order)},
		{Name: "customers", Value: tableOf("7", decode(t, csv.Format, "id,name\n7,Acme"))},
		{Name: "row", Value: decode(t, csv.Format, "id,Unit Price,qty,nine,due,paid,blank,day,us,ok,name\n007,12.50,10,9,1.5,1.50,,2024-01-31,01/02/2024,TRUE,Köln")},
		{Name: "euro", Value: decode(t, csv.Format, "price;total;weight;count\n12,50;1.234,56;1.234;2.5")},
		{Name: "doc", Value: decode(t, xml.Format, `<o:order xmlns:o="u" xmlns:a="a" xmlns:b="b" a:id="7"><o:line><qty>2</qty></o:line>
			<tag>red</tag><two>1</two><two>2</two><price cur="EUR">9.50</price><a:ref>1</a:ref><b:ref>2</b:ref><empty/></o:order>`)},
		{Name: "raw", Value: decode(t, plain.Bytes, "\x00é\xffab")},
	})
}

func tableOf(key string, entry record.Value) record.Value {
	store := new(record.Store)
	store.Set(key, entry)
	return record.NewTable(store)
}
