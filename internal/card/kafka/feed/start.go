package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// findStarts decides where each partition is read from, and lists the ends.
func (c *Claim) findStarts(ctx context.Context, partitions []work.Partition, counts map[string]int, carried work.Offsets) (starts, ends work.Offsets, err error) {
	f := c.feed
	stored, err := c.load(ctx, partitions, counts)
	if err != nil {
		return nil, nil, err
	}
	if f.positioner() != nil {
		return c.placeWithCopy(ctx, partitions, stored, carried)
	}
	f.noteStored(stored)
	return c.place(ctx, partitions, stored, carried)
}

// place is findStarts once the stored offsets are known.
func (c *Claim) place(ctx context.Context, partitions []work.Partition, stored, carried work.Offsets) (starts, ends work.Offsets, err error) {
	f := c.feed
	if ends, err = f.cluster.ListOffsets(ctx, partitions, cluster.Latest, !f.settings.ReadUncommitted); err != nil {
		return nil, nil, err
	}
	starts, sought, unplaced := c.knownStarts(partitions, stored, carried)
	if err := f.announceRecreated(unplaced); err != nil {
		return nil, nil, err
	}
	if err := f.checkGaps(ctx, starts, stored); err != nil {
		return nil, nil, err
	}
	found, err := c.seekStarts(ctx, sought, ends)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(starts, found)
	first, err := f.resetStarts(ctx, unplaced, ends)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(starts, first)
	moved, err := c.checkStarts(ctx, starts, ends)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(starts, moved)

	// A starting position is stored at once. If the first work fails, or finds no
	// message, the next run must not ask for "latest" again and skip what came between.
	for p, start := range starts {
		_, known := stored[p]
		_, relocated := moved[p]
		_, reset := first[p]
		_, ahead := carried[p]
		if !ahead && (reset || relocated && known || f.options.Watch && !known || !f.commits) {
			first[p] = start
		}
	}
	if f.options.Mirrors && f.reset == commands.ResetEarliest {
		// A mirror asks for the beginning each time. Without topic ids, it might be that of a new topic.
		for _, p := range unplaced {
			delete(first, p)
		}
	}
	unidentified := work.Offsets{}
	for _, p := range c.unidentified {
		unidentified[p] = stored[p]
	}
	_ = c.storeStarts(ctx, unidentified) // it only adds the topics' ids, which the next commit does too
	return starts, ends, c.storeStarts(ctx, first)
}

// seekStarts applies -TAIL or -FROM.
func (c *Claim) seekStarts(ctx context.Context, partitions []work.Partition, ends work.Offsets) (work.Offsets, error) {
	f := c.feed
	if f.settings.Tail > 0 {
		return f.tailStarts(ctx, c.fetchConfig(), partitions, ends)
	}
	return f.cluster.ListOffsets(ctx, partitions, max(f.from.UnixMilli(), 0), !f.settings.ReadUncommitted)
}

// knownStarts sorts partitions into those with a position, those under -FROM or -TAIL, and those left to -AOR.
func (c *Claim) knownStarts(partitions []work.Partition, stored, carried work.Offsets) (starts work.Offsets, sought, unplaced []work.Partition) {
	f := c.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	starts = work.Offsets{}
	seeks := !f.from.IsZero() || f.settings.Tail > 0
	for _, p := range partitions {
		position, isStored := stored[p]
		ours, started := f.progress[p]
		if later, ok := f.unsaved[p]; ok && later.Offset > position.Offset {
			position = later
		} else {
			delete(f.unsaved, p)
		}
		offset, isChosen := f.chosenOffset(p)
		storedWins := isStored && (f.options.Watch || started || !isChosen && !seeks)
		// In a topic that is new or was created again, -TP, -FROM and -TAIL do not apply, because they named a place in
		// the old topics. The exception is a GET's first claim, where they have only just been given.
		// Nor does -TAIL apply to an added partition: it would pass over messages that came after reading began.
		added := f.settings.Tail > 0 && !isChosen && int(p.Index) >= f.firstCounts[p.Topic]
		renewed := (f.recreated[p.Topic] || f.newMatch[p.Topic] || added) && (f.options.Watch || f.current != nil)
		if ahead, ok := carried[p]; ok {
			starts[p] = ahead
			continue
		}
		switch {
		case started && (!f.commits || !isStored):
			starts[p] = ours
		case c.rereads: // it has no start of its own, so all that it holds belongs to the mirror
			unplaced = append(unplaced, p)
		case storedWins:
			starts[p] = position
		case renewed:
			unplaced = append(unplaced, p)
		case isChosen:
			starts[p] = work.Position{Offset: offset, Epoch: logpos.NoEpoch}
		case seeks:
			sought = append(sought, p)
		default:
			unplaced = append(unplaced, p)
		}
	}
	return starts, sought, unplaced
}

