package fixed_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
)

// An entry of a table takes the general way, and a field by itself the quick one.
func TestAFieldReadsAsInATable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		picture string
		size    int
	}{
		{"X(3)", 3}, {"9(3)", 3}, {"S9V99", 3}, {"S9(18)", 18}, {"SVPP9", 1}, {"9(4) COMP-3", 3}, {"S9(3)V99 COMP-3", 3},
		{"S9(18) COMP-3", 10}, {"9(4) COMP", 2}, {"S99V99 COMP", 2}, {"S9(18) COMP", 8}, {"9(18) COMP", 8},
	} {
		for _, keys := range []string{"", ebcdic} {
			alone := newCodec(t, "01 R. 05 A PIC "+c.picture+".", keys)
			inTable := newCodec(t, "01 R. 05 A PIC "+c.picture+" OCCURS 1.", keys)
			for range 3000 {
				likely := []string{"\x00\x01\x09\x19\x99", "0189", "\xf0\xf1\xf9", "\x00\x20\x40\xff"}[random.IntN(4)]
				data := make([]byte, c.size)
				for i := range data {
					data[i] = likely[random.IntN(len(likely))]
				}
				data[[]int{0, c.size - 1, random.IntN(c.size)}[random.IntN(3)]] = byte(random.Uint32())
				if got, want := fieldA(t, alone, data), fieldA(t, inTable, data); got != want {
					t.Fatalf("%s (%s): % x is %s, and in a table %s", c.picture, keys, data, got, want)
				}
			}
		}
	}
}

func fieldA(t *testing.T, codec format.Codec, data []byte) string {
	group, err := codec.Decode(t.Context(), nil, data)
	if err != nil {
		return "refused"
	}
	v, _ := group.Get("A")
	if items := v.Items(); items != nil {
		v = items[0]
	}
	spelled, err := json.Append(nil, v)
	return fmt.Sprintf("%s, %v", spelled, err)
}
