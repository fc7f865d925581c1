package fault

import (
	"context"
	"errors"
)

// Class says what follows an error. Every layer that retries, waits, stops or
// blames a message asks Classify, so that they cannot disagree.
type Class int

// The classes. Of an error's several causes, the later in this list wins.
const (
	// Unclassified is an error of which no layer has said anything yet.
	Unclassified Class = iota
	// Wait is an outage: the same work may succeed later.
	Wait
	// InDoubt means that only the stored offsets can tell which work counts.
	// What is in memory is dropped, and reading goes on from them.
	InDoubt
	// NeedsPerson is a failure that no wait cures, such as a refused password.
	// Trying again can do harm: it may lock the account.
	NeedsPerson
	// BadData is the fault of one message. Only such a message may go to an error topic.
	BadData
)

// Classify returns what should follow err. The outermost layer that has said anything decides, with Mark or with a kind.
// A layer that only saw its input or output fail gives way to a cause that knows worse.
func Classify(err error) Class {
	said := find(err, func(a *annotated) bool { return a.class != Unclassified || a.kind != Unsorted })
	switch {
	case said == nil:
		return stated(err)
	case said.class != Unclassified:
		return said.class
	case presumed[said.kind] > Wait:
		return presumed[said.kind]
	}
	return max(stated(err), presumed[said.kind])
}

// stated returns the gravest class that err or its causes state.
func stated(err error) (class Class) {
	switch e := err.(type) { //nolint:errorlint // this is the walk down the chain
	case interface{ Class() Class }:
		class = e.Class()
	case interface{ Temporary() bool }:
		if e.Temporary() {
			class = Wait
		}
	}
	if class != Unclassified {
		return class
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, cause := range joined.Unwrap() {
			class = max(class, stated(cause))
		}
	} else if cause := errors.Unwrap(err); cause != nil {
		class = stated(cause)
	}
	return class
}

// Class is what Mark gave, if anything.
func (a *annotated) Class() Class { return a.class }

// Mark gives err a class, whatever its causes say. Nil stays nil.
func Mark(class Class, err error) error {
	if err == nil {
		return nil
	}
	return &annotated{err: err, class: class}
}

// Sentinel returns an error of the given class, for errors.Is.
func Sentinel(class Class, text string) error { return &sentinel{text, class} }

type sentinel struct {
	text  string
	class Class
}

func (s *sentinel) Error() string { return s.text }
func (s *sentinel) Class() Class  { return s.class }

// UnlessOutage marks err as needing a person, unless waiting may cure it. It suits
// the first contact with a server, which fails otherwise only for wrong settings.
func UnlessOutage(err error) error {
	if Classify(err) == Wait || errors.Is(err, context.Canceled) {
		return err
	}
	return Mark(NeedsPerson, err)
}

// IsData reports whether err's class is BadData.
func IsData(err error) bool { return Classify(err) == BadData }
