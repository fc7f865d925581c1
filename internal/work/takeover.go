package work

import (
	"context"
	"maps"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// Recoverer is an Output that can take back what a commit wrote if its offsets
// were never stored, so that reading those messages again doubles nothing.
type Recoverer interface {
	Output
	// Recover is called for each claim and each gain of partitions, before any of those is read.
	Recover(ctx context.Context, t Takeover) error
	// Stored hears of all offsets that the feed stores, even during a commit. It must not block.
	Stored(Offsets)
}

// Takeover is a claim, as a Recoverer sees it.
type Takeover struct {
	// Reader names the place where the offsets are kept. It is the same in every process that shares them.
	Reader string
	// Starts holds the claim's partitions.
	Starts Offsets
	// Adds says that Starts holds only partitions that a claim has gained. Its others go on committing.
	Adds bool
	// Resume returns where some partitions are read on from: those of the claim, and others
	// of the Reader. One that has no stored offset gets NoOffset, and one whose next message
	// retention has deleted gets where it begins now. It fails with ErrRebalanced if the claim is stale.
	Resume func(ctx context.Context, partitions []Partition) (Offsets, error)
}

// NoOffset stands for an offset that is not stored.
const NoOffset = -1

// SetRecoverers names the outputs that the feed's messages are written to. Call it before the first Claim.
func (f *Feed) SetRecoverers(recoverers []Recoverer) {
	if f.commits && f.settings.Commit != commands.CommitAuto {
		f.recoverers = recoverers
	}
}

func (c *Claim) readerName() string {
	if c.feed.options.Store != nil {
		return "watch " + c.feed.options.Name
	}
	return "group " + c.feed.settings.Group + " on " + c.clusterID
}

func (c *Claim) takeOver(ctx context.Context, adds bool) error {
	for _, r := range c.feed.recoverers {
		if err := r.Recover(ctx, Takeover{Reader: c.readerName(), Starts: c.Starts, Adds: adds, Resume: c.resume}); err != nil {
			return err
		}
	}
	return nil
}

// resume loads the offsets again. The process may have been frozen since it found its
// starts, and only now does the Recoverer keep other members from committing.
func (c *Claim) resume(ctx context.Context, partitions []Partition) (Offsets, error) {
	f := c.feed
	all := maps.Clone(c.Starts)
	for _, p := range partitions {
		if int(p.Index) < c.counts[p.Topic] {
			all[p] = Position{}
		}
	}
	stored, err := c.load(ctx, cluster.Sorted(all), c.counts)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	known := c.lastStored(c.Starts)
	for p, start := range c.Starts {
		if now, ok := stored[p]; ok && f.grouped && now.Offset != known[p].Offset && now.Offset != start.Offset {
			return nil, c.noticeRebalance(ErrRebalanced)
		}
		stored[p] = start
	}
	resume := Offsets{}
	var existing []Partition
	for _, p := range partitions {
		position, ok := stored[p]
		if resume[p] = (Position{Offset: NoOffset}); ok {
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
func (c *Claim) lastStored(offsets Offsets) Offsets {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	last := make(Offsets, len(offsets))
	for p := range offsets {
		last[p] = c.Starts[p]
		if kept, ok := c.feed.kept[p]; ok {
			last[p] = kept.Position
		}
	}
	return last
}

// describe tells the Recoverers what they must note about a commit.
func (c *Claim) describe(p *Progress) {
	if len(c.feed.recoverers) == 0 {
		return
	}
	p.Reader, p.From = c.readerName(), c.lastStored(p.Offsets)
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
// Recoverer would take back all that commit's rows, including those of partitions that this claim works on.
func (c *Claim) inDoubtWith(p Partition) bool {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
	_, took := c.doubted[p]
	return took && c.hasDoubt()
}
