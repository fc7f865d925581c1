package group

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
)

// Listed is a group as the list of groups has it.
type Listed struct {
	State    string // empty before Kafka 2.6 (KIP-518)
	Protocol string // as in Description, or "share"
}

// List returns, by name, the groups that this user may see. Each broker knows only those that it coordinates.
func List(ctx context.Context, c *cluster.Cluster) (map[string]Listed, error) {
	groups := map[string]Listed{}
	err := c.OnEachBroker(ctx, wire.Doing(kmsg.NewPtrListGroupsRequest(), 0, func(reply *kmsg.ListGroupsResponse) error {
		for _, g := range reply.Groups {
			protocol := strings.ToLower(g.GroupType)
			if protocol == "" || protocol == classicProtocol {
				protocol = classicProtocolOf(g.ProtocolType)
			}
			groups[g.Group] = Listed{State: g.GroupState, Protocol: protocol}
		}
		return wire.Code(reply.ErrorCode)
	}))
	return groups, err
}
