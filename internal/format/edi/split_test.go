package edi_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/edi"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// Only with an arena are the usual segments split the quick way.
func TestSegmentsSplitAlikeWithAndWithoutAnArena(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		*format.Format
		around func(...string) string
		pieces []string
	}{
		{edi.X12, orderIn, []string{"*", "*", "*A", ">", ">B", "12", "LONGER TEXT", "^", "É", "\t"}},
		{edi.EDIFACT, ordersIn, []string{"+", "+", "+A", ":", ":B", "12", "LONGER TEXT", "?'", ",", "\n"}},
	} {
		codec := inputOf(t, c.Format, "lists: []")
		for range 3000 {
			segment := "FTX" + c.pieces[0] + strings.Repeat(c.pieces[2], random.IntN(20)/19*45)
			for range random.IntN(9) {
				segment += c.pieces[random.IntN(len(c.pieces))]
			}
			read := func(a *record.Arena) string {
				set, err := codec.Decode(t.Context(), a, []byte(c.around(segment)))
				if err != nil {
					t.Fatal(err)
				}
				spelled, _ := json.Append(nil, set)
				found, _ := set.Get("FTX")
				whole, matches := found.Find("FTX01")
				return fmt.Sprintf("%s %q %v %d", spelled, whole.Text(), whole.IsLone(), matches)
			}
			if want, got := read(nil), read(new(record.Arena)); got != want {
				t.Fatalf("%q is\n%s, and without an arena\n%s", segment, got, want)
			}
		}
	}
}
