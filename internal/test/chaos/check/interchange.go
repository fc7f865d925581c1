package check

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Interchange is an X12 interchange of one group, with * between elements and ~ after each segment.
type Interchange struct {
	Name     string // of its file
	Receiver string
	Number   int64
	// Sets has the segments between each ST and its SE.
	Sets [][]string
}

// ParseInterchange refuses one whose counts or control numbers do not agree.
func ParseInterchange(text string) (x Interchange, _ error) {
	segments := strings.Split(strings.ReplaceAll(text, "~\n", "~"), "~")
	if len(segments) < 7 || len(segments[0]) != 105 || !strings.HasPrefix(segments[1], "GS*") {
		return x, errors.New("it does not begin with ISA, GS and a set")
	}
	x.Receiver = strings.TrimSpace(segments[0][54:69])
	x.Number, _ = strconv.ParseInt(segments[0][90:99], 10, 64) // the trailers then differ
	if !strings.Contains(segments[1], fmt.Sprintf("*%d*X*", x.Number)) {
		return x, fmt.Errorf("%s lacks the number %d", segments[1], x.Number)
	}
	rest, numbers := segments[2:], map[string]bool{}
	for strings.HasPrefix(rest[0], "ST*") {
		number := strings.Split(rest[0]+"*", "*")[2]
		end := slices.IndexFunc(rest, func(s string) bool { return strings.HasPrefix(s, "SE*") })
		if end < 0 || end == len(rest)-1 || rest[end] != fmt.Sprintf("SE*%d*%s", end+1, number) || numbers[number] {
			return x, fmt.Errorf("%s is not unique, or lacks its right trailer", rest[0])
		}
		numbers[number] = true
		x.Sets = append(x.Sets, rest[1:end])
		rest = rest[end+1:]
	}
	if got, want := strings.Join(rest, "~"), fmt.Sprintf("GE*%d*%d~IEA*1*%09[2]d~", len(x.Sets), x.Number); got != want {
		return x, fmt.Errorf("it ends in %.80s, not %s", got, want)
	}
	return x, nil
}

// Interchanges checks that each text is a sound interchange, and that each receiver's numbers
// count up from first. It returns the sound ones in the order of their numbers.
func (f Findings) Interchanges(texts map[string]string, first int64) (all []Interchange) {
	numbers := map[string][]Record{}
	for name, text := range texts {
		x, err := ParseInterchange(text)
		if err != nil {
			f.Add(Incomplete, 1, "%s: %v", name, err)
			continue
		}
		x.Name = name
		all = append(all, x)
		numbers[x.Receiver] = append(numbers[x.Receiver], Record{Number: x.Number - first + 1})
	}
	for _, records := range numbers {
		f.Numbered(records)
	}
	slices.SortFunc(all, func(a, b Interchange) int { return int(a.Number - b.Number) })
	return all
}
