package work

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
)

// commit is one attempt to commit some units.
type commit struct {
	units  []*Unit
	inputs []Input
	reads  []read
	ways   []way
	// deliveries end with the transaction that carries offsets, if one does.
	deliveries []*delivery
	lastWave   int
	sinks      []*sink

	size                   int64
	messages, storedBefore int64
	refusals               []*produce.RefusedError
	surveyed               bool // refusals is complete
	ackErr                 error
	mu                     sync.Mutex // for acknowledge
}

// read is the progress made under one claim.
type read struct {
	claim         *Claim
	offsets       Offsets
	inTransaction bool
}

// way is how a route's messages go out in this commit.
type way struct {
	route    *route
	messages int
	delivery *delivery
	tagBits  int64
}

func (c *commit) via(r *route) *way {
	for i := range c.ways {
		if c.ways[i].route == r {
			return &c.ways[i]
		}
	}
	c.ways = append(c.ways, way{route: r})
	return &c.ways[len(c.ways)-1]
}

// prepare takes hold of all that the commit needs, before anything is written.
func (c *commit) prepare(ctx context.Context) error {
	files := c.gather()
	for _, r := range c.reads {
		if r.claim.lost.Err() != nil && r.claim.feed.grouped && c.size > 0 {
			return fault.New(fault.SourceDown, "group %s: %w", r.claim.feed.settings.Group, ErrRebalanced)
		}
	}
	if err := c.planDeliveries(ctx); err != nil {
		return err
	}
	// Every commit takes files and transactional ids in one order, so none waits for another in a circle.
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(a.name, b.name) })
	for _, f := range files {
		s, err := f.open()
		if err != nil {
			return err
		}
		c.sinks = append(c.sinks, s)
	}
	// Replacements are published first, so that an append never counts as done without its own.
	slices.SortStableFunc(c.sinks, func(a, b *sink) int { return cmp.Compare(b.replaces, a.replaces) })
	slices.SortStableFunc(c.deliveries, func(a, b *delivery) int {
		return cmp.Compare(a.lane.config.TransactionalID, b.lane.config.TransactionalID)
	})
	for _, d := range c.deliveries {
		if d.wave > 0 {
			continue
		}
		if err := d.begin(ctx, c.size); err != nil {
			return err
		}
	}
	if err := c.planOffsets(ctx); err != nil {
		return err
	}
	return c.checkStanding(ctx)
}

// gather lists the units' inputs and routes, and returns their files in order of first use.
func (c *commit) gather() (files []*File) {
	listed := map[*File]bool{}
	for _, u := range c.units {
		c.size += u.Size()
		c.storedBefore += int64(u.sent.count())
		for i := range u.destinations {
			if d := &u.destinations[i]; d.route != nil {
				c.via(d.route).messages += d.count - d.doneCount
				c.messages += int64(d.count)
				c.storedBefore += int64(d.doneCount)
			} else if d.count > d.doneCount && !listed[d.file] {
				listed[d.file], files = true, append(files, d.file)
			}
		}
		for _, in := range u.inputs {
			if !slices.Contains(c.inputs, in) {
				c.inputs = append(c.inputs, in)
				c.addRead(in.progress())
			}
		}
	}
	return files
}

func (c *commit) addRead(claim *Claim, offsets Offsets) {
	if len(offsets) == 0 {
		return
	}
	if i := slices.IndexFunc(c.reads, func(r read) bool { return r.claim == claim }); i >= 0 {
		maps.Copy(c.reads[i].offsets, offsets)
		return
	}
	c.reads = append(c.reads, read{claim: claim, offsets: maps.Clone(offsets)})
}

// planDeliveries gives each route a delivery. A route without -TID joins a transaction on its cluster.
func (c *commit) planDeliveries(ctx context.Context) error {
	for _, transactional := range []bool{true, false} {
		for i := range c.ways {
			w := &c.ways[i]
			own := w.route.lane
			if own.transactional() != transactional || w.messages == 0 && !transactional {
				continue
			}
			if err := w.route.follow(ctx); err != nil {
				return err
			}
			l, err := c.laneFor(ctx, own)
			if err != nil {
				return err
			}
			spareDescriptors(i, own.cluster)
			index := slices.IndexFunc(c.deliveries, func(d *delivery) bool { return d.lane == l })
			if index < 0 {
				index = len(c.deliveries)
				c.deliveries = append(c.deliveries, &delivery{lane: l, acknowledged: c.acknowledge})
				if !l.transactional() {
					c.lastWave = index / waveSize
					c.deliveries[index].wave = c.lastWave
				}
			}
			w.delivery = c.deliveries[index]
			w.delivery.oneByOne = w.delivery.oneByOne || own.key.delivery.Sync
			if w.tagBits, err = w.delivery.acks.open(w.route.ackFile); err != nil {
				return err
			}
			if w.delivery.wave > 0 {
				_ = w.delivery.acks.close() // it is known to open, and has nothing to lose yet
			}
		}
	}
	return nil
}

func (c *commit) laneFor(ctx context.Context, own *lane) (*lane, error) {
	if own.transactional() {
		return own.owner(ctx)
	}
	d, err := c.transactionOn(ctx, own.cluster)
	if d == nil {
		return own, err
	}
	own.join(d.lane)
	return d.lane, nil
}

// transactionOn returns the commit's first transaction on a cluster, or nil.
func (c *commit) transactionOn(ctx context.Context, target *cluster.Cluster) (*delivery, error) {
	for _, d := range c.deliveries {
		if !d.lane.transactional() {
			continue
		}
		theirs, err := d.lane.cluster.ID(ctx)
		if err != nil {
			return nil, err
		}
		ours, err := target.ID(ctx)
		if err != nil {
			return nil, err
		}
		if ours == theirs {
			return d, nil
		}
	}
	return nil, nil
}

// planOffsets picks the transaction that carries offsets. Only the last to
// commit can: if an earlier one did, a later one's failure would lose outputs.
func (c *commit) planOffsets(ctx context.Context) error {
	var carrier *delivery
	for i := range c.reads {
		r := &c.reads[i]
		feed := r.claim.feed
		if !feed.commits || feed.options.Store != nil {
			continue
		}
		d, err := c.transactionOn(ctx, feed.cluster)
		if err != nil {
			return err
		}
		spareDescriptors(i, feed.cluster)
		if d != nil && feed.settings.Commit == commands.CommitAuto {
			return fault.Hint(fault.Default(fault.Usage, fmt.Errorf("-OCS auto cannot be used with -TID %s", d.lane.config.TransactionalID)),
				"use -OCS manual, so that offsets commit in the transaction")
		}
		carrier = cmp.Or(carrier, d)
		r.inTransaction = d != nil && d == carrier
	}
	if carrier != nil {
		c.deliveries = append(slices.DeleteFunc(c.deliveries, func(d *delivery) bool { return d == carrier }), carrier)
	}
	return nil
}
