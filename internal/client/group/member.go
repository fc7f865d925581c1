// Package group takes part in consumer groups (the classic protocol, with
// eager rebalancing), and reads and writes their offsets.
package group

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

const (
	protocolType = "consumer"
	leaveTimeout = 2 * time.Second
)

// Config says how to take part in a group.
type Config struct {
	Group            string
	InstanceID       string // group.instance.id
	Topics           []string
	Assignors        []string // "range" and "roundrobin", in order of preference
	SessionTimeout   time.Duration
	Heartbeat        time.Duration
	RebalanceTimeout time.Duration
}

// Identity is who commits. The coordinator refuses one from an older generation.
type Identity struct {
	Group      string
	MemberID   string
	InstanceID *string
	Generation int32
}

// Outsider returns the identity of a client that keeps offsets in a group without joining it.
func Outsider(group string) Identity { return Identity{Group: group, Generation: -1} }

// Member is one member of a group. Join and Leave may be called from different goroutines.
type Member struct {
	cluster *cluster.Cluster
	config  Config

	mu         sync.Mutex
	identity   Identity
	assignment *Assignment
}

// NewMember returns a member that has not joined yet.
func NewMember(c *cluster.Cluster, config Config) *Member {
	m := &Member{cluster: c, config: config, identity: Outsider(config.Group)}
	if config.InstanceID != "" {
		m.identity.InstanceID = &config.InstanceID
	}
	return m
}

// Join returns the current assignment, or takes part in a rebalance if that was revoked.
func (m *Member) Join(ctx context.Context) (*Assignment, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assignment != nil && m.assignment.Revoked.Err() == nil {
		return m.assignment, nil
	}
	m.endAssignment()
	var failingSince time.Time
	for failures := 1; ; failures++ {
		assignment, err := m.joinOnce(ctx)
		switch {
		case err == nil:
			m.cluster.Trace().Info("joined", "group", m.config.Group, "generation", assignment.Generation, "partitions", assignment.Partitions)
			m.assignment = assignment
			assignment.start(m.cluster, m.config)
			return assignment, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case wire.Is(err, kafka.MemberIDRequired), errors.Is(err, errOutdated): // the first comes with an id to join with (KIP-394)
			continue
		case wire.Is(err, kafka.UnknownMemberId):
			m.identity.MemberID = ""
			fallthrough
		case wire.Is(err, kafka.RebalanceInProgress, kafka.IllegalGeneration):
			failures, failingSince = 0, time.Time{}
		case !wire.Retriable(err):
			return nil, explainJoin(err)
		case failingSince.IsZero():
			failingSince = time.Now()
		case time.Since(failingSince) > m.cluster.Config().APITimeout:
			return nil, err
		}
		if !cluster.Sleep(ctx, m.cluster.Backoff(failures, err)) {
			return nil, ctx.Err()
		}
	}
}

func explainJoin(err error) error {
	switch {
	case wire.Is(err, kafka.InconsistentGroupProtocol):
		return fault.Hint(err, "the group's other members must offer the range or the round-robin assignor too; or use another -GID")
	case wire.Is(err, kafka.InvalidSessionTimeout):
		return fault.Hint(err, "set session.timeout.ms within the broker's group.min.session.timeout.ms and group.max.session.timeout.ms")
	}
	return ExplainFenced(err)
}

func (m *Member) joinOnce(ctx context.Context) (*Assignment, error) {
	returning := m.identity.InstanceID != nil && m.identity.MemberID == ""
	var joined *kmsg.JoinGroupResponse
	who := cluster.GroupCoordinator(m.config.Group)
	err := m.cluster.CoordinateOnce(ctx, who, func(ctx context.Context, conn *wire.Conn) (err error) {
		if joined, err = wire.Do[*kmsg.JoinGroupResponse](ctx, conn, m.joinRequest(), m.config.RebalanceTimeout); err != nil {
			return err
		}
		if joined.MemberID != "" {
			m.identity.MemberID = joined.MemberID
		}
		return wire.Code(joined.ErrorCode)
	})
	if err != nil {
		return nil, err
	}
	m.identity.Generation = joined.Generation
	assignment := &Assignment{Identity: m.identity, Leader: joined.LeaderID == joined.MemberID}

	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.Generation = m.config.Group, joined.Generation
	request.MemberID, request.InstanceID = m.identity.MemberID, m.identity.InstanceID
	request.ProtocolType, request.Protocol = kmsg.StringPtr(protocolType), joined.Protocol
	if assignment.Leader {
		if request.GroupAssignment, assignment.PartitionCounts, err = m.lead(ctx, joined); err != nil {
			return nil, err
		}
	}
	err = m.cluster.CoordinateOnce(ctx, who, wire.Doing(request, m.config.SessionTimeout, func(synced *kmsg.SyncGroupResponse) (err error) {
		if err := wire.Code(synced.ErrorCode); err != nil {
			return err
		}
		assignment.Partitions, err = decodeAssignment(synced.MemberAssignment)
		return err
	}))
	if assignedHere := assignment.Leader && !joined.SkipAssignment; err == nil && returning && !assignedHere {
		err = m.checkInherited(ctx, assignment)
	}
	// Where the broker assigns (KIP-848), it takes back a former topic only at a later heartbeat.
	assignment.Partitions = slices.DeleteFunc(assignment.Partitions, func(p cluster.Partition) bool { return !slices.Contains(m.config.Topics, p.Topic) })
	return assignment, err
}

func (m *Member) joinRequest() *kmsg.JoinGroupRequest {
	// The generation changes the subscription's bytes, so that rejoining always starts a rebalance.
	subscription := kmsg.ConsumerMemberMetadata{Version: 3, Topics: m.config.Topics, Generation: m.identity.Generation}
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.ProtocolType = m.config.Group, protocolType
	request.MemberID, request.InstanceID = m.identity.MemberID, m.identity.InstanceID
	request.SessionTimeoutMillis = int32(m.config.SessionTimeout.Milliseconds())
	request.RebalanceTimeoutMillis = int32(m.config.RebalanceTimeout.Milliseconds())
	for _, name := range m.config.Assignors {
		request.Protocols = append(request.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: subscription.AppendTo(nil)})
	}
	return request
}

// Leave gives up the partitions at once, so that no successor waits for the
// session to time out. A static member keeps its place instead, as in Java.
func (m *Member) Leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leave()
}

// LeaveIfCurrent is Leave, unless the member has moved on from assignment.
func (m *Member) LeaveIfCurrent(assignment *Assignment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assignment == assignment {
		m.leave()
	}
}

func (m *Member) leave() {
	m.endAssignment()
	if m.identity.MemberID == "" || m.identity.InstanceID != nil {
		return
	}
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.Members = m.config.Group, []kmsg.LeaveGroupRequestMember{{MemberID: m.identity.MemberID}}
	m.identity.MemberID = ""
	leave := wire.Doing(request, 0, func(reply *kmsg.LeaveGroupResponse) error { return wire.Code(reply.ErrorCode) })
	err := m.cluster.RetryFor(context.Background(), leaveTimeout, func(ctx context.Context) error {
		return m.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(m.config.Group), leave)
	})
	if err != nil { // the session's timeout will do it
		m.cluster.Trace().Warn("cannot leave the group", "error", err)
	}
}

func (m *Member) endAssignment() {
	if m.assignment != nil {
		m.assignment.end()
		m.assignment = nil
	}
}
