package rules

import (
	"maps"
	"slices"
)

// Listed returns the name of every function and method.
func Listed() []string { return append(functionNames(), slices.Collect(maps.Keys(methods))...) }
