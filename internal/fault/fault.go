// Package fault says three things about an error: what follows it (its Class),
// the exit code that it gives (its Kind), and the likely fix (its hint).
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Kind is what failed, as the process's exit code. Classify, not the kind, decides what follows.
type Kind int

// The kinds carry the numbers of ITX's map return codes.
const (
	Unsorted    Kind = 0  // the layer that failed cannot tell; a caller decides with Default
	Interrupted Kind = 1  // stopped before the work was done
	Load        Kind = 3  // a map or launcher file could not be loaded
	NoCard      Kind = 7  // an override names a card that the map lacks
	BadInput    Kind = 8  // an input was invalid
	TargetDown  Kind = 9  // an output is unreachable or refuses us, or a write's outcome is unknown
	BadOutput   Kind = 11 // an output could not be built, or was refused for its content
	SourceDown  Kind = 12 // an input is unreachable or refuses us
	Failed      Kind = 30 // a rule called FAIL
	Usage       Kind = 56 // an invalid command or option
)

// presumed is the class of an error of each kind, unless Mark gives it another.
var presumed = map[Kind]Class{
	SourceDown: Wait, TargetDown: Wait,
	Load: NeedsPerson, NoCard: NeedsPerson, Usage: NeedsPerson,
	BadInput: BadData, BadOutput: BadData, Failed: BadData,
}

// annotated adds a kind, a class or a hint to an error without changing its words.
type annotated struct {
	err   error
	kind  Kind
	class Class
	hint  string
}

func (a *annotated) Error() string { return Text(a.err) }
func (a *annotated) Unwrap() error { return a.err }

// New formats an error of the given kind, as fmt.Errorf does.
func New(kind Kind, format string, args ...any) error {
	return &annotated{err: fmt.Errorf(format, args...), kind: kind}
}

// Refuse returns a Usage error for settings that cannot work. The fix may be empty.
func Refuse(problem, fix string) error {
	return &annotated{err: errors.New(problem), kind: Usage, hint: fix}
}

// Default gives err a kind unless it already has one. Nil stays nil.
func Default(kind Kind, err error) error {
	if err == nil || KindOf(err) != Unsorted {
		return err
	}
	return &annotated{err: err, kind: kind}
}

// Hint attaches the likely fix to err. Nil stays nil.
func Hint(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return &annotated{err: err, hint: fmt.Sprintf(format, args...)}
}

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if a := find(err, func(a *annotated) bool { return a.kind != Unsorted }); a != nil {
		return a.kind
	}
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	return Unsorted
}

// HintOf returns the outermost hint in err's chain, or "".
func HintOf(err error) string {
	if a := find(err, func(a *annotated) bool { return a.hint != "" }); a != nil {
		return scrub(a.hint)
	}
	return ""
}

// Describe returns err's text followed by its hint, on one line.
func Describe(err error) string {
	if hint := HintOf(err); hint != "" {
		return Text(err) + "; " + hint
	}
	return Text(err)
}

// ExitCode returns the code that a process ending with err exits with.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	return int(KindOf(Default(Interrupted, err)))
}

func find(err error, match func(*annotated) bool) *annotated {
	for {
		a, ok := errors.AsType[*annotated](err)
		if !ok {
			return nil
		}
		if match(a) {
			return a
		}
		err = a.err
	}
}
