package message

import "testing"

func TestOnlyAnIntactValueIsIdentified(t *testing.T) {
	id := First(3) + 41
	if got := Identify(id.Value()); got != id || got.Writer() != 3 {
		t.Fatalf("%s is message %d of writer %d", id.Value(), got, got.Writer())
	}
	for i := range id.Value() {
		flipped := id.Value()
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, id.Value()[:i]} {
			if got := Identify(damaged); got == id {
				t.Errorf("%s passes for the original", damaged)
			}
		}
	}
}
