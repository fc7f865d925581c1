// Package suggest helps to word a message: it finds the names that a mistyped word may have meant, and counts things.
package suggest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxSuggestions = 3
	maxEdits       = 3
	// longestWord bounds the work that a paste into the wrong place can cause.
	longestWord = 300
)

// Nearest returns up to three of the names that are closest to word, ignoring
// case, in the order given. It returns none when no name is close.
func Nearest(word string, among []string) []string {
	if word == "" || len(word) > longestWord {
		return nil
	}
	word = strings.ToLower(word)
	limit := editCost * min(1+utf8.RuneCountInString(word)/5, maxEdits)
	best := limit
	var nearest []string
	for _, name := range among {
		switch cost := distance(word, strings.ToLower(name), limit); {
		case cost < best:
			best, nearest = cost, []string{name}
		case cost == best && !slices.Contains(nearest, name):
			nearest = append(nearest, name)
		}
	}
	return nearest[:min(len(nearest), maxSuggestions)]
}

// Swapping two letters is the likeliest slip, so it costs less than an edit.
const (
	swapCost = 1
	editCost = 2
)

func distance(word, name string, limit int) int {
	cost := editCost * levenshtein.ComputeDistance(word, name)
	switch {
	case cost == 2*editCost && sameLetters(word, name):
		return swapCost
	case cost > limit && len(word) >= 4 && strings.Contains(name, word):
		return limit
	}
	return cost
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}
