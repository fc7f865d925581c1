package group

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
)

const protocolType = "consumer"

// classic is the protocol of JoinGroup and SyncGroup, in which one member shares out the partitions.
type classic struct {
	cluster *cluster.Cluster
	config  Config
	topics  func() []string

	// converted says that the latest join found the group on the consumer protocol; see converted.go.
	converted atomic.Bool
	// summoned says that a heartbeat has asked an eager member to join again.
	summoned bool
	// unstored says that a static member has a new id, which the coordinator may not have stored yet.
	unstored bool
	doubts   *doubts

	mu       sync.Mutex
	identity Identity
}

func newClassic(m *Member) *classic {
	c := &classic{cluster: m.cluster, config: m.config, topics: m.subscription, doubts: &m.doubts, identity: Outsider(m.config.Group)}
	if m.config.InstanceID != "" {
		c.identity.InstanceID = &m.config.InstanceID
	}
	return c
}

// incremental follows Java: a member that offers any eager assignor gives up everything at each
// rebalance, whichever is chosen. That lets a group change its assignor in two rolling restarts.
func (c *classic) incremental() bool {
	eager := func(name string) bool { return name != cooperativeSticky && name != SoleAssignor }
	return c.config.Incremental && !slices.ContainsFunc(c.config.Assignors, eager)
}

func (c *classic) who() Identity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity
}

func (c *classic) become(memberID string, generation int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity.MemberID, c.identity.Generation = memberID, generation
}

func (c *classic) join(ctx context.Context) (Identity, share, error) {
	var given share
	c.leaveIfConverted()
	err := c.persist(ctx, func() error {
		returning := c.config.InstanceID != "" && c.who().MemberID == ""
		topics := c.topics()
		joined, err := c.joinGroup(ctx, topics, nil)
		if err == nil {
			given, err = c.syncGroup(ctx, joined)
		}
		c.noteStorage(returning, err)
		if err == nil && returning && (!given.leader || joined.SkipAssignment) {
			err = c.checkInherited(ctx, topics, given)
		}
		switch {
		case err != nil, c.config.Incremental:
		case c.converted.Load():
			err = c.awaitAssigned(ctx, given)
		case wire.OrEmpty(joined.Protocol) == cooperativeSticky:
			err = c.awaitWithheld(ctx, topics)
		}
		given.keepTo(topics)
		if wire.Is(err, kafka.UnknownMemberId) || wire.Is(err, kafka.FencedInstanceID) && c.doubts.take() {
			c.become("", -1)
			return errForgotten
		}
		return err
	})
	if err == nil {
		err = c.refuseConverted()
	}
	return c.who(), given, c.explainMix(ctx, err)
}

var errForgotten = errors.New("the coordinator has forgotten the member")

// keepTo drops the partitions of other topics. Where the broker assigns (KIP-848),
// it takes back a former topic only at a later heartbeat.
func (sh *share) keepTo(topics []string) {
	sh.partitions = slices.DeleteFunc(sh.partitions, func(p cluster.Partition) bool { return !slices.Contains(topics, p.Topic) })
}

// persist repeats an attempt to join until it succeeds, or cannot.
func (c *classic) persist(ctx context.Context, attempt func() error) error {
	var failingSince time.Time
	for failures := 1; ; failures++ {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case wire.Is(err, kafka.MemberIDRequired), errors.Is(err, errOutdated): // the first comes with an id to join with (KIP-394)
			continue
		case errors.Is(err, errForgotten), wire.Is(err, kafka.RebalanceInProgress, kafka.IllegalGeneration):
			failures, failingSince = 0, time.Time{}
		case !wire.Retriable(err):
			return explainJoin(err)
		case failingSince.IsZero():
			failingSince = time.Now()
		case time.Since(failingSince) > c.cluster.Config().APITimeout:
			return err
		}
		if !wait.Sleep(ctx, c.cluster.Backoff(failures, err)) {
			return ctx.Err()
		}
	}
}

func explainJoin(err error) error {
	switch {
	case wire.Is(err, kafka.InconsistentGroupProtocol):
		return fault.Hint(err, "the group's other members must offer one of the assignors in partition.assignment.strategy too; or use another -GID")
	case wire.Is(err, kafka.InvalidSessionTimeout):
		return fault.Hint(err, "set session.timeout.ms within the broker's group.min.session.timeout.ms and group.max.session.timeout.ms")
	}
	return blameRival(err)
}

// joinGroup returns when all members have joined, and the next generation has begun.
func (c *classic) joinGroup(ctx context.Context, topics []string, owned []cluster.Partition) (joined *kmsg.JoinGroupResponse, err error) {
	err = c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(c.config.Group), func(ctx context.Context, conn *wire.Conn) (err error) {
		request := c.joinRequest(topics, owned)
		if joined, err = wire.Do[*kmsg.JoinGroupResponse](ctx, conn, request, c.config.RebalanceTimeout); err != nil {
			if request.InstanceID != nil && request.MemberID == "" {
				c.doubts.add()
			}
			return err
		}
		if joined.MemberID != "" {
			c.become(joined.MemberID, c.who().Generation)
		}
		return wire.Code(joined.ErrorCode)
	})
	if err == nil {
		c.become(c.who().MemberID, joined.Generation)
		c.converted.Store(joined.LeaderID == "")
	}
	return joined, err
}

