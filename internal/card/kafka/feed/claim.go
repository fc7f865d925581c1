package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// watchPartitionBytes spreads a watch's fetch over several partitions, so that all its workers get work.
const watchPartitionBytes = 2 << 20

// Claim is one assignment of partitions, with a fetcher of its own. Messages are committed under the claim that they
// were read under, so a late commit cannot overwrite the offsets of the partitions' next owner.
type Claim struct {
	// Starts holds where each partition began. Only a Source that is being read changes it, under the feed's mu.
	Starts  work.Offsets
	Fetcher *fetch.Fetcher

	feed          *Feed
	matches       *match.Matches
	assignment    *group.Assignment // nil for direct partitions
	ends          work.Offsets
	revoked, lost context.Context
	revoke        context.CancelFunc
	stopWatching  context.CancelFunc
	watching      sync.WaitGroup

	clusterID string
	ids       map[string]cluster.TopicID // of the topics that it reads
	counts    map[string]int             // of their partitions; 0 for a topic that does not exist
	// successors holds the partition count of each topic that has replaced one of those. The feed's mu guards it.
	successors map[string]int
	// expires says that the claim's stored offsets are deleted after a while unless they are stored again.
	expires bool
	// unidentified lists the partitions whose offset in the Store is yet to be given a topic id.
	unidentified []work.Partition
	// doubted holds the offsets of the latest commits, as the Resumers noted them. The feed's mu guards it.
	doubted work.Offsets
	// copied says that a work.Positioner has a copy of the offsets, which is noted beside each.
	copied bool
	// rereads says that a mirror has had a claim before, which settled where it starts.
	rereads bool
	// trails holds the ledger.Trail that was found beside each offset, until the takeover has followed it.
	trails map[work.Partition]string
}

// Claim releases the previous claim, joins the group or resolves -TP, finds each partition's starting offset, and
// starts to fetch. The context bounds only this call, not the fetching.
func (f *Feed) Claim(ctx context.Context) (*Claim, error) { return f.ClaimAt(ctx, nil) }

// ClaimAt is like Claim, but a partition in carried starts at that position instead of its stored offset. The positions
// must have been reached under the current claim.
func (f *Feed) ClaimAt(ctx context.Context, carried work.Offsets) (*Claim, error) {
	f.stopRefreshing()
	if f.current != nil {
		f.current.Release()
	}
	for {
		c, err := f.claimOnce(ctx, carried)
		if fault.Classify(err) == fault.InDoubt {
			continue // the group moved on while the starting positions were being stored
		}
		if ctx.Err() == context.Canceled && err != nil {
			return nil, ctx.Err()
		}
		return c, conn.Traced(f.cluster.Trace(), fault.Default(fault.SourceDown, err))
	}
}

func (f *Feed) claimOnce(ctx context.Context, carried work.Offsets) (*Claim, error) {
	if carried == nil || !f.grouped { // a member that holds messages must keep its generation
		if err := f.matchTopics(ctx); err != nil {
			return nil, err
		}
	}
	counts, err := f.countPartitions(ctx)
	if err != nil {
		return nil, err
	}
	f.noteFirstCounts(counts, false)
	c := &Claim{feed: f, matches: f.matches, successors: map[string]int{}, doubted: work.Offsets{}}
	c.rereads = f.options.Mirrors && f.current != nil
	partitions, err := c.acquire(ctx, counts)
	if err != nil {
		return nil, err
	}
	if c.assignment != nil {
		if partitions, counts, err = c.recount(ctx, partitions); err != nil {
			return nil, err
		}
	}
	if c.clusterID, err = f.cluster.ID(ctx); err != nil {
		return nil, err
	}
	c.ids, c.counts = maps.Clone(f.ids), counts
	if carried = maps.Clone(carried); carried != nil {
		maps.DeleteFunc(carried, func(p work.Partition, _ work.Position) bool { return f.deleted[f.current.ids[p.Topic]] })
	}
	c.forgetTakenBack()
	if err := c.prepare(ctx, partitions, carried, false); err != nil {
		return nil, err
	}
	c.dropForeignUnsaved()
	c.keepFresh(ctx)
	c.Fetcher = fetch.Start(f.cluster, c.fetchConfig(), c.Starts, c.ends)

	watch, stop := context.WithCancel(c.revoked)
	c.stopWatching = stop
	c.watching.Go(func() { c.watchPartitions(watch) })
	c.watching.Go(func() { c.watchMatches(watch) })
	f.current = c
	return c, nil
}

// prepare finds where partitions start, and tells the Resumers that this claim takes them over. If adds is true, the
// claim already has other partitions, which go on committing.
func (c *Claim) prepare(ctx context.Context, partitions []work.Partition, carried work.Offsets, adds bool) (err error) {
	f := c.feed
	c.trails = map[work.Partition]string{}
	c.Starts, c.ends, err = c.findStarts(ctx, partitions, c.counts, carried)
	if err == nil {
		err = c.takeOver(ctx, adds)
	}
	if cluster.IsGone(err) { // the group must share out what is left
		c.revoke()
		return fault.ErrRebalanced
	}
	if err != nil {
		return err
	}
	f.mu.Lock()
	clear(f.recreated)
	f.mu.Unlock()
	f.cluster.Trace().Info("reading", "from", conn.TracedOffsets(c.Starts))
	return nil
}

// Leader reports whether this is now the member that acts for the group. Without a group it always is.
func (c *Claim) Leader() bool {
	if c.assignment == nil {
		return true
	}
	leader, _ := c.assignment.Leader()
	return leader
}

