package textfile

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// This file holds every guess at text that has no byte order mark. The manual
// promises them for settings files and for the text, JSON, XML and CSV formats.
// Nothing else may use them.

// Windows1252 is what text is taken for when it is not UTF-8.
var Windows1252 = &Charset{Name: "Windows-1252", Encoding: charmap.Windows1252}

// HoldsUTF8 reports whether data has a character that is plainly UTF-8. Windows-1252 forms
// such bytes by chance where an accented letter ends a word before punctuation, as in „Fuß“.
func HoldsUTF8(data []byte) bool {
	const closers = "\x85\x8b\x91\x92\x93\x94\x96\x97\x99\x9b\xa0\xa9\xab\xae\xb0\xb2\xb3\xb4\xbb"
	for i := 0; i < len(data); {
		_, size := utf8.DecodeRune(data[i:])
		// Every letter of Latin-1 starts with C2 or C3 in UTF-8.
		chance := data[i] > 0xc3 && i > 0 && (data[i-1] >= 0xc0 || data[i-1]|0x20 >= 'a' && data[i-1]|0x20 <= 'z')
		for _, b := range data[i+1 : i+size] {
			if !chance || strings.IndexByte(closers, b) < 0 {
				return true
			}
		}
		i += size
	}
	return false
}

// guessFile judges a whole settings file.
func guessFile(data []byte) *Charset {
	if wide, zeros, others := likelyUTF16(data); len(data)%2 == 0 && zeros > others && zeros > len(data)/8 {
		return wide
	}
	if utf8.Valid(data) {
		return MarkedUTF8
	}
	return Windows1252
}

// Sniff tells the charset of a card's data from its first four bytes, and how
// many of them are a byte order mark. A mark beats the given charset, which may be nil.
func Sniff(start []byte, given *Charset) (found *Charset, skip int) {
	if !MayBeWide(start) {
		return given, 0
	}
	if found = Marked(start); found != nil {
		return found, len(found.Mark)
	}
	if len(start) >= 4 && (given == nil || given.Name == "UTF-16") {
		if wide, zeros, others := likelyUTF16(start[:4]); zeros == 2 && others == 0 {
			return wide, 0
		}
	}
	return given, 0
}

// MayBeWide reports whether the first two bytes give Sniff reason to look further.
func MayBeWide(start []byte) bool {
	return len(start) >= 2 && (start[0] == 0 || start[0] >= UTF8Mark[0] || start[1] == 0)
}

// likelyUTF16 returns the byte order under which more high bytes are zero, as
// they are for ASCII, and how many high and low bytes then are.
func likelyUTF16(data []byte) (order *Charset, high, low int) {
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	if zeros[0] > zeros[1] {
		return UTF16BE, zeros[0], zeros[1]
	}
	return UTF16LE, zeros[1], zeros[0]
}
