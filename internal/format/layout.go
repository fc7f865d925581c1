package format

import (
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format/record"
)

// Describer is a Codec with a layout that a person will want to check.
type Describer interface {
	// Describe returns the lines that validate prints.
	Describe() []string
}

// Conditional is a Codec whose keys hold conditions in the rule language.
type Conditional interface {
	// CompileConditions is called once, before the codec is used. It records mistakes in the card's file.
	CompileConditions(Compiler)
}

// Compiler compiles a condition on the named variables. After a mistake, which it records, it returns nil.
type Compiler func(source yamlfile.Value, names []string) Condition

// Condition is a rule that holds or not. It is safe for concurrent use.
type Condition interface {
	// Uses reports whether it reads the variable at a position.
	Uses(variable int) bool
	// Test needs only the variables that it uses to be set.
	Test(variables []record.Value) (bool, error)
}
