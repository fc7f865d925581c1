package feed

import (
	"context"
	"slices"

	"kafka-adapter/internal/client/group"
)

// Others asks the coordinator for the other members of the claim's group. Without a group there are none.
func (c *Claim) Others(ctx context.Context) ([]group.DescribedMember, error) {
	if c.assignment == nil {
		return nil, nil
	}
	described, err := group.Describe(ctx, c.feed.cluster, c.feed.settings.Group)
	own := c.assignment.MemberID()
	return slices.DeleteFunc(described.Members, func(m group.DescribedMember) bool { return m.ID == own }), err
}
