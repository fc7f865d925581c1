// Package wildcard handles the topic patterns of -TP, in which * stands for any
// run of characters and ? for one. A name without either is a pattern for itself.
package wildcard

import (
	"path"
	"slices"
	"strings"

	"kafka-adapter/internal/config/suggest"
)

const marks = "*?"

// In reports whether text holds a wildcard.
func In(text string) bool { return strings.ContainsAny(text, marks) }

// Example returns a name that pattern matches.
func Example(pattern string) string { return strings.NewReplacer("*", "x", "?", "x").Replace(pattern) }

// Match reports whether pattern matches the whole of name.
func Match(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // what else is special to it, a topic's name cannot hold
	return matched
}

// Overlap reports whether some name matches both patterns.
func Overlap(a, b string) bool {
	// While a[i] is looked at, here[j] says whether a[i:] and b[j:] overlap, and next[j] the same of a[i+1:].
	here, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		here, next = next, here
		for j := len(b); j >= 0; j-- {
			inA, inB := i < len(a), j < len(b)
			switch {
			case inA && a[i] == '*', inB && b[j] == '*': // it ends here, or covers the other's next character
				here[j] = inA && next[j] || inB && here[j+1]
			case inA && inB:
				here[j] = next[j+1] && (a[i] == b[j] || a[i] == '?' || b[j] == '?')
			default:
				here[j] = !inA && !inB
			}
		}
	}
	return here[0]
}

// Nearest returns up to three of the names that a pattern which matches none of them may have meant.
// It compares the longer of the pattern's two literal ends with the same end of each name.
func Nearest(pattern string, names []string) []string {
	prefix, suffix := pattern[:strings.IndexAny(pattern, marks)], pattern[strings.LastIndexAny(pattern, marks)+1:]
	literal, end := prefix, func(name string) string { return name[:min(len(prefix), len(name))] }
	if len(suffix) > len(prefix) {
		literal, end = suffix, func(name string) string { return name[max(len(name)-len(suffix), 0):] }
	}
	ends := make([]string, len(names))
	for i, name := range names {
		ends[i] = end(name)
	}
	similar := suggest.Nearest(literal, ends)
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(similar, end(name)) })
	return near[:min(len(near), 3)]
}
