package kafkatest

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Evict puts all members out of a classic group, as the timeout of their sessions would.
func (b *Broker) Evict(t testing.TB, group string) {
	t.Helper()
	b.retry(t, "evicting the members of "+group, func(ctx context.Context, client *kgo.Client) error {
		described, err := kadm.NewClient(client).DescribeGroups(ctx, group)
		request := kmsg.NewPtrLeaveGroupRequest()
		request.Group = group
		for _, member := range described[group].Members {
			request.Members = append(request.Members, kmsg.LeaveGroupRequestMember{MemberID: member.MemberID})
		}
		if len(request.Members) > 0 {
			_, err = request.RequestWith(ctx, client)
		}
		return err
	})
}
