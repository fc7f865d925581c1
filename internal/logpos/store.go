package logpos

import "context"

// Store keeps offsets somewhere other than in the feed's own group.
type Store interface {
	Load(ctx context.Context, partitions []Partition) (StoredOffsets, error)
	Save(ctx context.Context, offsets StoredOffsets) error
}

// StoredPosition is a Position as a Store keeps it, with the topic that it counts in.
type StoredPosition struct {
	Offset int64
	Epoch  int32
	// TopicID is the id as Kafka's tools print it, or "" if it is not known.
	TopicID string
	// Files leads to the files that the messages before it were written to, or is "".
	Files string
}

// StoredOffsets holds a stored position for each of some partitions.
type StoredOffsets = map[Partition]StoredPosition
