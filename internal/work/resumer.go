package work

import "context"

// Resumer is an output that keeps a note of the progress that its records belong to. So when
// messages are read again after a crash, it can take their records back or pass over them.
type Resumer interface {
	// Key is that of its Output.
	Key() string
	// Resume is called whenever an input gains partitions, before any of those is read. It shuts out their former owner.
	Resume(ctx context.Context, t Takeover) error
	// Stored hears of all offsets that the input stores, even during a commit. It must not block.
	// A file that has left its folder counts as the offset FileDone in its FileOrigin.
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
	// State names the map's state, if the offsets commit together with one. It stays the same under another Reader.
	State string
	// Aborted is set with State. It reports whether a commit that was to move a partition from one offset to another is known
	// to have failed, and its messages still exist. The offsets alone cannot tell that once a person has moved them.
	Aborted func(ctx context.Context, p Partition, from, to int64) (bool, error)
	// Files is set in place of Load by an input whose progress is Progress.Files.
	Files FileJudge
	// Predecessor is set with Files. It is the reader that had this same input last, which may be FileJudge.Reader itself.
	Predecessor string
}

// NoOffset stands for an offset that is not stored.
const NoOffset = -1

// FileJudge tells a Resumer what has become of the files that it has noted.
//
// With each commit, the Resumer notes Progress.Reader and Progress.Files. In Resume it asks
// about every id that it still has a note of, whatever the reader, since the map may have
// had another pattern then. It holds its lock meanwhile. It need not shut out the former
// owner: a commit makes sure that its files are still its own once the outputs have begun.
type FileJudge interface {
	// Reader returns the Progress.Reader of the commits that follow.
	Reader() string
	// Verdict judges a file that was noted under a reader.
	Verdict(reader, id string) Verdict
	// Retain is for a Resumer that cannot take back the records of a file that is ReadAgain, and
	// will pass over them when they come. The file then keeps its id until it has committed.
	// The Resumer notes the id under the new Reader, since the former one is forgotten.
	Retain(id string)
}

// Verdict is what has become of a file that a Resumer has noted.
type Verdict int

const (
	// Undecided is for a file of another input, or one that a living process still has. The note must stay.
	Undecided Verdict = iota
	// Committed is for a file that will not be read again.
	Committed
	// ReadAgain is for a file whose commit was cut short. Its records come again, with the same FileOrigin.
	ReadAgain
)

// FileDone is the offset of a FileOrigin whose file has committed.
const FileDone = 1

// fileIndex is one that no partition of a topic has.
const fileIndex = -1

// FileOrigin returns the Record.Origin of the records of the file with this id.
// A file counts as a partition of its own, with one message.
func FileOrigin(id string) Partition { return Partition{Topic: id, Index: fileIndex} }

// FileOf returns the id in a FileOrigin, and false for any other partition.
func FileOf(origin Partition) (id string, ok bool) { return origin.Topic, origin.Index == fileIndex }
