package group

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// SoleAssignor gives every partition to the group's leader, and none to the others. The
// coordinator keeps a leader for as long as it is a member, so a newcomer moves nothing.
// A member that offers it offers no other, and Kafka then refuses a mix with members that share partitions.
const SoleAssignor = "kafka-adapter-owner"

func (c Config) sole() bool { return len(c.Assignors) == 1 && c.Assignors[0] == SoleAssignor }

// assignSole gives the leader all partitions of its topics.
func assignSole(leader string, members []*subscriber, counts map[string]int) {
	for _, member := range members {
		if member.memberID == leader {
			assign(false, []*subscriber{member}, counts)
		}
	}
}

var (
	errSharers = errors.New("its members share their partitions, and this one must be the only owner")
	errOwned   = errors.New("it has one owner, as a map with state has, and this member would share its partitions")
)

// explainMix makes a wait of a refusal to mix a sole owner with members that share. One sort is replacing the other.
func (c *classic) explainMix(ctx context.Context, err error) error {
	switch {
	case !wire.Is(err, kafka.InconsistentGroupProtocol):
		return err
	case c.config.sole():
		return c.mixed(errSharers)
	}
	var described kmsg.DescribeGroupsResponseGroup
	failure := c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(c.config.Group), func(ctx context.Context, conn *wire.Conn) (err error) {
		described, err = describeClassic(ctx, conn, c.config.Group)
		return err
	})
	switch {
	case failure != nil:
		return err
	case described.Protocol == SoleAssignor:
		return c.mixed(errOwned)
	case described.State != "Stable": // it names its assignor only when it is stable
		return fault.Mark(fault.Wait, err)
	}
	return err
}

// refuseConverted leaves a group on the consumer protocol, whose broker shares out the partitions whatever a member offers.
func (c *classic) refuseConverted() error {
	if !c.config.sole() || !c.converted.Load() {
		return nil
	}
	_ = c.leave() // otherwise the session's timeout does it
	return c.mixed(errSharers)
}

func (c *classic) mixed(why error) error {
	err := fmt.Errorf("cannot join group %s yet: %w", c.config.Group, why)
	return fault.Mark(fault.Wait, fault.Hint(err, "stop the group's other members, or use another -GID"))
}
