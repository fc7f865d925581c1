package jsonscan

import (
	"strings"
	"testing"
)

func TestPlainBytesEndAtTheFirstOtherWhereverItLiesInAWord(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			for _, filler := range []string{" ", "!", "#", "]", "\x7f"} {
				text := strings.Repeat(filler, at) + string([]byte{byte(c)}) + strings.Repeat(filler, 19-at)
				want := at
				if plain[c] {
					want = len(text)
				}
				if got := plainEnd(text, 0); got != want {
					t.Fatalf("%q: got %d, want %d", text, got, want)
				}
			}
		}
	}
}
