package rules

import (
	"maps"
	"slices"
)

// SetLimit lowers the bytes that a rule may hold, and has it build on the heap from the start.
func (s *State) SetLimit(bytes int) { s.limit = bytes }

// Listed returns the name of every function and method.
func Listed() []string { return append(functionNames(), slices.Collect(maps.Keys(methods))...) }
