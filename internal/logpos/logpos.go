// Package logpos names places in an input: a partition, and an offset in it.
package logpos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// String returns the partition as -TP writes it.
func (p Partition) String() string { return fmt.Sprintf("%s:%d", p.Topic, p.Index) }

// Compare orders partitions by topic, then by index.
func (p Partition) Compare(other Partition) int {
	return cmp.Or(cmp.Compare(p.Topic, other.Topic), cmp.Compare(p.Index, other.Index))
}

// NoEpoch is a leader epoch that is not known.
const NoEpoch = -1

// Position is a place in a partition.
type Position struct {
	// Offset is the next offset to read.
	Offset int64
	// Epoch is the leader epoch of the record before it, or NoEpoch. It lets a
	// later leader tell whether that record is still in the log (KIP-320).
	Epoch int32
}

// Offsets holds a position for each of some partitions.
type Offsets = map[Partition]Position

// Sorted returns the partitions of a map in order.
func Sorted[V any](byPartition map[Partition]V) []Partition {
	return slices.SortedFunc(maps.Keys(byPartition), Partition.Compare)
}

// ByTopic groups partition indexes as requests carry them.
func ByTopic(partitions []Partition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Topic] = append(topics[p.Topic], p.Index)
	}
	return topics
}

// TopicNames returns the distinct topics of partitions, in order.
func TopicNames(partitions []Partition) []string {
	return slices.Sorted(maps.Keys(ByTopic(partitions)))
}