func (c *classic) joinRequest(topics []string, owned []cluster.Partition) *kmsg.JoinGroupRequest {
	who := c.who()
	// The generation changes the subscription's bytes, so that rejoining always starts a rebalance.
	subscription := kmsg.ConsumerMemberMetadata{Version: 3, Topics: topics, Generation: who.Generation}
	byTopic := logpos.ByTopic(owned)
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) { // a repeated request has the same bytes, and starts no further one
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: byTopic[topic]})
	}
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.ProtocolType = c.config.Group, protocolType
	request.MemberID, request.InstanceID = who.MemberID, who.InstanceID
	request.SessionTimeoutMillis = int32(c.config.SessionTimeout.Milliseconds())
	request.RebalanceTimeoutMillis = int32(c.config.RebalanceTimeout.Milliseconds())
	for _, name := range c.config.Assignors {
		subscription.UserData = nil
		if name == cooperativeSticky { // where a Java leader older than KIP-792 looks for the generation
			subscription.UserData = binary.BigEndian.AppendUint32(nil, uint32(who.Generation))
		}
		request.Protocols = append(request.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: subscription.AppendTo(nil)})
	}
	return request
}

// syncGroup returns the member's share of the new generation. The leader first works out all of them.
func (c *classic) syncGroup(ctx context.Context, joined *kmsg.JoinGroupResponse) (given share, err error) {
	who := c.who()
	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.Generation, request.MemberID, request.InstanceID = who.Group, who.Generation, who.MemberID, who.InstanceID
	request.ProtocolType, request.Protocol = kmsg.StringPtr(protocolType), joined.Protocol
	if given.leader = joined.LeaderID == joined.MemberID; given.leader {
		if request.GroupAssignment, given.counts, err = c.lead(ctx, joined); err != nil {
			return given, err
		}
	}
	err = c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(who.Group), wire.Doing(request, c.config.SessionTimeout, func(synced *kmsg.SyncGroupResponse) (err error) {
		if err := wire.Code(synced.ErrorCode); err != nil {
			return err
		}
		given.partitions, err = decodeAssignment(synced.MemberAssignment)
		return err
	}))
	return given, err
}

func (c *classic) keepAlive(s *membership) {
	if s.incremental {
		c.cooperate(s)
		return
	}
	c.sendHeartbeats(s, nil, func(_ Identity, err error) error {
		if wire.Is(err, kafka.RebalanceInProgress) {
			c.summoned = true
			s.revoke()
			return nil
		}
		return err
	})
}

// sendHeartbeats returns when the membership is lost. Each outcome passes through
// judge, whose nil means that the member is still known. Soon brings the next ones forward.
func (c *classic) sendHeartbeats(s *membership, soon wait.Signal, judge func(Identity, error) error) {
	lastHeard := time.Now()
	timer := time.NewTimer(c.config.Heartbeat)
	defer timer.Stop()
	for interval := c.config.Heartbeat; ; {
		select {
		case <-s.lost.Done():
			return
		case <-soon:
			interval = min(followUpHeartbeat, c.config.Heartbeat)
			timer.Reset(interval)
			continue
		case <-s.beatNow:
		case <-timer.C:
		}
		who, sent := c.who(), time.Now()
		err := c.heartbeat(s.lost, who)
		if err == nil || wire.Is(err, kafka.RebalanceInProgress) {
			s.noteHeard(who, sent)
		}
		err = judge(who, err)
		interval = min(2*interval, c.config.Heartbeat)
		switch {
		case err == nil:
			lastHeard = sent
			timer.Reset(interval)
		case s.lost.Err() != nil:
			return
		case !wire.Retriable(err) || time.Since(lastHeard) > c.config.SessionTimeout:
			c.cluster.Trace().Warn("membership lost", "error", err)
			return
		default:
			timer.Reset(min(interval, c.cluster.Backoff(2, nil)))
		}
	}
}

func (c *classic) heartbeat(ctx context.Context, who Identity) error {
	// A silent coordinator must leave time to find its successor within the session.
	ctx, cancel := context.WithTimeout(ctx, c.config.SessionTimeout/3)
	defer cancel()
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.Generation, request.MemberID, request.InstanceID = who.Group, who.Generation, who.MemberID, who.InstanceID
	beat := wire.Doing(request, 0, func(reply *kmsg.HeartbeatResponse) error { return wire.Code(reply.ErrorCode) })
	return c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(who.Group), beat)
}

func (c *classic) leave() error {
	who := c.who()
	if who.MemberID == "" || who.InstanceID != nil {
		return nil
	}
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.Members = who.Group, []kmsg.LeaveGroupRequestMember{{MemberID: who.MemberID}}
	c.become("", -1)
	leave := wire.Doing(request, 0, func(reply *kmsg.LeaveGroupResponse) error { return wire.Code(reply.ErrorCode) })
	return c.cluster.RetryFor(context.Background(), leaveTimeout, func(ctx context.Context) error {
		return c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(who.Group), leave)
	})
}
