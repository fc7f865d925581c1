// Package card says what a card is to the rest of the program. Each kind of card is
// a package below this one, and a row in package kinds.
//
// Every card is a Card, and has whichever of these it can:
//
//   - as an input: Opener, Readable, Trigger, Table, Follower, Converter, Valuer and Tabular;
//   - as an output: Writable and Compiler;
//   - as a call in a rule: Callable or Queryable.
package card

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Kind is one row of the table of kinds.
type Kind struct {
	// Key chooses the kind in a map file. Alias does in an override, and in GET and PUT.
	Key, Alias string
	// InputKeys and OutputKeys are its further keys. RuleKeys are those of an output that need a map with rules.
	InputKeys, OutputKeys, RuleKeys []string

	// Section, if set, is a top-level key of the map under which its cards' servers are named.
	Section *Section
	// Parse opens nothing. It returns nil to leave the card to a later row with the same Key or Alias.
	Parse func(*Spec) (Card, error)
	// ParseCall, if set, is Parse for a GET or a PUT.
	ParseCall func(*CallSpec) (Card, error)
	// ParseQuery, if set, is Parse for a DBLOOKUP or a DBQUERY.
	ParseQuery func(*CallSpec) (Card, error)
	// Foreign, if set, sees each card that is not of this kind, and refuses this kind's keys there.
	Foreign func(*Spec, Card) error
	// Unused, if set, returns what checks this kind's rules on an output that is not of this kind. An override may yet make it so.
	Unused func(*Spec) Compiler
	// StandIn, if set, returns the shape of an input's messages when something else stands in for it.
	StandIn func(*Spec) *Shape
}

// Card is one input, output or call of a map. It holds settings and nothing open.
type Card interface {
	Traits() Traits
	// Check finds what would keep the card from opening, and changes nothing.
	// It connects only if the Env's Purpose is Trial.
	Check(context.Context, *Env) error
}

// Traits is what others may know of a card without asking for its kind.
type Traits struct {
	// Location names its data in errors, unless its messages do.
	Location string
	// Shape is nil unless it holds messages, with keys and headers, and not a file's records.
	Shape *Shape
	// Reads is the file that it reads, and Writes holds those that it writes, or samples of their names.
	Reads  string
	Writes []string

	// Consumes says that a second run would not be given all that the first one read.
	Consumes bool
	// Endless says that reading goes on until it is interrupted.
	Endless bool
	// Sync says that each burst must commit before the next one starts.
	Sync bool
	// Unpacks says that its events stand for files, each of which commits as a whole.
	Unpacks bool
	// Batches says that it can be read on only once what was read has committed, so that its map has burst scope.
	Batches bool
	// MostPerCommit, unless it is 0, bounds the events of one commit.
	MostPerCommit int
	// Local says that it can be read without a server, and Ready that a test need not give its data.
	Local, Ready bool
	// Waits says that a burst may wait for it.
	Waits bool
	// Asks says that a burst waits for its server's answer, which owes nothing to what the map writes.
	Asks bool
	// Patience is how long a run waits for its server.
	Patience time.Duration

	// Hidden says that nobody sees its records before the commit that holds them has succeeded.
	Hidden bool
	// Transacts says that it commits in a transaction of its own, which cannot hold the map's state.
	Transacts bool
	// Trails says that it commits after an output that Transacts, so that a crash can come between the two.
	Trails bool
	// Rows says that a test and a dry run get each of its records as a line of JSON, with an operation and a row.
	Rows bool
	// Requests says that they get each as a line of JSON with a method, a path, headers and a body.
	Requests bool
	// Prints says that it writes to standard output.
	Prints bool
	// CommitTimeout, unless it is 0, is how long a watch's commit to it may take.
	CommitTimeout time.Duration
}

// Shape says how a card's messages are laid out.
type Shape struct {
	Layout  header.Layout
	Schemas commands.Schemas
	// Batching holds under Layout.Logical.
	Batching work.Batching
	// Topic is one that a message of the card could have, or "".
	Topic string
	// KeysUnsettled says that keys are left as bytes only because nobody has said otherwise.
	KeysUnsettled bool
}

// Reviewer is a Card that has conditions on the rest of its map.
type Reviewer interface {
	// Review is called when the map is loaded, and again when a watch opens it.
	Review(*Deck) error
}

// Dependent is a Card that reads some files once, so that a change in one calls for a reload.
type Dependent interface {
	Files() []string
}

// Comparer is a Card whose settings also come from elsewhere than the map file and its Files.
type Comparer interface {
	Same(other Card) bool
}

// Deck is all the cards of one map.
type Deck struct {
	Inputs, Outputs []Entry
	Calls           []Call
	// BurstScope says that a run commits as it goes, and Watch that a launcher runs the map.
	BurstScope, Watch bool
	// Scheduled says that the watch runs the map at set times, each time over all of input 1.
	Scheduled bool
	// State is the name of the map's state, or "". Counts says that the map takes numbers from it.
	State  string
	Counts bool
}

// Entry is an input or an output. Its Card is nil if it is written nowhere.
type Entry struct {
	*Spec
	Card Card
}

// Traits returns those of the card, if there is one.
func (e Entry) Traits() Traits {
	if e.Card == nil {
		return Traits{}
	}
	return e.Card.Traits()
}

// Call is a GET or a PUT.
type Call struct {
	*CallSpec
	Card Card
}

// Entries returns the inputs and then the outputs.
func (d *Deck) Entries() []Entry { return slices.Concat(d.Inputs, d.Outputs) }

// Cards lists the inputs, the outputs and the calls, each with its name for errors.
func (d *Deck) Cards() iter.Seq2[fmt.Stringer, Card] {
	return func(yield func(fmt.Stringer, Card) bool) {
		for _, e := range d.Entries() {
			if e.Card != nil && !yield(e.Spec, e.Card) {
				return
			}
		}
		for _, c := range d.Calls {
			if !yield(c.CallSpec, c.Card) {
				return
			}
		}
	}
}

// Any reports whether some card has a trait.
func (d *Deck) Any(has func(Traits) bool) bool {
	for _, c := range d.Cards() {
		if has(c.Traits()) {
			return true
		}
	}
	return false
}

// First returns the traits of input 1, which are zero if there is none.
func (d *Deck) First() Traits {
	if len(d.Inputs) == 0 {
		return Traits{}
	}
	return d.Inputs[0].Traits()
}

// Own lists the cards of one type, for a kind that looks after its own.
func Own[T Card](d *Deck) (own []T) {
	for _, c := range d.Cards() {
		if c, ok := c.(T); ok {
			own = append(own, c)
		}
	}
	return own
}

// Taker is an input 1 that takes whichever files turn up in some place.
type Taker interface {
	Takes(path string) bool
}

// RefuseTaken refuses to write a file that input 1 would take.
func (d *Deck) RefuseTaken(paths ...string) error {
	if len(d.Inputs) == 0 {
		return nil
	}
	taker, ok := d.Inputs[0].Card.(Taker)
	for _, path := range paths {
		if ok && taker.Takes(path) {
			return fault.Refuse("input 1 would take "+path+" as one of its files", "write to another folder")
		}
	}
	return nil
}
