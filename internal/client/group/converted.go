package group

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

// While a group has a member on the consumer protocol (KIP-848), the broker has converted it,
// and imitates the classic protocol for the other members. The imitation differs in these ways:
//
//   - There is no leader and no round. Each join is answered at once, with what is free just then.
//   - The generation is the member's own epoch. It stands still until the member has released
//     all its departing partitions, and then jumps by one for each change that came meanwhile.
//   - Until then every heartbeat says that the group is rebalancing.
//   - A member that was put out may join under its old id, and is not told that it is a new one.
//   - When the group is converted back, the generation is the group's epoch, which may be ahead of the member's.

var errReassigned = errors.New("the broker has taken away partitions that this member had not released")

// leaveIfConverted has the next join take a new member id, unless the group has asked for that join.
// The epoch might otherwise stay as it is, and a commit that arrives late would be accepted.
func (c *classic) leaveIfConverted() {
	if c.converted.Load() && !c.summoned {
		_ = c.leave() // otherwise the session's timeout removes the old id
		c.become("", -1)
	}
	c.summoned = false
}

// awaitAssigned waits until the member has all that the broker means it to have, or returns the
// error that calls for another join. A GET that took its first share for all would find nothing to read.
func (c *classic) awaitAssigned(ctx context.Context, given share) error {
	began := time.Now()
	for pause := firstSharePause; time.Since(began) < c.config.RebalanceTimeout; pause = min(2*pause, lastSharePause) {
		var complete bool
		err := c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(c.config.Group), func(ctx context.Context, conn *wire.Conn) (err error) {
			complete, err = isWholeShare(ctx, conn, c.who(), given)
			return err
		})
		if wire.Retriable(err) {
			return err
		}
		// A user who may not see all the group's topics gets no description, and goes on with what it has.
		if complete || err != nil || !wait.Sleep(ctx, pause) {
			return ctx.Err()
		}
		if err := c.heartbeat(ctx, c.who()); err != nil {
			return err
		}
	}
	return nil
}

// convertedBack reports whether a heartbeat's error may mean only that the group is classic again.
func (co *cooperation) convertedBack(err error) bool {
	return wire.Is(err, kafka.IllegalGeneration) && co.converted.Load() && co.surelyMember()
}

// surelyMember reports whether the coordinator has known the member so lately that no timeout can have put it out.
func (co *cooperation) surelyMember() bool {
	heardAt, _ := co.membership.hearing()
	return time.Since(heardAt) < min(co.config.SessionTimeout, co.config.RebalanceTimeout)
}

// checkKept fails unless a share that came with a higher epoch has all the declared partitions that still exist.
// The broker raises the epoch only of a member that has nothing left to release. So it did not count
// a partition that is missing as this member's, and may have given it to another already.
func (co *cooperation) checkKept(ctx context.Context, declared []cluster.Partition, given share) error {
	missing := slices.DeleteFunc(slices.Clone(declared), given.has)
	if len(missing) == 0 {
		return nil
	}
	counts, err := co.countPartitions(ctx, logpos.TopicNames(missing))
	if err != nil || slices.ContainsFunc(missing, func(p cluster.Partition) bool { return int(p.Index) < counts[p.Topic] }) {
		return errReassigned
	}
	return nil
}
