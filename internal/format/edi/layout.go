package edi

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// maxNesting is the limit on loops within loops. Each takes two of the levels that an output may have.
const maxNesting = 90

// A member is one tag of a layout. If it begins a loop it has members of its own.
type member struct {
	tag     string
	code    tagCode
	members []member
	isLoop  bool
}

var (
	layoutWord = regexp.MustCompile(`[()]|[^\s(),]+`)
	validTag   = regexp.MustCompile(`^[A-Z][A-Z0-9]{1,2}$`)
)

// parseLayout reads a layout such as BEG N1(N3 N4) CTT.
func parseLayout(source string) ([]member, error) {
	open := [][]member{nil}
	previous := ""
	for _, word := range layoutWord.FindAllString(source, -1) {
		last := len(open) - 1
		switch {
		case word == "(" && !validTag.MatchString(previous):
			return nil, fault.Hint(errors.New("a bracket must follow the tag that begins its loop"), "write N1(N3 N4)")
		case word == "(" && len(open) > maxNesting:
			return nil, errors.New("loops are nested deeper than the limit of 90 levels")
		case word == "(":
			open = append(open, nil)
		case word == ")" && last == 0:
			return nil, errors.New("a ) closes no loop")
		case word == ")":
			loop := &open[last-1][len(open[last-1])-1]
			loop.members = open[last]
			loop.isLoop = true
			open = open[:last]
		case validTag.MatchString(word):
			open[last] = append(open[last], member{tag: word, code: codeOf(word)})
		default:
			return nil, fault.Hint(fmt.Errorf("%s is not a segment's tag", record.Excerpt(word)), "a tag has two or three capital letters and digits, as in BEG N1(N3 N4)")
		}
		previous = word
	}
	if len(open) > 1 {
		outer := open[len(open)-2]
		return nil, fmt.Errorf("the loop %s( has no )", outer[len(outer)-1].tag)
	}
	return open[0], nil
}

// An openLoop is a loop, or the set, that more segments may join.
type openLoop struct {
	members []member
	// at is the member that matched last, and node is the loop's own.
	at, node int
}

// match finds a tag forwards in the innermost open loop and then outwards, and failing that backwards
// in the innermost. It returns the loops that stay open, of which the last takes the segment.
func match(open []openLoop, tag tagCode) (_ []openLoop, found *member) {
	for depth := len(open) - 1; depth >= 0; depth-- {
		loop := &open[depth]
		for i := loop.at; i < len(loop.members); i++ {
			if loop.members[i].code == tag {
				loop.at = i
				return open[:depth+1], &loop.members[i]
			}
		}
	}
	loop := &open[len(open)-1]
	if i := slices.IndexFunc(loop.members, func(m member) bool { return m.code == tag }); i >= 0 {
		return open, &loop.members[i]
	}
	return open, nil
}
