package cluster

import "kafka-adapter/internal/logpos"

// Names for the places in a topic.
type (
	// Partition names one partition of a topic.
	Partition = logpos.Partition
	// Position is the next offset to read, with the leader epoch before it.
	Position = logpos.Position
	// Offsets holds a position for each of some partitions.
	Offsets = logpos.Offsets
)
