package group

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// Under the consumer protocol (KIP-848) the coordinator shares out the partitions, and one
// request does everything. Its reply says what the member may have, and the member's requests
// say what it still owns. A partition goes to another member only when its owner stops naming it.
//
// From Kafka 4.3 on, a commit with an old epoch is accepted while its member keeps the
// partition (KIP-1251). So a new epoch does not stop a commit that arrives late, and each
// join leaves the group first and takes a new member id, where Java keeps its own.

// Member epochs with a meaning of their own.
const (
	joinEpoch        = 0
	leaveEpoch       = -1
	staticLeaveEpoch = -2 // keeps the partitions for the next member with this instance id
)

// consumer is the consumer protocol. One goroutine at a time uses it.
type consumer struct {
	cluster *cluster.Cluster
	config  Config
	topics  func() []string

	identity Identity      // without a member id while the coordinator has nothing of ours
	interval time.Duration // between heartbeats
	// assigned is the coordinator's last word, and given is what of that has topic names.
	assigned []kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic
	given    share
	// unnamed says that given may be behind assigned.
	unnamed bool
	ids     map[string]cluster.TopicID
}

func newConsumer(m *Member) *consumer {
	c := &consumer{cluster: m.cluster, config: m.config, topics: m.subscription, identity: Outsider(m.config.Group)}
	if m.config.InstanceID != "" {
		c.identity.InstanceID = &m.config.InstanceID
	}
	return c
}

func (*consumer) incremental() bool { return true }

// checkFenced has nothing to ask: under this protocol the coordinator refuses the newcomer instead.
func (*consumer) checkFenced(context.Context) error { return nil }

// becomeNew takes a member id, which a member makes up itself (KIP-1082).
func (c *consumer) becomeNew() {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	c.identity.MemberID, c.identity.Generation = base64.RawURLEncoding.EncodeToString(id[:]), joinEpoch
	c.assigned, c.given, c.ids = nil, share{}, map[string]cluster.TopicID{}
}

func (c *consumer) keepAlive(s *membership) {
	lastHeard := time.Now()
	timer := time.NewTimer(c.interval)
	defer timer.Stop()
	for full := false; ; {
		select {
		case <-s.lost.Done():
			return
		case <-s.wake:
			full = true
		case <-s.beatNow:
		case <-timer.C:
		}
		request := c.request()
		if full {
			c.describeSelf(request, s.owned())
		}
		sent, before := time.Now(), c.given.partitions
		err := c.heartbeat(s.lost, request)
		switch {
		case err == nil:
			lastHeard, full = sent, false
			timer.Reset(c.interval)
			c.report(s, before)
			s.noteHeard(c.identity, sent)
		case s.lost.Err() != nil:
			return
		case !wire.Retriable(err) || time.Since(lastHeard) > c.config.SessionTimeout:
			c.cluster.Trace().Warn("membership lost", "error", err)
			return
		default:
			// The lost reply may have raised the epoch. The coordinator forgives that if it is told what we own.
			full = true
			timer.Reset(min(c.interval, c.cluster.Backoff(2, nil)))
		}
	}
}

// report passes on what a heartbeat has brought. Before is the share as it was.
func (c *consumer) report(s *membership, before []cluster.Partition) {
	if !c.unnamed {
		return
	}
	s.update(c.identity, c.given) // commits need the new epoch, however long the names take
	c.nameTopics(s.lost, s.owned())
	s.update(c.identity, c.given)
	if !slices.Equal(before, c.given.partitions) {
		c.cluster.Trace().Info("joined", "group", c.config.Group, "generation", c.identity.Generation, "partitions", c.given.partitions)
		s.wake.Raise() // a partition that the caller never began needs no release
	}
}

// request returns a heartbeat which says that nothing has changed.
func (c *consumer) request() *kmsg.ConsumerGroupHeartbeatRequest {
	request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	request.Group, request.InstanceID = c.config.Group, c.identity.InstanceID
	request.MemberID, request.MemberEpoch = c.identity.MemberID, c.identity.Generation
	return request
}

// describeSelf makes a request a full one. Its lists are never nil, which would mean "as before".
func (c *consumer) describeSelf(request *kmsg.ConsumerGroupHeartbeatRequest, owned []cluster.Partition) {
	request.RebalanceTimeoutMillis = int32(c.config.RebalanceTimeout.Milliseconds())
	request.SubscribedTopicNames = append([]string{}, c.topics()...)
	if c.config.RemoteAssignor != "" {
		request.ServerAssignor = &c.config.RemoteAssignor
	}
	request.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	for topic, indexes := range logpos.ByTopic(owned) {
		request.Topics = append(request.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: c.ids[topic], Partitions: indexes})
	}
}

