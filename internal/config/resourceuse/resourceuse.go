// Package resourceuse finds the resources of --set that nothing has used, which are
// usually misspelt. The record is process-wide, as the command line is.
package resourceuse

import (
	"slices"
	"sync"
)

// waiting holds the names that are given and not yet used.
var waiting, given sync.Map

// Expect notes that --set has given a resource.
func Expect(name string) {
	if _, again := given.LoadOrStore(name, struct{}{}); !again {
		waiting.Store(name, struct{}{})
	}
}

// Note says that a resource was filled in.
func Note(name string) { waiting.Delete(name) }

// Warn gives a warning for each resource that is still unused, and never a second one.
func Warn(warn func(text string)) {
	var names []string
	for name := range waiting.Range {
		names = append(names, name.(string))
	}
	waiting.Clear()
	slices.Sort(names)
	for _, name := range names {
		warn("--set " + name + " has no effect, since nothing here names %" + name + "%")
	}
}
