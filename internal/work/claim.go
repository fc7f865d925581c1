package work

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
)

// watchPartitionBytes spreads a watch's fetch over several partitions, so that all its workers get work.
const watchPartitionBytes = 2 << 20

// Claim is one assignment of partitions, with a fetcher of its own. Work that
// was read under it commits under it, so a later owner's offsets are safe from it.
type Claim struct {
	Starts  Offsets
	Leader  bool // of the group; always so for direct partitions
	Fetcher *fetch.Fetcher

	feed          *Feed
	matches       *Matches
	assignment    *group.Assignment // nil for direct partitions
	identity      group.Identity
	ends          Offsets
	revoked, lost context.Context
	revoke        context.CancelFunc
	stopWatching  context.CancelFunc
	watching      sync.WaitGroup

	clusterID string
	ids       map[string]cluster.TopicID // of the topics that it reads
	counts    map[string]int             // of their partitions; 0 for a topic that does not exist
	// successors holds the partition count of each topic that has replaced one of those. The feed's mu guards it.
	successors map[string]int
	// expires says that its offsets are deleted unless they are stored again.
	expires bool
	// unidentified lists the partitions whose offset in the Store is yet to be given a topic id.
	unidentified []Partition
}

// Claim joins the group or resolves -TP, finds where reading starts, and
// starts it. It releases the claim before. Ctx bounds only the call.
func (f *Feed) Claim(ctx context.Context) (*Claim, error) { return f.claim(ctx, nil) }

// claim is Claim with positions, reached under the current claim, that beat the stored ones.
func (f *Feed) claim(ctx context.Context, carried Offsets) (*Claim, error) {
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
		return c, traced(f.cluster.Trace(), fault.Default(fault.SourceDown, err))
	}
}

func (f *Feed) claimOnce(ctx context.Context, carried Offsets) (*Claim, error) {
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
	c := &Claim{feed: f, matches: f.matches, Leader: true, identity: group.Outsider(f.settings.Group), successors: map[string]int{}}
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
		maps.DeleteFunc(carried, func(p Partition, _ Position) bool { return f.deleted[f.current.ids[p.Topic]] })
	}
	if c.Starts, c.ends, err = c.findStarts(ctx, partitions, counts, carried); err != nil {
		return nil, err
	}
	if err := c.takeOver(ctx); err != nil {
		return nil, err
	}
	f.mu.Lock()
	clear(f.recreated)
	f.mu.Unlock()
	c.keepFresh(ctx)
	f.cluster.Trace().Info("reading", "from", tracedOffsets(c.Starts))
	c.Fetcher = fetch.Start(f.cluster, c.fetchConfig(), c.Starts, c.ends)

	// A leader answers for all the group's topics, as they stood when it shared them out.
	if c.assignment != nil && c.assignment.Leader {
		counts = c.assignment.PartitionCounts
	}
	watch, stop := context.WithCancel(c.revoked)
	c.stopWatching = stop
	c.watching.Go(func() { c.watchPartitions(watch, counts) })
	c.watching.Go(func() { c.watchMatches(watch) })
	f.current = c
	return c, nil
}

func (c *Claim) acquire(ctx context.Context, counts map[string]int) ([]Partition, error) {
	f := c.feed
	if f.grouped {
		assignment, err := f.member.Join(ctx)
		if err != nil {
			return nil, err
		}
		c.assignment, c.identity, c.Leader = assignment, assignment.Identity, assignment.Leader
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

// recount looks at the topics again after a join, which may have taken long. A member that joins
// before its leader has noticed a smaller successor is given its old partitions, and drops those that are gone.
func (c *Claim) recount(ctx context.Context, partitions []Partition) ([]Partition, map[string]int, error) {
	counts, err := c.feed.countPartitions(ctx)
	return slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool {
		return !c.Leader && c.feed.isRecreated(p.Topic) && int(p.Index) >= counts[p.Topic]
	}), counts, err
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
	if c.feed.options.Watch && config.PartitionMaxBytes == 0 && len(c.Starts) > 1 {
		config.PartitionMaxBytes = watchPartitionBytes
	}
	return config
}

// watchPartitions revokes the claim when a topic appears, grows or is created again.
func (c *Claim) watchPartitions(ctx context.Context, counts map[string]int) {
	names := slices.Collect(maps.Keys(counts))
	pause := max(c.feed.settings.Connection.MetadataMaxAge/2, 100*time.Millisecond)
	if slices.Contains(slices.Collect(maps.Values(counts)), 0) {
		pause = min(pause, time.Second)
	}
	for len(names) > 0 && cluster.Sleep(ctx, pause) {
		c.feed.pool.checkCredentials()
		topics, _ := c.feed.cluster.Topics(ctx, names...) // an outage shows in the fetcher
		for _, topic := range topics {
			switch id := c.ids[topic.Name]; {
			case topic.ID.Differs(id):
				c.supersede(topic)
			case len(topic.Partitions) > counts[topic.Name], topic.ID.Known() && !id.Known() && c.counts[topic.Name] > 0:
				c.revoke()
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
func (f *Feed) chosenOffset(p Partition) (int64, bool) {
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
			return cluster.MissingPartition(Partition{Topic: wanted.Name, Index: wanted.Partition}, count)
		}
	}
	return c.matches.Err()
}
