package work

import "context"

// Sink is one commit's writing to one place: Kafka, a file or a stream.
// Commit calls it from one goroutine, in this order:
//
//  1. Prepare, once every sink of the commit is open.
//  2. Publish, once every sink is prepared.
//  3. Settle, if Publish succeeded, when the fate of the offsets is known.
//
// If the commit fails before this sink's Publish has succeeded, Abort is its
// last call. Package sinktest checks an implementation.
type Sink interface {
	// Prepare does all that is likely to fail, and makes what was written
	// durable. It is told the offsets that the commit is about to store.
	Prepare(ctx context.Context, progress []*Progress) error
	// Publish makes it final. Other commits may have the place after it, or at the latest after Settle.
	Publish(ctx context.Context) error
	// Abort takes back what it can, and lets other commits at the place, even if
	// ctx has ended. It returns the cause, with whatever it can add to it.
	Abort(ctx context.Context, cause error) error
	// Settle hears whether all the offsets were stored. If not, some may be, now or
	// by a later commit that has nothing for this sink: only the stored offsets can tell.
	Settle(stored bool)
}

// ByteSink is the Sink of an Output. Its bytes are written to it before
// Prepare, so that a commit reads its units once for any number of files.
type ByteSink interface {
	Sink
	// Hidden reports whether readers see nothing of the bytes before Publish.
	Hidden() bool
	// Write takes the next piece of a unit with that Origin. It must not keep data.
	Write(origin Partition, data []byte) error
}

// Output is a place for bytes, such as a File. It must be comparable, and safe for concurrent use.
type Output interface {
	// Name is for people, and sets the order in which a commit opens its outputs.
	Name() string
	// Open waits for other commits to let go of the place, and makes sure that
	// it can be written. It leaves what the place holds as it is.
	Open(ctx context.Context) (ByteSink, error)
}
