package jsonscan

import "encoding/binary"

// Room is space for a short text with its quotes, and for one byte after them.
type Room [longestShort + len(`"",`)]byte

const longestShort = 32

// RoomIn returns the space after dst, or nil if dst would have to grow.
func RoomIn(dst []byte) *Room {
	const size = len(Room{})
	if cap(dst)-len(dst) < size {
		return nil
	}
	return (*Room)(dst[len(dst) : len(dst)+size])
}

// AppendShort is AppendString for what PutShort takes. It reports false for any other text, and if dst would have to grow.
func AppendShort(dst []byte, text string) (_ []byte, ok bool) {
	if room := RoomIn(dst); room != nil && room.PutShort(text) {
		return dst[:len(dst)+len(text)+len(`""`)], true
	}
	return dst, false
}

// PutShort writes a name or a short plain text, of which most JSON is made, between quotes. That takes
// len(text)+2 bytes. It reports false for any other text.
//
// It moves whole words, which overlap where the length is no multiple of theirs.
func (r *Room) PutShort(text string) bool {
	words := binary.LittleEndian
	n := len(text)
	r[0] = '"'
	switch {
	case n < 4:
		r[n+1] = '"'
		if n == 0 {
			return true
		}
		first, middle, last := text[0], text[n>>1], text[n-1]
		r[1], r[1+n>>1], r[n] = first, middle, last
		return plain[first] && plain[middle] && plain[last]
	case n < 8:
		first, last := words.Uint32([]byte(text[:4])), words.Uint32([]byte(text[n-4:]))
		words.PutUint32(r[1:], first)
		words.PutUint32(r[n-3:n+1], last)
		r[n+1] = '"'
		return notPlain(uint64(first)<<32|uint64(last)) == 0
	case n <= longestShort:
		last := words.Uint64([]byte(text[n-8:]))
		words.PutUint64(r[n-7:n+1], last)
		r[n+1] = '"'
		others := notPlain(last)
		for i := 0; i < n-8; i += 8 {
			word := words.Uint64([]byte(text[i : i+8]))
			words.PutUint64(r[i+1:i+9], word)
			others |= notPlain(word)
		}
		return others == 0
	}
	return false
}
