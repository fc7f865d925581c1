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
	session       *group.Session // nil for direct partitions
	identity      group.Identity
	ends          Offsets
	revoked, lost context.Context
	revoke        context.CancelFunc
	stopWatching  context.CancelFunc
	watching      sync.WaitGroup
}

// Claim joins the group or resolves -TP, finds where reading starts, and
// starts it. It releases the claim before. Ctx bounds only the call.
func (f *Feed) Claim(ctx context.Context) (*Claim, error) { return f.claim(ctx, nil) }

// claim is Claim with positions that beat the stored ones.
func (f *Feed) claim(ctx context.Context, carried Offsets) (*Claim, error) {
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
	counts, err := f.countPartitions(ctx)
	if err != nil {
		return nil, err
	}
	f.noteFirstCounts(counts, false)
	c := &Claim{feed: f, Leader: true, identity: group.Outsider(f.settings.Group)}
	partitions, err := c.acquire(ctx, counts)
	if err != nil {
		return nil, err
	}
	if c.Starts, c.ends, err = c.findStarts(ctx, partitions, counts, carried); err != nil {
		return nil, err
	}
	f.cluster.Trace().Info("reading", "from", tracedOffsets(c.Starts))
	c.Fetcher = fetch.Start(f.cluster, c.fetchConfig(), c.Starts, c.ends)

	// A leader answers for all the group's topics, as they stood when it shared them out.
	if c.session != nil && c.session.Leader {
		counts = c.session.Shared
	}
	watch, stop := context.WithCancel(c.revoked)
	c.stopWatching = stop
	c.watching.Go(func() { c.watchPartitions(watch, counts) })
	f.current = c
	return c, nil
}

func (c *Claim) acquire(ctx context.Context, counts map[string]int) ([]Partition, error) {
	f := c.feed
	if f.grouped {
		session, err := f.member.Join(ctx)
		if err != nil {
			return nil, err
		}
		c.session, c.identity, c.Leader = session, session.Identity, session.Leader
		c.revoked, c.lost, c.revoke = session.Revoked, session.Lost, session.Revoke
		return session.Partitions, nil
	}
	partitions, err := f.namedPartitions(counts)
	if err == nil && f.commits && f.options.Store == nil {
		err = group.CheckNoMembers(ctx, f.cluster, f.settings.Group)
	}
	c.lost = context.Background()
	c.revoked, c.revoke = context.WithCancel(c.lost)
	return partitions, err
}

func (c *Claim) fetchConfig() fetch.Config {
	s := c.feed.settings
	config := fetch.Config{
		Committed: !s.ReadUncommitted, MinBytes: s.FetchMinBytes, MaxBytes: s.FetchMaxBytes, PartitionMaxBytes: s.PartitionMaxBytes,
		MaxWait: s.FetchMaxWait, Rack: s.Rack, ReadAhead: c.feed.options.ReadAhead, Relocate: c.relocateWhileReading,
	}
	if !c.feed.options.Watch && s.Listen == 0 {
		config.MinBytes = 1 // more would make the broker wait
	}
	if c.feed.options.Watch && config.PartitionMaxBytes == 0 && len(c.Starts) > 1 {
		config.PartitionMaxBytes = watchPartitionBytes
	}
	return config
}

// watchPartitions revokes the claim when a topic appears or grows.
func (c *Claim) watchPartitions(ctx context.Context, counts map[string]int) {
	names := slices.Collect(maps.Keys(counts))
	pause := max(c.feed.settings.Connection.MetadataMaxAge/2, 100*time.Millisecond)
	if slices.Contains(slices.Collect(maps.Values(counts)), 0) {
		pause = min(pause, time.Second)
	}
	for cluster.Sleep(ctx, pause) {
		c.feed.pool.checkCredentials()
		topics, _ := c.feed.cluster.Topics(ctx, names...) // an outage shows in the fetcher
		for _, topic := range topics {
			if len(topic.Partitions) > counts[topic.Name] {
				c.revoke()
			}
		}
	}
}

// Revoked is closed when the holder should finish, commit and Release.
func (c *Claim) Revoked() <-chan struct{} { return c.revoked.Done() }

// Lost is closed when the partitions may be another member's, so that unfinished work must be dropped.
func (c *Claim) Lost() <-chan struct{} { return c.lost.Done() }

// Release stops reading. The next claim starts from what was committed.
func (c *Claim) Release() {
	c.stopWatching()
	c.watching.Wait()
	c.Fetcher.Close()
}

// Done returns progress under this claim, for a unit to commit.
func (c *Claim) Done(offsets Offsets) Input { return &done{claim: c, offsets: offsets} }

type done struct {
	claim   *Claim
	offsets Offsets
}

func (d *done) progress() (*Claim, Offsets) { return d.claim, d.offsets }

// settle has nothing to do: a watch rewinds by releasing its claim.
func (*done) settle(bool) {}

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
