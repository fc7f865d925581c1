package group

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
)

// The consumer protocol's error codes, which kafka-go has no names for.
const (
	fencedMemberEpoch    kafka.Error = 110
	unreleasedInstanceID kafka.Error = 111
	unsupportedAssignor  kafka.Error = 112
)

// The pause between two looks at a share that is not complete doubles from the first to the last.
const firstSharePause, lastSharePause = 20 * time.Millisecond, 250 * time.Millisecond

// errNoConsumerProtocol means that the broker is too old for KIP-848, or has it turned off.
var errNoConsumerProtocol = errors.New("the broker does not offer group.protocol=consumer")

// errStaysClassic means that a group has classic members, and the broker will not convert it under them.
var errStaysClassic = errors.New("the broker does not move this group to group.protocol=consumer while it has members")

func (c *consumer) join(ctx context.Context) (Identity, share, error) {
	var failingSince, unreleasedSince time.Time
	apiTimeout := c.cluster.Config().APITimeout
	mustLeave, warned := c.identity.MemberID != "", false
	for failures := 1; ; failures++ {
		var err error
		if mustLeave {
			err = c.leaveOnce(ctx)
		}
		if mustLeave = err != nil; !mustLeave {
			err = c.awaitShare(ctx)
		}
		switch {
		case err == nil:
			return c.identity, c.given, nil
		case ctx.Err() != nil:
			return c.identity, share{}, ctx.Err()
		case wire.Is(err, unreleasedInstanceID):
			// The holder may be this member, if a reply was lost, or a killed process whose session will time out.
			mustLeave, failingSince = true, time.Time{}
			switch {
			case unreleasedSince.IsZero():
				unreleasedSince = time.Now()
			case time.Since(unreleasedSince) > max(apiTimeout, c.config.RebalanceTimeout):
				return c.identity, share{}, fault.Mark(fault.NeedsPerson, fault.Hint(err, "another process has joined with the same group.instance.id; give each process its own"))
			case !warned:
				warned = true
				c.config.Log.Warn("waiting for the member with this group.instance.id to leave or time out", "group", c.config.Group, "instance", c.config.InstanceID)
			}
		case c.identity.Generation != joinEpoch && wire.Is(err, fencedMemberEpoch, kafka.UnknownMemberId, kafka.GroupIdNotFound, kafka.FencedInstanceID):
			mustLeave, failingSince = true, time.Time{}
		case !wire.Retriable(err):
			return c.identity, share{}, c.explainJoin(err)
		case failingSince.IsZero():
			failingSince, unreleasedSince = time.Now(), time.Time{} // a new coordinator starts all sessions afresh
		case time.Since(failingSince) > apiTimeout:
			return c.identity, share{}, err
		}
		if !wait.Sleep(ctx, c.cluster.Backoff(failures, err)) {
			return c.identity, share{}, ctx.Err()
		}
	}
}

func (c *consumer) explainJoin(err error) error {
	if c.identity.Generation == joinEpoch {
		c.identity.MemberID = "" // it was refused, so there is nothing to leave
	}
	switch {
	case wire.Is(err, kafka.GroupIdNotFound):
		return fmt.Errorf("%w: %w", errStaysClassic, err)
	case wire.Is(err, unsupportedAssignor):
		return fault.Mark(fault.NeedsPerson, fault.Hint(err, "set group.remote.assignor to one of the broker's group.consumer.assignors, or leave it out"))
	}
	return err
}

// awaitShare joins, and sends heartbeats until the member has its partitions. The first reply
// has only those that nobody owns, and a reader that took it for all would find nothing to read.
// A caller that can gain more later starts with the first that come.
func (c *consumer) awaitShare(ctx context.Context) error {
	if c.identity.MemberID == "" {
		c.becomeNew()
	}
	for began, pause := time.Now(), firstSharePause; ; pause = min(2*pause, lastSharePause) {
		request := c.request()
		c.describeSelf(request, nil)
		if err := c.heartbeat(ctx, request); err != nil {
			return err
		}
		c.nameTopics(ctx, nil)
		if c.config.Incremental && len(c.given.partitions) > 0 || time.Since(began) > c.config.RebalanceTimeout {
			return nil
		}
		// A user who may not see all the group's topics gets no description, and goes on with what it has.
		if complete, err := c.hasWholeShare(ctx); complete || err != nil && !wire.Retriable(err) {
			return nil
		}
		if !wait.Sleep(ctx, min(pause, c.interval)) {
			return ctx.Err()
		}
	}
}

// hasWholeShare reports whether the member has all that the coordinator means it to have.
func (c *consumer) hasWholeShare(ctx context.Context) (complete bool, err error) {
	err = c.ask(ctx, func(ctx context.Context, conn *wire.Conn) (err error) {
		complete, err = isWholeShare(ctx, conn, c.identity, c.given)
		return err
	})
	return complete, err
}

func isWholeShare(ctx context.Context, conn *wire.Conn, who Identity, given share) (complete bool, err error) {
	g, err := describeConsumer(ctx, conn, who.Group)
	for _, m := range g.Members {
		if m.MemberID != who.MemberID {
			continue
		}
		target := 0
		for _, topic := range m.TargetAssignment.TopicPartitions {
			target += len(topic.Partitions)
		}
		complete = g.Epoch == g.AssignmentEpoch && g.AssignmentEpoch == who.Generation && target == len(given.partitions)
	}
	return complete, err
}

// LacksConsumerProtocol reports, without joining, whether the group's coordinator is known not to offer KIP-848.
func LacksConsumerProtocol(ctx context.Context, c *cluster.Cluster, group string) bool {
	err := c.Coordinate(ctx, cluster.GroupCoordinator(group), func(ctx context.Context, conn *wire.Conn) error {
		if !conn.Serves(kmsg.ConsumerGroupHeartbeat) {
			return errNoConsumerProtocol
		}
		_, err := describeConsumer(ctx, conn, group)
		return err
	})
	return errors.Is(err, errNoConsumerProtocol) || wire.Is(err, kafka.UnsupportedVersion)
}

// joinOrFallBack joins, and turns to the classic protocol for good if the broker allows no other. The lock is held.
func (m *Member) joinOrFallBack(ctx context.Context) (Identity, share, error) {
	who, given, err := m.protocol.join(ctx)
	if !errors.Is(err, errNoConsumerProtocol) && !errors.Is(err, errStaysClassic) {
		return who, given, err
	}
	m.config.Log.Warn("the consumer protocol is not available, so the classic protocol is used", "reason", err)
	m.protocol = newClassic(m)
	return m.protocol.join(ctx)
}
