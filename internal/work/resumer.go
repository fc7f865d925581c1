package work

import "context"

// Resumer is an output that keeps a note of the progress that its records belong to. So when
// messages are read again after a crash, it can take their records back or pass over them.
type Resumer interface {
	// Resume is called whenever an input gains partitions, before any of those is read. It shuts out their former owner.
	Resume(ctx context.Context, t Takeover) error
	// Stored is told of all offsets that the input stores, even during a commit. It must not block.
	Stored(Offsets)
}

// Takeover is a gain of partitions, as a Resumer sees it.
type Takeover struct {
	// Reader names the place where the offsets are kept. It is the same in every process that shares them.
	Reader string
	// Starts holds the partitions, each with the position that it will be read from.
	Starts Offsets
	// Adds says that the input has other partitions too, which go on committing.
	Adds bool
	// Load returns where some partitions are read on from: those of Starts, and others
	// of the Reader. One that has no stored offset gets NoOffset, and one whose next message
	// retention has deleted gets where it begins now. It fails with fault.ErrRebalanced if the takeover is stale.
	Load func(ctx context.Context, partitions []Partition) (Offsets, error)
}

// NoOffset stands for an offset that is not stored.
const NoOffset = -1
