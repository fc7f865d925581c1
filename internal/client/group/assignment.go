package group

import (
	"context"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
)

// Assignment is a member's partitions in one generation of the group. It sends
// heartbeats until the next Join or Leave, also while the group rebalances,
// so that running work can still commit.
type Assignment struct {
	Identity
	Partitions []cluster.Partition
	Leader     bool
	// PartitionCounts is, on the leader, how many partitions of each topic it assigned.
	PartitionCounts map[string]int

	// Revoked ends when the member should commit and join again.
	Revoked context.Context
	// Lost ends when the partitions may already be someone else's.
	Lost context.Context
	// Revoke asks for a rebalance at the next Join.
	Revoke context.CancelFunc

	lose    context.CancelFunc
	stopped chan struct{}
}

func (a *Assignment) start(c *cluster.Cluster, config Config) {
	a.Lost, a.lose = context.WithCancel(context.Background())
	a.Revoked, a.Revoke = context.WithCancel(a.Lost)
	a.stopped = make(chan struct{})
	go func() {
		defer close(a.stopped)
		defer a.lose()
		a.keepAlive(c, config)
	}()
}

// Abandon marks the assignment as lost, when a commit shows that before a heartbeat does.
func (a *Assignment) Abandon() { a.lose() }

func (a *Assignment) end() {
	a.lose()
	<-a.stopped
}

func (a *Assignment) keepAlive(c *cluster.Cluster, config Config) {
	lastHeard := time.Now()
	for pause := config.Heartbeat; cluster.Sleep(a.Lost, pause); {
		sent := time.Now()
		err := heartbeat(a.Lost, c, a.Identity, config)
		pause = config.Heartbeat
		switch {
		case err == nil:
			lastHeard = sent
		case wire.Is(err, kafka.RebalanceInProgress):
			lastHeard = sent
			a.Revoke()
		case a.Lost.Err() != nil:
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
	beat := wire.Doing(request, 0, func(reply *kmsg.HeartbeatResponse) error { return wire.Code(reply.ErrorCode) })
	return c.CoordinateOnce(ctx, cluster.GroupCoordinator(who.Group), beat)
}
