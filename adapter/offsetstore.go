package adapter

import (
	"context"
	"log/slog"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// Partition names one partition. Its fields are Topic (string) and Index (int32).
type Partition = cluster.Partition

// Position is where reading goes on. Its fields are Offset (int64), that of the
// next message, and Epoch (int32), the leader epoch of the one before or -1.
// The epoch lets a reader notice that the log was truncated, so keep it too.
// TopicID (string), which may be empty, lets it notice that the topic was deleted
// and created again between two runs. Files (string), which may be empty too, lets it
// publish rows that a crash has left hidden in a folder that it no longer writes to.
type Position = logpos.StoredPosition

// Offsets holds a position for each of some partitions.
type Offsets = map[Partition]Position

// OffsetStore keeps a watch's place between runs. A watch makes one call at a
// time, and takes an error for an outage: it waits and calls again.
type OffsetStore interface {
	// Load returns the stored positions of those partitions that have one. It
	// is called whenever partitions are assigned.
	Load(ctx context.Context, partitions []Partition) (Offsets, error)
	// Save stores the positions durably, and leaves those of other partitions
	// as they are. It is called once the outputs before them are stored. While
	// no message comes, they are loaded and saved again every few seconds, in case
	// the store lets them expire as Kafka does.
	Save(ctx context.Context, offsets Offsets) error
}

// KafkaStore keeps offsets in a consumer group that it does not join. A watch
// with -GID needs none; it is for wrapping in a store of your own, for keeping
// offsets on another cluster, and for moving them between stores.
type KafkaStore struct {
	pool    *write.Pool
	cluster *cluster.Cluster
	group   string
}

// OpenKafkaStore returns the store for the cluster and the -GID of the
// settings. It connects on first use.
func OpenKafkaStore(settings *commands.Consumer) (*KafkaStore, error) {
	if settings.Group == "" {
		return nil, fault.Hint(fault.New(fault.Usage, "Kafka keeps offsets under a group's name, and none is given"), "add -GID NAME")
	}
	pool := write.NewPool(slog.Default())
	brokers, err := pool.Cluster(settings.Connection)
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return &KafkaStore{pool: pool, cluster: brokers, group: settings.Group}, nil
}

// Load implements OffsetStore. Nil asks for every partition that the group has an offset for.
func (s *KafkaStore) Load(ctx context.Context, partitions []Partition) (Offsets, error) {
	offsets, notes, err := group.StoredWithNotes(ctx, s.cluster, s.group, partitions)
	if err != nil {
		return nil, err
	}
	stored := Offsets{}
	for p, position := range offsets {
		stored[p] = feed.StoredPosition(position, notes[p].Topic, notes[p].Files)
	}
	return stored, nil
}

// Save implements OffsetStore. It fails while the group has live members.
func (s *KafkaStore) Save(ctx context.Context, offsets Offsets) error {
	positions, ids, err := feed.SplitTopicIDs(offsets)
	if err != nil {
		return err
	}
	notes := group.Notes{}
	for p, position := range offsets {
		notes[p] = group.Note{Topic: ids[p], Files: position.Files}
	}
	return group.Store(ctx, s.cluster, s.group, positions, notes)
}

// Close closes the store's connections.
func (s *KafkaStore) Close() error { return s.pool.Close() }
