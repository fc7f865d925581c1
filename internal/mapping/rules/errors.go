package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// SourceError is a fault in the text of a rule.
type SourceError struct {
	Line, Column int // within the rule, from 1
	Err          error
}

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// A site is a place in the text of a rule, or of a function that it calls.
type site struct {
	source []rune
	at     int
	in     *expansion // nil in the rule itself
}

func (s site) position() (line, column int, text string) {
	at := min(max(s.at, 0), len(s.source))
	before := string(s.source[:at])
	start := before[strings.LastIndexByte(before, '\n')+1:]
	rest, _, _ := strings.Cut(string(s.source[at:]), "\n")
	return strings.Count(before, "\n") + 1, len([]rune(start)) + 1, strings.TrimSpace(start + rest)
}

// refuse returns err as a reason not to compile the rule.
func (s site) refuse(err error) error {
	if s.in != nil {
		return s.in.inRule().refuse(fmt.Errorf("%s: %w", s.in.placeOf(s), err))
	}
	line, column, _ := s.position()
	return fault.New(fault.Load, "%w", &SourceError{Line: line, Column: column, Err: err})
}

// wrap returns err as a failure of the rule at s. Nil stays nil.
func (s site) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.BadOutput, "%w", &failure{site: s, cause: err})
}

type failure struct {
	site  site
	cause error
}

func (f *failure) Unwrap() error { return f.cause }

func (f *failure) Error() string {
	line, column, text := f.site.position()
	if in := f.site.in; in != nil {
		return fmt.Sprintf("%v, at %s, %s: %s", f.cause, in.placeOf(f.site), in.callers(), hideCommands(text))
	}
	return fmt.Sprintf("%v, at line %d, column %d of the rule: %s", f.cause, line, column, hideCommands(text))
}

// hideCommands cuts a line of a rule at the first option that may carry a secret.
func hideCommands(line string) string {
	if at := secretOption.FindStringIndex(line); at != nil {
		return line[:at[1]] + " ..."
	}
	return line
}

// causeOf returns err's text without the place in the rule.
func causeOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.cause.Error()
	}
	return err.Error()
}

func hinted(hint, format string, args ...any) error {
	return fault.Hint(fmt.Errorf(format, args...), "%s", hint)
}

// describe names a value in an error message.
func describe(v value) string {
	v = v.Content()
	switch v.Kind() {
	case record.Text:
		return "the text " + record.Excerpt(v.Text())
	case record.Number:
		digits, _ := record.AppendText(nil, v)
		return "the number " + strings.ReplaceAll(record.Excerpt(string(digits)), `"`, "")
	case record.Bool:
		return fmt.Sprint(v.Bool())
	default:
		return v.Kind().String()
	}
}

// mismatch is the error for a value of the wrong kind.
func mismatch(want string, got value) error {
	err := fmt.Errorf("expected %s, found %s", want, describe(got))
	if got.IsNil() {
		return fault.Hint(err, "check the field's name, or give it a default with ??")
	}
	return err
}

var errTooLarge = errors.New("the result is larger than the limit of 128 MiB")

var errTooDeep = errors.New("the value is nested deeper than the limit of 100,000 levels")

var secretOption = regexp.MustCompile(`(?i)password|secret|jaas|authorization|token=|-(KSP|KP|TSP)\b`)
