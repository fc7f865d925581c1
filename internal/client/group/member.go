// Package group takes part in consumer groups, and reads and writes their offsets.
//
// Start with Member, whose Join returns an Assignment. Beneath them a protocol
// talks to the coordinator, and keeps what it hears in a membership.
package group

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/client/cluster"
)

const leaveTimeout = 2 * time.Second

// Config says how to take part in a group.
type Config struct {
	Group            string
	InstanceID       string // group.instance.id
	Topics           []string
	Assignors        []string // by Java's names, in order of preference
	SessionTimeout   time.Duration
	Heartbeat        time.Duration
	RebalanceTimeout time.Duration
	// Incremental says that the caller can gain and lose partitions while it
	// works, and will follow Assignment.Next if the protocol allows that.
	Incremental bool

	// ConsumerProtocol asks for KIP-848, where the broker offers it. The rest is for that alone.
	ConsumerProtocol bool
	RemoteAssignor   string // empty for the broker's choice
	Log              *slog.Logger
}

// Identity is who commits. The coordinator refuses one from an older generation.
type Identity struct {
	Group      string
	MemberID   string
	InstanceID *string
	Generation int32 // or the member's epoch (KIP-848)
}

// Outsider returns the identity of a client that keeps offsets in a group without joining it.
func Outsider(group string) Identity { return Identity{Group: group, Generation: -1} }

// Member is one member of a group. Its methods may be called from different goroutines.
type Member struct {
	cluster *cluster.Cluster
	config  Config
	topics  atomic.Pointer[[]string]
	doubts  doubts
	// membership is nil while the member is outside the group. It changes under mu.
	membership atomic.Pointer[membership]

	mu         sync.Mutex
	protocol   protocol
	assignment *Assignment
}

// NewMember returns a member that has not joined yet.
func NewMember(c *cluster.Cluster, config Config) *Member {
	m := &Member{cluster: c, config: config}
	m.topics.Store(&config.Topics)
	m.protocol = newProtocol(m)
	return m
}

// subscription returns the topics that the member reads now.
func (m *Member) subscription() []string { return *m.topics.Load() }

// Subscribe changes the member's topics, and revokes its assignment if they differ.
func (m *Member) Subscribe(topics []string) {
	topics = slices.Clone(topics)
	if before := m.topics.Swap(&topics); slices.Equal(*before, topics) {
		return
	}
	if s := m.membership.Load(); s != nil {
		s.revoke()
	}
}

// Join returns the member's partitions, and takes part in a rebalance if it must.
// The caller has stopped work on those of the last Assignment. That one is
// returned again if it still stands unchanged, and is lost otherwise.
func (m *Member) Join(ctx context.Context) (*Assignment, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.assignment; a != nil && a.Revoked.Err() == nil && !a.Incremental() {
		return a, nil
	}
	if s := m.membership.Load(); s != nil && s.stands() {
		m.assignment = s.assign()
		return m.assignment, nil
	}
	m.endMembership()
	topics := m.subscription()
	who, given, err := m.joinOrFallBack(ctx)
	if err != nil {
		return nil, err
	}
	m.cluster.Trace().Info("joined", "group", m.config.Group, "generation", who.Generation, "partitions", given.partitions)
	s := newMembership(m.config, m.protocol.incremental(), who, given)
	m.assignment = s.assign()
	m.membership.Store(s)
	if !slices.Equal(topics, m.subscription()) {
		s.revoke()
	}
	s.start(m.protocol)
	return m.assignment, nil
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
	m.endMembership()
	if err := m.protocol.leave(); err != nil { // the session's timeout will do it
		m.cluster.Trace().Warn("cannot leave the group", "error", err)
	}
}

func (m *Member) endMembership() {
	if s := m.membership.Swap(nil); s != nil {
		s.end()
	}
	m.assignment = nil
}

// CheckFenced returns an error if the coordinator says that another process has taken
// this member's group.instance.id. Any other answer, or none, is left to the heartbeats.
func (m *Member) CheckFenced(ctx context.Context) error {
	if m.config.InstanceID == "" {
		return nil
	}
	m.mu.Lock()
	p := m.protocol
	m.mu.Unlock()
	return m.ExplainFenced(p.checkFenced(ctx))
}
