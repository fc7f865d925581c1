package work

import "context"

// Positioner is a Resumer that keeps a copy of the input's position in the same transaction as its
// records. Its commit comes before the input's own, so after a crash the copy may be ahead.
//
// The input notes beside each offset that it has such a copy. An offset without that note was put there
// by a person, or is the first, and replaces the copy. So to start a partition anywhere else than Position
// says, the input stores that place without the note, and calls Position again.
type Positioner interface {
	// Position shuts out the former owner of some partitions, and returns where each is read on from. It
	// leaves out those of which nothing is stored. It is called before Resume. The input then
	// stores these positions with the note, before it reads.
	Position(ctx context.Context, g Gain) (Offsets, error)
}

// Gain is some partitions whose starts are yet to be chosen.
type Gain struct {
	// Reader is as in a Takeover.
	Reader     string
	Partitions []Partition
	// TopicIDs tells each topic from an earlier one of its name. An id that is not known is "".
	TopicIDs map[string]string
	// Load returns what the input has stored for the partitions. Call it once the former owner can no longer commit.
	Load func(context.Context) (map[Partition]StoredOffset, error)
	// HowToMove words what a person does to have the input read on from some offsets.
	HowToMove func(Offsets) string
}

// StoredOffset is an input's own record of its position.
type StoredOffset struct {
	Position
	// Copied is the note that a Positioner has a copy.
	Copied bool
}
