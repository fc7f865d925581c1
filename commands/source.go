package commands

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A source is a command string with its resources filled in. In its text a
// percent sign that stands for itself is always doubled.
type source struct {
	written string
	text    string
	label   string // which string this is, for places in it; empty for the main one
	spans   []span
}

// A span is a part of source.text, and where it was written.
type span struct {
	start, written int
	resource       string // the %name% that it came from, if any
}

// where names the place of a byte of s.text in the string as it was written.
func (s *source) where(offset int) string {
	var from span
	for _, candidate := range s.spans {
		if candidate.start <= offset {
			from = candidate
		}
	}
	if from.resource != "" {
		return "in the resource " + from.resource
	}
	before := s.written[:min(from.written+offset-from.start, len(s.written))]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	if strings.Contains(strings.TrimSpace(s.written), "\n") {
		return fmt.Sprintf("at line %d, column %d%s", strings.Count(before, "\n")+1, column, s.label)
	}
	return fmt.Sprintf("at column %d%s", column, s.label)
}
