package work

import (
	"context"

	"kafka-adapter/header"
)

// Source is where an engine's events come from: partitions, each a sequence of
// messages with rising offsets. It may gain and lose partitions while it is read.
//
// The engine calls Starts and then Read, once each. The other methods are called from other goroutines,
// during Read and after it, for partitions that have been assigned. They must not
// block, or call the Receiver. Every source passes cardtest.RunSource.
type Source interface {
	// Starts returns the partitions that the source has from the outset. They count as assigned.
	Starts() Offsets
	// Read feeds the receiver until ctx ends or the source has no more to give.
	// After an error of the class fault.InDoubt, work that is not committed is
	// dropped. After any other result, running events still finish and commit.
	Read(ctx context.Context, to Receiver) error
	// Done returns the input that stores these positions with a commit.
	Done(Offsets) Input
	// Pause stops deliveries of a partition. After Resume they go on at from.
	Pause(p Partition, from Position)
	Resume(p Partition)
	// Ends returns where each assigned partition was last known to end.
	Ends() map[Partition]int64
	// Outage returns why the source cannot be read just now, or nil.
	Outage() error
}

// Throttled is a Source from which a quota or a rebalance can keep messages.
type Throttled interface {
	// Withheld reports whether that is so just now. There may then be more than Ends says.
	Withheld() bool
}

// Receiver is the engine as a Source sees it. For each partition the calls come
// in the order Assign, Deliver any number of times, Revoke; then Assign may follow
// again. Deliver is called from one goroutine at a time, and the others from any.
type Receiver interface {
	// Assign adds partitions, each with the position of its first message.
	Assign(starts Offsets)
	// Deliver copies a chunk's messages. If they do not all fit, it calls the source's Pause.
	Deliver(ctx context.Context, p Partition, chunk Chunk)
	// Revoke starts no further events of these partitions, and returns when the
	// running ones have finished and all that can commit has. The other partitions
	// go on meanwhile. If ctx ends first, it returns the cause, and Read must end.
	Revoke(ctx context.Context, partitions []Partition) error
}

// Chunk is some consecutive messages of one partition. One without any only moves the position.
type Chunk interface {
	// Next decodes the next message, which is valid until the next call.
	Next(*header.Message) bool
	// Position is where reading goes on after what Next has returned.
	Position() Position
	// Err returns why Next stopped before the chunk's end, if it did.
	Err() error
}

// Awaited is a Chunk whose source may have to wait for its commit.
type Awaited interface {
	// Awaited reports whether more messages are there, which cannot be delivered until these have committed.
	Awaited() bool
}
