package fault

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// shortestConcealed keeps a value such as "in" or "data" from changing the words of every error.
const shortestConcealed = 8

// concealed is process-wide, as the environment is. Any layer may quote a path, down to the operating system.
var concealed struct {
	mu       sync.Mutex
	shown    map[string]string
	replacer atomic.Pointer[strings.Replacer]
}

// Conceal has all errors and hints show other text in place of a value, such as the name of its variable.
func Conceal(value, shown string) {
	value = strings.TrimSpace(value)
	concealed.mu.Lock()
	defer concealed.mu.Unlock()
	if len(value) < shortestConcealed || concealed.shown[value] != "" {
		return
	}
	if concealed.shown == nil {
		concealed.shown = map[string]string{}
	}
	quoted := strconv.Quote(value)
	for _, form := range []string{value, quoted[1 : len(quoted)-1], filepath.Clean(value)} {
		if len(form) >= shortestConcealed {
			concealed.shown[form] = shown
		}
	}
	concealed.shown[shown] = shown // text is scrubbed again at each layer

	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(concealed.shown), longestFirst) {
		pairs = append(pairs, form, concealed.shown[form])
	}
	concealed.replacer.Store(strings.NewReplacer(pairs...))
}

// Text returns err's text without the values that are concealed.
func Text(err error) string { return scrub(err.Error()) }

func scrub(text string) string {
	if replacer := concealed.replacer.Load(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
}
