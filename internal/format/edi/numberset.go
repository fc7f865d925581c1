package edi

import (
	"strconv"
	"strings"
)

// A numberSet holds control numbers. Those that count up take a bit each, so that millions fit in little memory.
type numberSet map[numberBlock]uint64

// A numberBlock is 64 numbers that have the same text before them and the same count of digits.
type numberBlock struct {
	prefix string
	digits int
	block  uint64
}

func (s *numberSet) clear() { *s = nil }

// add reports whether the set had the number already.
func (s *numberSet) add(control string) (had bool) {
	const mostDigits = 18
	prefix := control[:max(len(strings.TrimRight(control, "0123456789")), len(control)-mostDigits)]
	number, _ := strconv.ParseUint(control[len(prefix):], 10, 64) // no digits count as 0
	key := numberBlock{strings.Clone(prefix), len(control) - len(prefix), number / 64}
	if *s == nil {
		*s = numberSet{}
	}
	bits, bit := (*s)[key], uint64(1)<<(number%64)
	(*s)[key] = bits | bit
	return bits&bit != 0
}
