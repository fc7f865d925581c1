package group

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// Entry is a stored offset with the note that was committed beside it.
type Entry struct {
	cluster.Position
	Note string
}

// Entries holds an entry for each of some partitions.
type Entries = map[cluster.Partition]Entry

// Load returns what a group has stored for partitions, or for all when that is nil.
// With stable, it first waits for transactions that hold offsets of theirs to end (KIP-447).
func Load(ctx context.Context, c *cluster.Cluster, group string, partitions []cluster.Partition, stable bool) (Entries, error) {
	entries := Entries{}
	if partitions != nil && len(partitions) == 0 {
		return entries, nil
	}
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = group, stable
	for topic, indexes := range logpos.ByTopic(partitions) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes})
	}
	err := c.Coordinate(ctx, cluster.GroupCoordinator(group), wire.Doing(request, 0, func(reply *kmsg.OffsetFetchResponse) error {
		err := wire.Code(reply.ErrorCode)
		if wire.Is(err, kafka.GroupIdNotFound) {
			return nil
		}
		for _, topic := range reply.Topics {
			for _, stored := range topic.Partitions {
				p := cluster.Partition{Topic: topic.Topic, Index: stored.Partition}
				err = cluster.Worse(err, cluster.PartitionError(p, stored.ErrorCode))
				if stored.ErrorCode != 0 || stored.Offset < 0 {
					continue
				}
				entries[p] = Entry{Position: cluster.Position{Offset: stored.Offset, Epoch: stored.LeaderEpoch}, Note: wire.OrEmpty(stored.Metadata)}
			}
		}
		return err
	}))
	if wire.Is(err, kafka.UnstableOffsetCommit) {
		err = fault.Hint(err, "an open transaction holds these offsets; run again with its -TID, or wait for it to time out")
	}
	return entries, err
}

// Notes holds a note for each of some partitions.
type Notes = map[cluster.Partition]Note

// StoredWithNotes returns a group's committed offsets as they stand, for partitions or for all.
func StoredWithNotes(ctx context.Context, c *cluster.Cluster, group string, partitions []cluster.Partition) (cluster.Offsets, Notes, error) {
	entries, err := Load(ctx, c, group, partitions, false)
	if err != nil {
		return nil, nil, err
	}
	clusterID, err := c.ID(ctx)
	offsets, notes := cluster.Offsets{}, Notes{}
	for p, entry := range entries {
		offsets[p], notes[p] = entry.Position, ParseNote(entry.Note, clusterID)
	}
	return offsets, notes, err
}

// Store moves the offsets of a group that has no live member. Of the notes it takes Topic, and Files unless that is empty.
func Store(ctx context.Context, c *cluster.Cluster, group string, offsets cluster.Offsets, notes Notes) error {
	entries, err := Load(ctx, c, group, logpos.Sorted(offsets), false) // for their notes
	if err != nil || len(offsets) == 0 {
		return err
	}
	clusterID, err := c.ID(ctx)
	if err != nil {
		return err
	}
	for p, position := range offsets {
		entries[p] = Entry{Position: position, Note: renote(entries[p].Note, clusterID, notes[p])}
	}
	_, err = Commit(ctx, c, Outsider(group), entries)
	return err
}

// Commit stores entries outside any transaction. It reports whether an attempt
// went unanswered: that may still arrive, after later commits, and undo them.
func Commit(ctx context.Context, c *cluster.Cluster, who Identity, entries Entries) (unanswered bool, err error) {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Generation, request.MemberID, request.InstanceID = who.Group, who.Generation, who.MemberID, who.InstanceID
	for name, indexes := range logpos.ByTopic(logpos.Sorted(entries)) {
		topic := kmsg.OffsetCommitRequestTopic{Topic: name}
		for _, index := range indexes {
			entry := entries[cluster.Partition{Topic: name, Index: index}]
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{
				Partition: index, Offset: entry.Offset, LeaderEpoch: entry.Epoch, Metadata: &entry.Note,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	absence := c.NewAbsence()
	err = c.Coordinate(ctx, cluster.GroupCoordinator(who.Group), func(ctx context.Context, conn *wire.Conn) error {
		reply, err := wire.Do[*kmsg.OffsetCommitResponse](ctx, conn, request, 0)
		if err != nil {
			unanswered = true
			return err
		}
		var failed []cluster.Partition
		for _, topic := range reply.Topics {
			for _, stored := range topic.Partitions {
				p := cluster.Partition{Topic: topic.Topic, Index: stored.Partition}
				if stored.ErrorCode != 0 {
					failed = append(failed, p)
					err = cluster.Worse(err, cluster.PartitionError(p, stored.ErrorCode))
				}
			}
		}
		return absence.Check(ctx, failed, err)
	})
	return unanswered, CommitError(who, err)
}

// ErrLive means that a group has members, whose offsets an outsider must not move.
var ErrLive = fault.Sentinel(fault.NeedsPerson, "has live members")

func liveGroupError(group string) error {
	return fault.Hint(fmt.Errorf("group %s %w, so its offsets cannot be moved from outside", group, ErrLive),
		"stop them first; or, to read, use bare topic names to join them, or -OCS never to only look")
}

// CommitError explains the error of a commit that who made.
func CommitError(who Identity, err error) error {
	switch {
	case !wire.Is(err, kafka.UnknownMemberId, kafka.IllegalGeneration, kafka.RebalanceInProgress, kafka.FencedInstanceID, kafka.Error(staleMemberEpoch)):
		return err
	case who.MemberID == "":
		return liveGroupError(who.Group)
	}
	return fault.Hint(fmt.Errorf("%w: %w", fault.ErrRebalanced, err),
		"these messages will be read again; if the work takes longer than max.poll.interval.ms, raise that")
}

// staleMemberEpoch is what a group on the newer consumer protocol (KIP-848) answers instead of ILLEGAL_GENERATION.
const staleMemberEpoch = 113
