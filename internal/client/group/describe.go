package group

import (
	"context"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// Describe returns a group's state and members. One that does not exist has none.
//
// Each protocol has a request of its own, to which a group of another seems not to
// exist: classic, consumer (KIP-848) and streams (KIP-1071). A share group keeps no
// offsets that we could move.
func Describe(ctx context.Context, c *cluster.Cluster, group string) (d Description, err error) {
	err = c.Coordinate(ctx, cluster.GroupCoordinator(group), func(ctx context.Context, conn *wire.Conn) error {
		classic, err := describeClassic(ctx, conn, group)
		d = classicDescription(classic)
		if err != nil || len(d.Members) > 0 || classic.State == "Empty" {
			return err
		}
		if conn.Serves(kmsg.ConsumerGroupDescribe) {
			g, err := describeConsumer(ctx, conn, group)
			if err == nil {
				d = consumerDescription(g)
				return nil
			} else if err := unlessAbsent(err); err != nil {
				return err
			}
		}
		if conn.Serves(kmsg.StreamsGroupDescribe) {
			reply, err := wire.Do[*kmsg.StreamsGroupDescribeResponse](ctx, conn, &kmsg.StreamsGroupDescribeRequest{Groups: []string{group}, IncludeAuthorizedOperations: true}, 0)
			if err != nil {
				return err
			}
			for _, g := range reply.Groups {
				if g.ErrorCode != 0 {
					return unlessAbsent(wire.Code(g.ErrorCode))
				}
				d = streamsDescription(g)
			}
		}
		return nil
	})
	if wire.Is(err, kafka.TopicAuthorizationFailed) {
		// The newer protocols hide a group whose members read a topic that we may not see.
		err = fault.Hint(err, "the group is in use for other topics; use another -GID, or ask the cluster's owners for Describe on them")
	}
	return d, err
}

func describeClassic(ctx context.Context, conn *wire.Conn, group string) (kmsg.DescribeGroupsResponseGroup, error) {
	request := &kmsg.DescribeGroupsRequest{Groups: []string{group}, IncludeAuthorizedOperations: true}
	reply, err := wire.Do[*kmsg.DescribeGroupsResponse](ctx, conn, request, 0)
	if err != nil || len(reply.Groups) == 0 {
		return kmsg.DescribeGroupsResponseGroup{}, err
	}
	return reply.Groups[0], unlessAbsent(wire.Code(reply.Groups[0].ErrorCode))
}

func describeConsumer(ctx context.Context, conn *wire.Conn, group string) (kmsg.ConsumerGroupDescribeResponseGroup, error) {
	request := &kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}, IncludeAuthorizedOperations: true}
	reply, err := wire.Do[*kmsg.ConsumerGroupDescribeResponse](ctx, conn, request, 0)
	if err != nil || len(reply.Groups) == 0 {
		return kmsg.ConsumerGroupDescribeResponseGroup{}, err
	}
	return reply.Groups[0], wire.Code(reply.Groups[0].ErrorCode)
}

// unlessAbsent returns err, unless it says that the protocol has no
// such group, or that the broker has the protocol turned off.
func unlessAbsent(err error) error {
	if !wire.Is(err, kafka.GroupIdNotFound, kafka.UnsupportedVersion) {
		return err
	}
	return nil
}

// CheckNoMembers fails with ErrLive if the group has members. The broker checks
// that for a plain commit, but not for one inside a transaction.
func CheckNoMembers(ctx context.Context, c *cluster.Cluster, group string) error {
	described, err := Describe(ctx, c, group)
	if len(described.Members) > 0 {
		return liveGroupError(group)
	}
	return err
}
