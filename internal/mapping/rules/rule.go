// Package rules compiles and evaluates the expressions in a map file.
//
// The syntax is that of expr, whose parser it uses. Evaluation is its own: the
// tree becomes Go closures over record.Value, so that numbers are decimal,
// fields keep their order, and no operator meets a value that it does not know.
package rules

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/expr-lang/expr/ast"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

type value = record.Value

// A node is a compiled part of a rule.
type node func(*State) (value, error)

// Scope is what a rule may refer to.
type Scope struct {
	// Names are the variables. Names[i] has the value State.Vars[i].
	Names []string
	// Prepare is called for each GET and PUT in the rule, and the Host later
	// gets the id that it returns. If it is nil, the rule may have neither.
	Prepare func(Call) (id int, err error)
	// Resource gives the value of resource("name"). If it is nil, there are none.
	Resource func(name string) (string, error)
	// Observer, unless it is nil, watches the rule at work.
	Observer *Observer
	// State says that the rule may call next, remember and recall. It then needs State.Changes.
	State bool
	// Trigger, unless it is nil, lets the rule use State.Trigger, and is called if it does.
	Trigger func()
	// Functions, unless it is nil, holds the user's functions.
	Functions *Functions
	// Locate, unless it is nil, gives the place of a function's call for errors.
	Locate Locator
	// Template says that the rule is a path: a sum of texts, or a choice of such. It then gives a list,
	// in which the text of its author and the computed values take turns.
	Template bool
}

// Rule is a compiled expression. It is safe for concurrent use.
type Rule struct {
	root      node
	tree      ast.Node
	names     []string
	functions *Functions
	start     site
	locals    int
	uses      []bool
	acts      bool
	counts    bool
}

// State is the memory in which one goroutine evaluates rules.
type State struct {
	Arena record.Arena
	Vars  []record.Value
	Host  Host
	// Trigger is the value of that name, unless a variable has it.
	Trigger record.Value
	// Changes is nil unless the map has state.
	Changes Changes
	// Warn, unless it is nil, hears of what may be a mistake, each time that it happens.
	Warn func(text string)
	// Fixed, unless it is zero, is what now() gives. Random, unless it is nil, is where uuid() draws from.
	Fixed  time.Time
	Random io.Reader

	memory
	shortcuts
	locals  []value
	call    call
	scratch []byte
	last    error // the last failure that VALID caught
	outage  error // the last one that was not the message's fault
}

// Reset starts a new burst. It ends the life of all results so far.
func (s *State) Reset() {
	s.Arena.Reset()
	s.last, s.outage = nil, nil
}

// keep saves a buffer for reuse, unless it is huge.
func (s *State) keep(buffer []byte) {
	if cap(buffer) <= 1<<20 {
		s.scratch = buffer
	}
}

// Blame returns err, as an outage if VALID caught one earlier in the burst: the
// burst then ran on a fallback, and its message may be perfectly good.
// Eval and Test have already done this to their own errors.
func (s *State) Blame(err error) error {
	if s.outage == nil || !fault.IsData(err) {
		return err
	}
	return fault.New(fault.KindOf(s.outage), "%w (after VALID caught: %w)", err, s.outage)
}

// Uses reports whether the rule refers to the scope's name at position i.
func (r *Rule) Uses(i int) bool { return i < len(r.uses) && r.uses[i] }

// Acts reports whether the rule has a GET, a PUT, a FAIL or a change of state, and so a purpose beside its result.
func (r *Rule) Acts() bool { return r.acts }

// Eval returns the rule's result, which is valid until s is reset. An error is
// fault.Failed from FAIL, the Host's own, or else fault.BadOutput.
func (r *Rule) Eval(s *State) (record.Value, error) {
	if len(s.locals) < r.locals {
		s.locals = make([]value, r.locals)
	}
	s.begin()
	result, err := r.root(s)
	s.end()
	if err != nil {
		return value{}, s.Blame(err)
	}
	return result, nil
}

// Test evaluates a condition. Nil counts as false.
func (r *Rule) Test(s *State) (bool, error) {
	result, err := r.Eval(s)
	if err != nil || result.IsNil() {
		return false, err
	}
	holds, err := toBool(result)
	if err != nil {
		return false, s.Blame(r.start.wrap(err))
	}
	return holds, nil
}

var (
	namePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	})
	keywords = []string{
		"and", "contains", "else", "endsWith", "false", "if", "in", "let", "matches", "nil", "not", "or", "startsWith", "true",
	}
)

// CheckName returns an error if rules could not refer to a variable of that name.
func CheckName(name string) error {
	switch {
	case slices.Contains(keywords, name):
		return fault.Hint(fmt.Errorf("%q is a word of the rule language", name), "choose another name")
	case !namePattern().MatchString(name):
		return fault.Hint(fmt.Errorf("rules cannot refer to the name %q", name),
			"use letters, digits and _, and start with a letter")
	}
	return nil
}