// incremental reports whether the claim gains and loses partitions while it is read.
func (c *Claim) incremental() bool { return c.assignment != nil && c.assignment.Incremental() }

func (c *Claim) acquire(ctx context.Context, counts map[string]int) ([]work.Partition, error) {
	f := c.feed
	if f.grouped {
		assignment, err := f.member.Join(ctx)
		if err != nil {
			return nil, err
		}
		if leader, _ := assignment.Leader(); f.options.Member != nil && !leader {
			return nil, fmt.Errorf("group %s: %w", f.settings.Group, fault.ErrDeposed)
		}
		c.assignment = assignment
		c.revoked, c.lost, c.revoke = assignment.Revoked, assignment.Lost, assignment.Revoke
		return assignment.Partitions, nil
	}
	partitions, err := f.namedPartitions(counts)
	if err == nil && f.commits && f.options.Store == nil {
		c.expires = true
		err = group.CheckNoMembers(ctx, f.cluster, f.settings.Group)
	}
	c.lost = context.Background()
	c.revoked, c.revoke = context.WithCancel(c.lost)
	return partitions, err
}

// recount fetches the partition counts again after a join, which may have taken long. A group leader that has not
// noticed that a topic was deleted, or created again with fewer partitions, still assigns the old partitions. So the
// other members drop those that no longer exist.
func (c *Claim) recount(ctx context.Context, partitions []work.Partition) ([]work.Partition, map[string]int, error) {
	counts, err := c.feed.countPartitions(ctx)
	return slices.DeleteFunc(slices.Clone(partitions), func(p work.Partition) bool {
		count := counts[p.Topic]
		gone := count == 0 || c.feed.isRecreated(p.Topic) && int(p.Index) >= count
		return gone && c.sharedOut() == nil
	}), counts, err
}

// sharedOut returns the partition counts of all the group's topics when this member shared them out, or nil if it did not.
func (c *Claim) sharedOut() map[string]int {
	if c.assignment == nil {
		return nil
	}
	_, counts := c.assignment.Leader()
	return counts
}

func (c *Claim) fetchConfig() fetch.Config {
	s := c.feed.settings
	config := fetch.Config{
		Committed: !s.ReadUncommitted, MinBytes: s.FetchMinBytes, MaxBytes: s.FetchMaxBytes, PartitionMaxBytes: s.PartitionMaxBytes,
		MaxWait: s.FetchMaxWait, Rack: s.Rack, ReadAhead: c.feed.options.ReadAhead, Relocate: c.relocateWhileReading, TopicIDs: c.ids,
	}
	if !c.feed.options.Watch && s.Listen == 0 {
		config.MinBytes = 1 // more would make the broker wait
	}
	if c.feed.options.Watch && config.PartitionMaxBytes == 0 && (len(c.Starts) > 1 || c.incremental()) {
		config.PartitionMaxBytes = watchPartitionBytes
	}
	return config
}

// watchPartitions revokes the claim when a topic appears or is created again, and asks for a rebalance when one grows.
func (c *Claim) watchPartitions(ctx context.Context) {
	own := maps.Clone(c.counts)
	watched := func() map[string]int {
		if all := c.sharedOut(); all != nil { // a leader answers for all the group's topics
			return all
		}
		return own
	}
	for len(watched()) > 0 {
		pause := max(c.feed.settings.Connection.MetadataMaxAge/2, 100*time.Millisecond)
		if slices.Contains(slices.Collect(maps.Values(watched())), 0) {
			pause = min(pause, time.Second)
		}
		if !wait.Sleep(ctx, pause) {
			return
		}
		c.feed.pool.CheckCredentials()
		counts := watched()
		topics, _ := c.feed.cluster.Topics(ctx, slices.Collect(maps.Keys(counts))...) // an outage shows in the fetcher
		for _, topic := range topics {
			began, reads := c.counts[topic.Name]
			count, id := len(topic.Partitions), c.ids[topic.Name]
			switch {
			case topic.ID.Differs(id):
				c.Supersede(ctx, topic)
			case reads && began == 0 && count > 0, began > 0 && topic.ID.Known() && !id.Known():
				c.revoke()
			case count > counts[topic.Name] && !c.incremental():
				c.revoke()
			case count > counts[topic.Name]:
				c.assignment.Rebalance()
				if reads {
					own[topic.Name] = count
				}
			}
		}
	}
}

// Release stops reading. The next claim starts from what was committed.
func (c *Claim) Release() {
	c.stopWatching()
	c.watching.Wait()
	c.Fetcher.Close()
}

// chosenOffset returns the offset that -TP gives for a partition.
func (f *Feed) chosenOffset(p work.Partition) (int64, bool) {
	i := slices.IndexFunc(f.settings.Topics, func(t commands.Topic) bool {
		return t.Name == p.Topic && t.Partition == p.Index && t.Offset >= 0
	})
	if i < 0 {
		return 0, false
	}
	return f.settings.Topics[i].Offset, true
}

// Missing names a topic or a partition of -TP that the claim cannot have, as it
// does not exist. A watch waits for it, which is wrong if the name is mistyped.
func (c *Claim) Missing(ctx context.Context) error {
	for _, wanted := range c.matches.Topics {
		switch count := c.counts[wanted.Name]; {
		case count == 0:
			// The search for similar names must not delay work on the other topics for long.
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			return c.feed.cluster.MissingTopic(ctx, wanted.Name)
		case int(wanted.Partition) >= count:
			return cluster.MissingPartition(work.Partition{Topic: wanted.Name, Index: wanted.Partition}, count)
		}
	}
	return c.matches.Err()
}