// resetStarts applies -AOR to partitions that have no position.
func (f *Feed) resetStarts(ctx context.Context, partitions []work.Partition, ends work.Offsets) (work.Offsets, error) {
	starts, err := f.cluster.ListOffsets(ctx, partitions, cluster.Earliest, false)
	if err != nil {
		return nil, err
	}
	var recent work.Offsets
	if f.reset == commands.ResetByDuration {
		if recent, err = f.recentStarts(ctx, partitions); err != nil {
			return nil, err
		}
	}
	var waiting, passed int64
	for _, p := range partitions {
		oldest := starts[p]
		switch {
		case int(p.Index) >= f.firstCount(p.Topic): // added since reading began, so all it holds is new
		case f.reset == commands.ResetNone:
			err := fmt.Errorf("no offset is stored for %s, and -AOR is none", p)
			return nil, fault.Mark(fault.NeedsPerson, fault.Hint(err, "use -AOR earliest or latest, or store one with `offsets set`"))
		case f.reset == commands.ResetLatest:
			starts[p] = ends[p]
		case f.reset == commands.ResetByDuration:
			starts[p] = recent[p]
		}
		waiting += max(ends[p].Offset-starts[p].Offset, 0)
		passed += max(starts[p].Offset-oldest.Offset, 0)
	}
	if f.commits {
		f.announceStart(waiting, passed)
	}
	return starts, nil
}

// announceStart says how many messages lie after and before a start that no stored offset chose.
// Transaction markers and compacted messages have offsets too, so the counts are upper bounds.
func (f *Feed) announceStart(waiting, passed int64) {
	if waiting == 0 && passed == 0 {
		return
	}
	text := "no offset is stored, so reading starts with up to " + suggest.Count(waiting, "waiting message")
	if passed > 0 {
		text += fmt.Sprintf("; -AOR %s passes over up to %s", f.reset, suggest.Count(passed, "older message"))
	}
	f.pool.Log.Info(text)
}

// recentStarts returns where -AOR by_duration begins (KIP-1106).
func (f *Feed) recentStarts(ctx context.Context, partitions []work.Partition) (work.Offsets, error) {
	since := time.Now().Add(-f.settings.ResetAge)
	return f.cluster.ListOffsets(ctx, partitions, max(since.UnixMilli(), 0), !f.settings.ReadUncommitted)
}

// checkStarts returns new positions for those that lie past the log's end or in
// a part that was truncated. The fetcher finds those before its beginning.
func (c *Claim) checkStarts(ctx context.Context, starts, ends work.Offsets) (work.Offsets, error) {
	truncated, err := c.feed.cluster.Truncated(ctx, starts)
	if err != nil {
		return nil, err
	}
	moved := work.Offsets{}
	for p, start := range starts {
		displaced := fetch.Displacement{Partition: p, Position: start}
		if displaced.Divergence, displaced.Truncated = truncated[p]; !displaced.Truncated && start.Offset <= ends[p].Offset {
			continue
		}
		position, err := c.relocate(ctx, displaced)
		if err != nil {
			return nil, err
		}
		if c.rereads && position.Offset < start.Offset && c.noteShrunk(p.Topic) {
			return nil, fault.ErrRebalanced // the starts of its other partitions are void too
		}
		if position != start {
			moved[p] = position
		}
	}
	return moved, nil
}

