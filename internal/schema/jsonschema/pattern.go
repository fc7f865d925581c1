package jsonschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	library "github.com/santhosh-tekuri/jsonschema/v6"

	"kafka-adapter/internal/format/record"
)

// ECMA-262's patterns need backtracking, so one match is limited in time and in memory.
const (
	matchTime  = time.Second
	matchStack = 1 << 23 // in words; the usual pattern for base64 then takes a text of some megabytes
)

// javaEscapes mean something to Java's and Go's validators. Without Unicode, ECMA-262 takes them for plain letters.
var javaEscapes = []string{`\p`, `\P`, `\A`, `\z`, `\Z`, `\Q`, `\x{`}

// goSyntax is not ECMA-262, but schemas from Go and Python hold it: (?P<name>, and classes such as [[:alpha:]].
var goSyntax = []string{
	"(?P<", "[:alnum:]", "[:alpha:]", "[:ascii:]", "[:blank:]", "[:cntrl:]", "[:digit:]", "[:graph:]",
	"[:lower:]", "[:print:]", "[:punct:]", "[:space:]", "[:upper:]", "[:word:]", "[:xdigit:]",
}

type pattern struct{ *regexp2.Regexp }

// compilePattern reads ECMA-262 with Unicode, as JSON Schema asks. That forbids
// much that real schemas hold, such as \- and \_, so those get a looser reading.
func compilePattern(source string) (library.Regexp, error) {
	has := func(part string) bool { return strings.Contains(source, part) }
	if has("&&[") { // read as ECMA-262, it would fail every valid text
		return nil, errors.New("an intersection of classes, with &&, is Java's own; write a look-ahead in its place")
	}
	dialect, looser := regexp2.ECMAScript|regexp2.Unicode, regexp2.ECMAScript
	switch {
	case slices.ContainsFunc(goSyntax, has):
		dialect = regexp2.RE2
	case slices.ContainsFunc(javaEscapes, has):
		looser = regexp2.RE2
	}
	stack := regexp2.OptionMaxBacktrackingStackSize(matchStack)
	compiled, err := regexp2.Compile(source, dialect, stack)
	if err != nil {
		compiled, err = regexp2.Compile(source, looser, stack)
	}
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTime
	return pattern{compiled}, nil
}

// undecided is a match that ran into a limit. It leaves the validator as a
// panic, since the answer "no match" would let the value pass under a "not".
type undecided struct{ error }

func (p pattern) MatchString(text string) bool {
	matches, err := p.Regexp.MatchString(text)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		// The process may have been paused, and that is no fault of the text.
		matches, err = p.Regexp.MatchString(text)
	}
	if err != nil {
		panic(undecided{fmt.Errorf("the pattern %s cannot be tried on %s (%w); simplify the pattern", record.Excerpt(p.String()), record.Excerpt(text), err)})
	}
	return matches
}

// catchUndecided is deferred by whatever may match a pattern.
func catchUndecided(err *error) {
	switch cause := recover().(type) {
	case nil:
	case undecided:
		*err = cause
	default:
		panic(cause)
	}
}
