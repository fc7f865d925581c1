package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/format/xml"
	"kafka-adapter/internal/test/testkit"
)

// rebuilt returns the content of the element that a rule makes of r, which has the given content.
func rebuilt(t testkit.T, content, rule string) string {
	t.Helper()
	r := decode(t, xml.Format, `<r id="1">`+content+"</r>").Fields()
	got, err := evaluate(`regexReplace(toXML({r: `+rule+`}), "^.*?<r[^>]*>|</r>$", "")`, record.NewObject(r), nil)
	if err != nil {
		t.Fatalf("%s: %v", rule, err)
	}
	return strings.Trim(got, `"`)
}

func TestRebuiltXMLKeepsItsOrder(t *testing.T) {
	const lines, mixed = "<a>1</a><b>2</b><a>3</a><c>4</c><a>5</a>", "x<a>1</a>y<b>2</b>z"
	for _, test := range [][3]string{
		{lines, `merge(r, {d: 6, "@id": 2})`, lines + "<d>6</d>"},
		{lines, `merge({d: 0}, r)`, "<d>0</d>" + lines},
		{lines, `merge(r, r)`, lines},
		{lines, `merge(r, {b: [7, 8]})`, "<a>1</a><b>7</b><b>8</b><a>3</a><c>4</c><a>5</a>"},
		{lines, `merge(r, {a: map(r.a, # * 2)})`, "<a>2</a><b>2</b><a>6</a><c>4</c><a>10</a>"},
		{lines, `merge(r, {a: filter(r.a, # > 1)})`, "<b>2</b><a>3</a><c>4</c><a>5</a>"},
		{lines, `merge(r, {a: concat([8, 9], r.a, [6])})`, "<a>8</a><a>9</a>" + lines + "<a>6</a>"},
		{lines, `merge(r, {a: 9})`, "<a>9</a><b>2</b><c>4</c>"},
		{lines, `merge(merge(r, {b: []}), {b: 7})`, "<a>1</a><a>3</a><c>4</c><a>5</a><b>7</b>"},
		{lines, `omit(r, "b", "@id")`, "<a>1</a><a>3</a><c>4</c><a>5</a>"},
		{lines, `omit(merge(r, {d: 6}), "c")`, "<a>1</a><b>2</b><a>3</a><a>5</a><d>6</d>"},
		{lines, `omit(r, "a", "b", "c")`, ""},
		{mixed, `merge(r, {b: 3})`, "x<a>1</a>y<b>3</b>z"},
		{mixed, `omit(r, "a")`, "xy<b>2</b>z"},
		{mixed, `omit(r, "#text")`, "<a>1</a><b>2</b>"},
		{mixed, `merge(r, {"#text": 7})`, "7<a>1</a><b>2</b>"},
	} {
		if got := rebuilt(t, test[0], test[1]); got != test[2] {
			t.Errorf("%s\n got %s\nwant %s", test[1], got, test[2])
		}
	}
}

func TestAnyChildrenKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var children []string
		for i, name := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"})).Draw(t, "names") {
			children = append(children, fmt.Sprintf("<%s>%d</%[1]s>", name, i))
		}
		content := "<a>-1</a>" + strings.Join(children, "")
		// The rule drops every b, and each a whose number is odd and above 0.
		want := slices.DeleteFunc(children, func(child string) bool {
			return child[1] == 'b' || child[1] == 'a' && child[len(child)-len("0</a>")]%2 == 1
		})
		got := rebuilt(t, content, `merge(omit(r, "b"), {a: filter(r.a, # < 0 or # % 2 == 0), z: 1})`)
		if got != "<a>-1</a>"+strings.Join(want, "")+"<z>1</z>" {
			t.Fatalf("%s became %s", content, got)
		}
	})
}

func TestDecodedTextIgnoresItsXMLDeclaration(t *testing.T) {
	got, err := evaluate(`fromXML('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>').a`, record.Value{}, nil)
	if err != nil || got != `"é"` {
		t.Errorf("got %s, %v", got, err)
	}
}
