package group

import (
	"context"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/wire"
)

func describeClassic(ctx context.Context, conn *wire.Conn, group string) (kmsg.DescribeGroupsResponseGroup, error) {
	request := &kmsg.DescribeGroupsRequest{Groups: []string{group}, IncludeAuthorizedOperations: true}
	reply, err := wire.Do[*kmsg.DescribeGroupsResponse](ctx, conn, request, 0)
	if err != nil || len(reply.Groups) == 0 {
		return kmsg.DescribeGroupsResponseGroup{}, err
	}
	return reply.Groups[0], unlessAbsent(reply.Groups[0].ErrorCode)
}

// unlessAbsent returns a code's error, unless it says that the protocol has no
// such group, or that the broker has the protocol turned off.
func unlessAbsent(code int16) error {
	if err := wire.Code(code); !wire.Is(err, kafka.GroupIdNotFound, kafka.UnsupportedVersion) {
		return err
	}
	return nil
}
