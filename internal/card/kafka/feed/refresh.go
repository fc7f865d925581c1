package feed

import (
	"context"
	"maps"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// Kafka keeps the offsets of a group's members while they are subscribed. Those of named
// partitions it deletes offsets.retention.minutes after their last commit (KIP-211),
// however alive their reader is. So a feed stores them again, at its start and then at intervals.
//
// That must never undo a later commit. It writes back what it has just loaded, while the
// feed's own commits wait. Under -TID it does so in a transaction, so that neither a
// process that has been replaced nor a request that arrives late can have any effect.
// Without -TID those two can repeat messages, as they can with any commit.

const (
	// refreshInterval leaves an offset at most half of the shortest retention, which is a minute.
	refreshInterval = 15 * time.Second
	refreshTimeout  = 5 * time.Second
)

// keptOffset is a stored offset, with the time at which this feed stored it, if it did.
type keptOffset struct {
	work.Position
	at time.Time
}

// noteStored records what a claim has found stored.
func (f *Feed) noteStored(stored work.Offsets) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for p, position := range stored {
		f.kept[p] = keptOffset{position, f.kept[p].at}
	}
}

// keepFresh refreshes the claim's offsets until the next claim or Close. It goes on after Release, because a reader
// that has rolled back may not claim again for a long time.
func (c *Claim) keepFresh(ctx context.Context) {
	f := c.feed
	if !c.expires {
		return
	}
	interval := max(min(refreshInterval, f.settings.Connection.MetadataMaxAge), time.Second)
	refresh := func(ctx context.Context) {
		if err := c.refresh(ctx, interval); err != nil && !c.NoticeGone(ctx, err) && ctx.Err() == nil {
			// A failure needs no report here. Reading reports an outage, and the next commit reports a lost permission
			// or a fenced -TID.
			f.cluster.Trace().Warn("cannot store unchanged offsets again", "error", err)
		}
	}
	if time.Since(f.refreshed) >= interval {
		refresh(ctx)
		f.refreshed = time.Now()
	}
	life, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	f.stopRefreshing = func() {
		stop()
		<-done
	}
	go func() {
		defer close(done)
		for wait.Sleep(life, interval) {
			refresh(life)
		}
	}()
}

// refresh stores again the offsets that this feed has not stored within age.
func (c *Claim) refresh(ctx context.Context, age time.Duration) error {
	f := c.feed
	if len(c.aged(age)) == 0 {
		return nil
	}
	// A request that is abandoned may still arrive, so a stop gives it a moment to finish.
	ctx, release := wait.WithGrace(ctx, time.Second)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if f.options.Store != nil {
		return c.refreshStore(ctx, age)
	}
	outsider := group.Outsider(f.settings.Group)
	var transaction *write.Transaction
	if f.settings.Commit != commands.CommitAuto {
		var err error
		transaction, err = f.pool.Transact(ctx, c.clusterID)
		if err != nil {
			return err
		}
	}
	if transaction == nil {
		return c.refreshGroup(ctx, age, func(entries group.Entries) error {
			_, err := group.Commit(ctx, f.cluster, outsider, entries)
			return err
		})
	}
	defer transaction.End(ctx)
	if err := group.CheckNoMembers(ctx, f.cluster, f.settings.Group); err != nil {
		return err
	}
	return c.refreshGroup(ctx, age, func(entries group.Entries) error {
		if err := transaction.Producer().AddOffsets(ctx, outsider, entries); err != nil {
			return err
		}
		return transaction.Commit(ctx)
	})
}

func (c *Claim) refreshGroup(ctx context.Context, age time.Duration, send func(group.Entries) error) error {
	f := c.feed
	f.storing.Lock()
	defer f.storing.Unlock()
	offsets := c.aged(age) // one that has expired all the same is put back from these
	if len(offsets) == 0 {
		return nil
	}
	loaded, err := group.Load(ctx, f.cluster, f.settings.Group, logpos.Sorted(offsets), true)
	if err != nil {
		return err
	}
	entries := c.entries(offsets)
	for p, entry := range loaded {
		if entry.Position != offsets[p] || group.ParseNote(entry.Note, c.clusterID).Topic.Known() {
			entries[p] = entry
		}
	}
	return send(entries)
}

func (c *Claim) refreshStore(ctx context.Context, age time.Duration) error {
	f := c.feed
	f.storing.Lock()
	defer f.storing.Unlock()
	offsets := c.aged(age)
	loaded, ids, err := f.readStore(ctx, logpos.Sorted(offsets))
	if err != nil {
		return err
	}
	maps.Copy(offsets, loaded)
	maps.DeleteFunc(offsets, func(p work.Partition, _ work.Position) bool { return ids[p].Differs(c.ids[p.Topic]) })
	return c.saveToStore(ctx, offsets)
}

// aged returns the claim's stored offsets that this feed has not stored within age.
func (c *Claim) aged(age time.Duration) work.Offsets {
	f, offsets := c.feed, work.Offsets{}
	f.mu.Lock()
	for p := range c.Starts {
		if kept, ok := f.kept[p]; ok && time.Since(kept.at) >= age {
			offsets[p] = kept.Position
		}
	}
	f.mu.Unlock()
	c.DropOutdated(offsets)
	return offsets
}
