package work

import "math/bits"

// recordSet is a set of a unit's record numbers, with one bit for each.
type recordSet []uint64

func (s recordSet) has(record int) bool {
	return record/64 < len(s) && s[record/64]&(1<<(record%64)) != 0
}

func (s *recordSet) add(record int) {
	for len(*s) <= record/64 {
		*s = append(*s, 0)
	}
	(*s)[record/64] |= 1 << (record % 64)
}

func (s recordSet) remove(record int) {
	if s.has(record) {
		s[record/64] &^= 1 << (record % 64)
	}
}

// absorb moves other's members into s.
func (s *recordSet) absorb(other *recordSet) {
	for i, word := range *other {
		if i == len(*s) {
			*s = append(*s, 0)
		}
		(*s)[i] |= word
	}
	*other = (*other)[:0]
}

func (s recordSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}
