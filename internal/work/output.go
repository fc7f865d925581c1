package work

import "context"

// Output is a place that a commit writes to, such as a file or all of Kafka.
// It must be comparable, and safe for concurrent use.
type Output interface {
	// Key names the place, however its user spelled it. A commit begins its outputs
	// in the order of their keys, so that no two commits wait for each other.
	Key() string
	// Begin waits for other commits to let go of the place, and makes sure that
	// it can be written. It leaves what the place holds as it is.
	Begin(ctx context.Context, b *Batch) (Tx, error)
}

// Bundler is an Output that writes the same whether records come in many units or in one, or else refuses them. It may also be
// an Input that every such unit has, or a Follower that need not know its unit. See Bundle.
type Bundler interface {
	TakesBundles()
}

// Route is one way into an Output, such as a card's. Units queue records for
// routes, and all routes of one Output share its Tx. It must be comparable.
type Route interface {
	Output() Output
}

// Held is a Route that must stay open while a unit has records for it.
type Held interface {
	// Hold keeps the route open. Only a caller that already holds the route may call it.
	Hold()
	Release()
}

// Tx is one commit's writing to one Output. Commit calls it from one goroutine, in this order:
//
//  1. Write for each of its records, and then Prepare, when the turn of its Stage has come.
//  2. Publish, once every Tx is prepared.
//  3. Settle, when the fate of the offsets is known, if Publish has succeeded.
//
// If the commit fails before this Publish has succeeded, Abort is the last call.
type Tx interface {
	Stage() Stage
	// Write takes the next record, and must not keep it. An error of the class
	// fault.BadData refuses the record's unit, and other units' records may still follow.
	Write(ctx context.Context, r *Record) error
	// Prepare does all that is likely to fail, and makes what was written durable.
	// To blame single units, it calls Batch.Refuse before it fails.
	Prepare(ctx context.Context) error
	// Publish makes the records final. Other commits may use the output after Publish, or at the latest after Settle.
	Publish(ctx context.Context) error
	// Abort takes back what it can and frees the output for other commits, even if ctx has ended. It returns the cause,
	// with any details that it can add.
	Abort(ctx context.Context, cause error) error
	// Settle is told whether all the offsets were stored. If not, some of them may have been, or may be by a later
	// commit, and only the stored offsets can tell. It returns the commit's outcome, which is nil for success, with any
	// details that it can add.
	Settle(stored bool, outcome error) error
}

// Stage is a Tx's turn to be written and prepared. The stages run from what can be taken back to what cannot.
type Stage int

// The stages, in the order of preparing.
const (
	// Hidden is for files that no reader sees before Publish.
	Hidden Stage = iota
	// Transactional is for a server that shows nothing before Publish, and may refuse records.
	Transactional
	// Sent is for messages, which readers may see at once unless they are in a transaction.
	Sent
	// Visible is for appended files and streams, which readers see at once.
	Visible
)

// publishOrder has the servers commit last, since a file can be put right afterwards and they cannot.
var publishOrder = [...]int{Hidden: 0, Visible: 1, Transactional: 2, Sent: 3}

// Carrier is a Tx that can store an input's progress together with its data, in the input's own place for it.
type Carrier interface {
	// Carry reports whether it will store p. It is asked before any record is written.
	Carry(ctx context.Context, p *Progress) (bool, error)
}

// Replacer is a Tx that may put a new file in place of an old one.
type Replacer interface {
	// Replaces reports whether it does. What the commit appends to the same Key later then goes to it.
	Replaces() bool
}
