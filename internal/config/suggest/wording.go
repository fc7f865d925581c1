package suggest

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/fault"
)

// Count returns a number with its noun: "1 message", "2 messages".
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Hint gives err the names nearest to word as its fix, or else otherwise, which may be empty.
func Hint(err error, word string, among []string, otherwise string) error {
	if near := Nearest(word, among); len(near) > 0 {
		return fault.Hint(err, "did you mean %s?", strings.Join(near, " or "))
	}
	return fault.Hint(err, "%s", otherwise)
}
