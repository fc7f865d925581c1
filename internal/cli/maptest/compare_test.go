package maptest

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTextsThatDifferGiveTheLine(t *testing.T) {
	for _, test := range [][3]string{
		{"a\nX\n", "a\nb\n", `o lines[1]: want "X\n", got "b\n"`},
		{"a\nb\n", "a\nb", `o lines[1]: want "b\n", got "b"`},
		{"X\n", "b\n", `o: want "X\n", got "b\n"`},
		{"\n", "", `o: want "\n", got ""`},
	} {
		if got := differences("o", record.NewText(test[0]), record.NewText(test[1])); !slices.Equal(got, test[2:]) {
			t.Errorf("%q against %q: got %q", test[0], test[1], got)
		}
	}
}

func anyResult(t *rapid.T, depth int) record.Value {
	switch rapid.IntRange(0, min(5, 3+depth)).Draw(t, "kind") {
	case 0:
		return record.Value{}
	case 1:
		return record.NewSpelled(rapid.SampledFrom([]string{"0", "7", "1e999999999"}).Draw(t, "number"))
	case 2, 3:
		return record.NewText(rapid.StringMatching(`[ab\r\n]{0,5}`).Draw(t, "text"))
	case 4:
		return object("text", anyResult(t, depth-1))
	}
	items := make([]record.Value, rapid.IntRange(0, 3).Draw(t, "length"))
	for i := range items {
		items[i] = anyResult(t, depth-1)
	}
	return record.NewList(items)
}

func TestAnyTwoResultsCompareAndEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, got := anyResult(t, 2), anyResult(t, 2)
		if lines := differences("o", want, got); (len(lines) == 0) != (show(want) == show(got)) {
			t.Fatalf("want %s, got %s: %q", show(want), show(got), lines)
		}
		if lines := differences("o", want, want); len(lines) > 0 {
			t.Fatalf("%s differs from itself: %q", show(want), lines)
		}
	})
}