// relocateWhileReading is the fetcher's Relocate.
func (c *Claim) relocateWhileReading(ctx context.Context, d fetch.Displacement) (work.Position, error) {
	if d.Successor != nil {
		c.Supersede(ctx, *d.Successor)
		return d.Position, fetch.ErrPark
	}
	position, err := c.relocate(ctx, d)
	if errors.Is(err, errGap) {
		return position, c.finishBeforeGap(d, err)
	}
	if err == nil && (c.feed.options.Watch || c.copied || c.feed.options.Mirrors) && position.Offset < d.Position.Offset {
		// A watch, a copy and a mirror count on rising offsets, so they go back only with a new claim.
		c.noteShrunk(d.Partition.Topic)
		c.revoke()
		return position, fetch.ErrPark
	}
	if err == nil && c.feed.options.Mirrors && position.Offset != d.Position.Offset && d.Position.Offset != c.Starts[d.Partition].Offset {
		// What is missing may have changed or deleted a key that has been read from this partition.
		c.revoke()
		return position, fetch.ErrPark
	}
	return position, err
}

// relocate decides where to go on from a position that the log does not hold.
func (c *Claim) relocate(ctx context.Context, d fetch.Displacement) (work.Position, error) {
	f := c.feed
	p, offset := d.Partition, d.Position.Offset
	strict := f.settings.ResetGiven && f.settings.Reset == commands.ResetNone
	if d.Truncated {
		problem := fmt.Sprintf("%s was truncated at offset %d by a change of leader, after it had been read up to %d", p, d.Divergence.Offset, offset)
		if strict {
			return work.Position{}, fault.Mark(fault.NeedsPerson, fault.Hint(errors.New(problem), "move the group with `offsets set`, or drop -AOR none"))
		}
		f.pool.Log.Warn(problem + "; reading on from there")
		return d.Divergence, nil
	}
	if err := f.cluster.Retry(ctx, func(ctx context.Context) error { return f.cluster.ConfirmLeader(ctx, p, d.Position.Epoch) }); err != nil {
		return work.Position{}, err
	}
	var bounds [3]work.Position // the beginning, the readable end, the very end
	for i, at := range []int64{cluster.Earliest, cluster.Latest, cluster.Latest} {
		listed, err := f.cluster.ListOffsets(ctx, []work.Partition{p}, at, i == 1 && !f.settings.ReadUncommitted)
		if err != nil {
			return work.Position{}, err
		}
		bounds[i] = listed[p]
	}
	if offset >= bounds[0].Offset && offset <= bounds[2].Offset {
		return d.Position, nil
	}
	problem := fmt.Sprintf("offset %d is outside %s, which runs from %d to its end at %d", offset, p, bounds[0].Offset, bounds[2].Offset)
	chosen, isChosen := f.chosenOffset(p)
	if strict || isChosen && chosen == offset && !f.settings.ResetGiven && !c.rereads {
		return work.Position{}, fault.Mark(fault.NeedsPerson, fault.Hint(errors.New(problem), "choose an offset within it, or fall back with -AOR earliest or latest"))
	}
	if offset < bounds[0].Offset && f.refusesGaps() {
		return work.Position{}, f.gapError(work.Offsets{p: d.Position}, work.Offsets{p: bounds[0]})
	}
	position := bounds[0]
	switch {
	case f.options.Mirrors && offset < bounds[0].Offset: // all that is left came after its start
	case f.settings.ResetGiven && f.settings.Reset == commands.ResetLatest:
		position = bounds[1]
	case f.reset == commands.ResetByDuration:
		recent, err := f.recentStarts(ctx, []work.Partition{p})
		if err != nil {
			return work.Position{}, err
		}
		position = recent[p]
	}
	f.pool.Log.Warn(fmt.Sprintf("%s; reading from %d", problem, position.Offset))
	return position, nil
}
