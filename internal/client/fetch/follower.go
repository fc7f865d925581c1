package fetch

import (
	"context"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/logpos"
)

// With client.rack a leader may send us to a follower (KIP-392). One that has
// stopped replicating answers as if the partition were idle, so it is trusted
// only for a lease, as in Java, and its word never lowers a partition's end.

// avoidFollowersFor is how long we read from the leader after a follower has failed us.
// It is the default of replica.lag.time.max.ms, after which a leader no longer
// offers a follower that is stuck.
const avoidFollowersFor = 30 * time.Second

// replicaState is what a cursor knows of the follower that it was last sent to.
type replicaState struct {
	since        time.Time // the start of the lease
	answered     bool      // within this lease
	lastUseful   time.Time // when it last had all that we lacked, or some of it
	avoidedUntil time.Time
}

func (c *cursor) onFollower() bool {
	return c.broker != cluster.NoLeader && c.broker != c.leader.Leader
}

func (c *cursor) follow(replica int32) {
	now := time.Now()
	c.replica.since, c.replica.lastUseful, c.replica.answered = now, now, false
	c.moveTo(replica)
}

func (c *cursor) avoidFollowers() { c.replica.avoidedUntil = time.Now().Add(avoidFollowersFor) }

func (c *cursor) avoidsFollowers() bool { return time.Now().Before(c.replica.avoidedUntil) }

// acceptFollower notes the end that a follower reports. If that has stayed short of
// messages which the leader has, it sends the cursor back there and returns false.
func (l *loop) acceptFollower(c *cursor, end int64) bool {
	c.replica.answered = true
	if lacking := end <= c.next.Offset && c.next.Offset < c.end; !lacking {
		c.replica.lastUseful = time.Now()
		return true
	}
	if time.Since(c.replica.lastUseful) < l.config.MaxWait {
		return true // a sound follower learns of the end a moment after its leader
	}
	l.leaveFollower(c, "it is behind")
	l.reroute.Raise()
	return false
}

func (f *Fetcher) leaveFollower(c *cursor, reason string) {
	f.cluster.Trace().Warn("reading from the leader in place of a follower", "partition", c.id, "follower", c.broker, "reason", reason)
	c.avoidFollowers()
	c.moveTo(c.leader.Leader)
}

// endLeases sends partitions back to their leaders, which tell the true end and choose a replica anew.
func (f *Fetcher) endLeases() {
	if f.config.Rack == "" {
		return
	}
	lease := max(f.cluster.Config().MetadataMaxAge, f.config.MaxWait+time.Second)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.cursors {
		switch {
		case !c.onFollower() || time.Since(c.replica.since) < lease:
		case !c.replica.answered && !c.paused && f.held < f.config.ReadAhead:
			f.leaveFollower(c, "it does not answer")
		default:
			c.moveTo(c.leader.Leader)
		}
	}
}

// BehindLeaders is for a reader that is about to stop for lack of messages. It asks the
// leaders whether followers have hidden some. Without client.rack none can have.
func (f *Fetcher) BehindLeaders(ctx context.Context) (bool, error) {
	if f.config.Rack == "" {
		return false, nil
	}
	ends, err := f.cluster.ListOffsets(ctx, logpos.Sorted(f.Ends()), cluster.Latest, f.config.Committed)
	if err != nil {
		return false, err
	}
	for id, end := range ends {
		f.update(id, func(c *cursor) { c.end = max(c.end, end.Offset) })
	}
	return f.Behind(), nil
}