// heartbeat sends a request once, and takes in its reply.
func (c *consumer) heartbeat(ctx context.Context, request *kmsg.ConsumerGroupHeartbeatRequest) error {
	reply, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	// A member may be quicker than the broker asks, and then hands partitions over as soon as a classic one does.
	c.interval = c.config.Heartbeat
	if asked := time.Duration(reply.HeartbeatIntervalMillis) * time.Millisecond; asked > 0 {
		c.interval = min(c.interval, asked)
	}
	if id := wire.OrEmpty(reply.MemberID); id != "" { // in version 0 the broker may choose
		c.identity.MemberID = id
	}
	if reply.MemberEpoch != c.identity.Generation {
		c.identity.Generation, c.unnamed = reply.MemberEpoch, true
	}
	if reply.Assignment != nil {
		c.assigned, c.unnamed = reply.Assignment.Topics, true
	}
	return nil
}

func (c *consumer) send(ctx context.Context, request *kmsg.ConsumerGroupHeartbeatRequest) (reply *kmsg.ConsumerGroupHeartbeatResponse, err error) {
	err = c.ask(ctx, func(ctx context.Context, conn *wire.Conn) (err error) {
		if !conn.Serves(kmsg.ConsumerGroupHeartbeat) {
			return errNoConsumerProtocol
		}
		if reply, err = wire.Do[*kmsg.ConsumerGroupHeartbeatResponse](ctx, conn, request, 0); err != nil {
			return err
		}
		if err = wire.DetailedCode(reply.ErrorCode, reply.ErrorMessage); wire.Is(err, kafka.UnsupportedVersion) {
			return errNoConsumerProtocol
		}
		return err
	})
	return reply, err
}

func (c *consumer) ask(ctx context.Context, request wire.Request) error {
	// A silent coordinator must leave time to find its successor within the session.
	ctx, cancel := context.WithTimeout(ctx, c.config.SessionTimeout/3)
	defer cancel()
	return c.cluster.CoordinateOnce(ctx, cluster.GroupCoordinator(c.config.Group), request)
}

// nameTopics turns the assigned topic ids into names. One that our metadata does not have
// yet waits for a later call, and so does a topic whose deleted namesake is still owned.
//
// The protocol has no leader, so that part goes to whoever has partition 0 of the first topic that exists.
func (c *consumer) nameTopics(ctx context.Context, owned []cluster.Partition) {
	ctx, cancel := context.WithTimeout(ctx, c.config.SessionTimeout/3)
	defer cancel()
	topics, inUse := slices.Sorted(slices.Values(c.topics())), logpos.ByTopic(owned)
	c.cluster.Forget(topics...)
	described, err := c.cluster.Lookup(ctx, topics, false)
	names := map[cluster.TopicID]string{}
	var first cluster.Partition
	for _, name := range slices.Backward(topics) {
		if id := described[name].ID; id.Known() && len(inUse[name]) == 0 {
			c.ids[name] = id
		}
		if id := c.ids[name]; id.Known() {
			names[id] = name
		}
		if !described[name].Missing() {
			first.Topic = name
		}
	}
	given := share{leader: c.given.leader}
	c.unnamed = err != nil
	for _, topic := range c.assigned {
		name, known := names[topic.TopicID]
		if !known {
			c.unnamed = c.unnamed || len(topic.Partitions) > 0
			continue
		}
		for _, index := range topic.Partitions {
			given.partitions = append(given.partitions, cluster.Partition{Topic: name, Index: index})
		}
	}
	slices.SortFunc(given.partitions, cluster.Partition.Compare)
	if err == nil {
		given.leader = given.has(first)
	}
	c.given = given
}

func (c *consumer) leave() error {
	if c.identity.MemberID == "" {
		return nil
	}
	return c.cluster.RetryFor(context.Background(), leaveTimeout, c.leaveOnce)
}

func (c *consumer) leaveOnce(ctx context.Context) error {
	request := c.request()
	request.MemberEpoch = leaveEpoch
	if request.InstanceID != nil {
		request.MemberEpoch = staticLeaveEpoch
	}
	_, err := c.send(ctx, request)
	if err != nil && !errors.Is(err, errNoConsumerProtocol) && !wire.Is(err, kafka.UnknownMemberId, kafka.GroupIdNotFound, kafka.FencedInstanceID) {
		return err
	}
	c.identity.MemberID = ""
	return nil
}
