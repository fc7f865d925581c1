package feed

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// SetResumers names the outputs that the feed's messages are written to. Call it before the first Claim.
func (f *Feed) SetResumers(resumers []work.Resumer) {
	if !f.commits {
		return
	}
	f.outputs = resumers
	f.trail = ledger.Trail(resumers, func(string) {}) // completeTrail warns
	if f.settings.Commit != commands.CommitAuto {
		f.resumers = resumers
	}
}

func (c *Claim) readerName() string {
	if c.feed.options.Store != nil {
		return "watch " + c.feed.options.Name
	}
	return "group " + c.feed.settings.Group + " on " + c.clusterID
}

func (c *Claim) takeOver(ctx context.Context, adds bool) error {
	f := c.feed
	t := work.Takeover{Reader: c.readerName(), Starts: c.Starts, Adds: adds, Load: c.resume, State: c.stateName(), Aborted: c.aborted}
	trails := c.trails
	c.trails = nil
	if err := ledger.FinishFormer(ctx, t, ledger.KeysOf(slices.Sorted(maps.Values(trails))...), f.outputs, f.warn); err != nil {
		return err
	}
	for _, r := range f.resumers {
		if err := r.Resume(ctx, t); err != nil {
			return err
		}
	}
	if err := f.completeTrail(ctx); err != nil {
		return err
	}
	return c.replaceTrails(ctx, trails)
}

// completeTrail adds the rolled files that had no note before the first takeover. No commit can be running yet.
func (f *Feed) completeTrail(ctx context.Context) error {
	if f.trailComplete {
		return nil
	}
	if err := ledger.StartNotes(ctx, f.outputs); err != nil {
		return err
	}
	f.trail, f.trailComplete = ledger.Trail(f.outputs, f.warn), true
	return nil
}

func (f *Feed) warn(text string) { f.pool.Log.Warn(text) }

// noteTrail keeps a trail, if the claim is yet to take over.
func (c *Claim) noteTrail(p work.Partition, trail string) {
	if c.trails != nil && c.feed.commits && trail != "" {
		c.trails[p] = trail
	}
}

// trailOf returns what to store beside an offset. A start that is stored before the takeover must not wipe the former trail.
func (c *Claim) trailOf(p work.Partition) string { return cmp.Or(c.trails[p], c.feed.trail) }

// replaceTrails stores the feed's own trail at once, since a quiet partition may have no commit for long.
// Named partitions wait for theirs, as nothing would keep this write from undoing another process's.
func (c *Claim) replaceTrails(ctx context.Context, followed map[work.Partition]string) error {
	if !c.feed.grouped && c.feed.options.Store == nil {
		return nil
	}
	unmoved := c.lastStored(c.Starts)
	maps.DeleteFunc(unmoved, func(p work.Partition, stored work.Position) bool {
		return followed[p] == "" || followed[p] == c.feed.trail || stored.Offset != c.Starts[p].Offset
	})
	return c.storeStarts(ctx, unmoved)
}

// resume loads the stored offsets again, for a Resumer. The process may have been frozen since it found its starting
// offsets, and other members could commit until the Resumer shut them out just now.
func (c *Claim) resume(ctx context.Context, partitions []work.Partition) (work.Offsets, error) {
	f := c.feed
	all := maps.Clone(c.Starts)
	for _, p := range partitions {
		if int(p.Index) < c.counts[p.Topic] {
			all[p] = work.Position{}
		}
	}
	stored, err := c.load(ctx, logpos.Sorted(all), c.counts)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	known := c.lastStored(c.Starts)
	for p, start := range c.Starts {
		if now, ok := stored[p]; ok && f.grouped && now.Offset != known[p].Offset && now.Offset != start.Offset {
			return nil, c.noticeRebalance(fault.ErrRebalanced)
		}
		stored[p] = start
	}
	resume := work.Offsets{}
	var existing []work.Partition
	for _, p := range partitions {
		position, ok := stored[p]
		resume[p] = work.Position{Offset: work.NoOffset}
		if ok {
			resume[p], existing = position, append(existing, p)
		}
	}
	beginnings, err := f.cluster.ListOffsets(ctx, existing, cluster.Earliest, false)
	for p, beginning := range beginnings {
		if beginning.Offset > resume[p].Offset {
			resume[p] = beginning
		}
	}
	return resume, fault.Default(fault.SourceDown, err)
}

// lastStored returns, for the same partitions as offsets, what the feed last knew to be stored, or else where the claim began.
func (c *Claim) lastStored(offsets work.Offsets) work.Offsets {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	last := make(work.Offsets, len(offsets))
	for p := range offsets {
		last[p] = c.Starts[p]
		if kept, ok := c.feed.kept[p]; ok {
			last[p] = kept.Position
		}
	}
	return last
}

// describe fills in p.Reader and p.From, which the Resumers note with the commit. The offsets count as in doubt until
// they are known to be stored.
func (c *Claim) describe(p *work.Progress) {
	if len(c.feed.resumers) == 0 {
		return
	}
	p.Reader, p.From = c.readerName(), c.lastStored(p.Offsets)
	p.State = c.stateName()
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	if !c.hasDoubt() {
		clear(c.doubted)
	}
	maps.Copy(c.doubted, p.Offsets)
}

// hasDoubt reports whether some offset in doubted is not known to be stored. The feed's lock is held.
func (c *Claim) hasDoubt() bool {
	for p, position := range c.doubted {
		if c.feed.kept[p].Offset < position.Offset {
			return true
		}
	}
	return false
}

// inDoubtWith reports whether p was part of a commit that failed and has not been made good. The next owner's
// Resumer would take back all that commit's rows, including those of partitions that this claim works on.
func (c *Claim) inDoubtWith(p work.Partition) bool {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	_, took := c.doubted[p]
	return took && c.hasDoubt()
}
