package group

import (
	"context"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
)

// Session is a member's share in one generation of the group. It sends
// heartbeats until the next Join or Leave, also while the group rebalances,
// so that running work can still commit.
type Session struct {
	Identity
	Partitions []cluster.Partition
	Leader     bool
	// Shared is, on the leader, how many partitions of each topic it shared out.
	Shared map[string]int

	// Revoked ends when the member should commit and join again.
	Revoked context.Context
	// Lost ends when the partitions may already be someone else's.
	Lost context.Context
	// Revoke asks for a rebalance at the next Join.
	Revoke context.CancelFunc

	lose    context.CancelFunc
	stopped chan struct{}
}

func (s *Session) start(c *cluster.Cluster, config Config) {
	s.Lost, s.lose = context.WithCancel(context.Background())
	s.Revoked, s.Revoke = context.WithCancel(s.Lost)
	s.stopped = make(chan struct{})
	go func() {
		defer close(s.stopped)
		defer s.lose()
		s.keepAlive(c, config)
	}()
}

// Abandon marks the session as lost, when a commit shows that before a heartbeat does.
func (s *Session) Abandon() { s.lose() }

func (s *Session) end() {
	s.lose()
	<-s.stopped
}

func (s *Session) keepAlive(c *cluster.Cluster, config Config) {
	lastHeard := time.Now()
	for pause := config.Heartbeat; cluster.Sleep(s.Lost, pause); {
		sent := time.Now()
		err := heartbeat(s.Lost, c, s.Identity, config)
		pause = config.Heartbeat
		switch {
		case err == nil:
			lastHeard = sent
		case wire.Is(err, kafka.RebalanceInProgress):
			lastHeard = sent
			s.Revoke()
		case s.Lost.Err() != nil:
			return
		case !wire.Retriable(err) || time.Since(lastHeard) > config.SessionTimeout:
			c.Trace().Warn("membership lost", "error", err)
			return
		default:
			pause = min(pause, c.Backoff(2, nil))
		}
	}
}

func heartbeat(ctx context.Context, c *cluster.Cluster, who Identity, config Config) error {
	// A silent coordinator must leave time to find its successor within the session.
	ctx, cancel := context.WithTimeout(ctx, config.SessionTimeout/3)
	defer cancel()
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.Generation, request.MemberID, request.InstanceID = who.Group, who.Generation, who.MemberID, who.InstanceID
	return c.CoordinateOnce(ctx, cluster.GroupCoordinator(who.Group), func(ctx context.Context, conn *wire.Conn) error {
		reply, err := wire.Do[*kmsg.HeartbeatResponse](ctx, conn, request, 0)
		if err != nil {
			return err
		}
		return wire.Code(reply.ErrorCode)
	})
}
