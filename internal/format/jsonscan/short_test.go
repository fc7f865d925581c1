package jsonscan

import "testing"

func TestPutShortSeesEveryByteInEveryPlace(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGH"
	for length := 1; length <= len(letters); length++ {
		for at := range length {
			for c := range 256 {
				text := []byte(letters[:length])
				text[at] = byte(c)
				var room Room
				ok := room.PutShort(string(text))
				if ok != (plain[c] && length <= longestShort) || ok && string(room[:length+2]) != `"`+string(text)+`"` {
					t.Fatalf("%q gives %q, %v", text, room, ok)
				}
			}
		}
	}
}
