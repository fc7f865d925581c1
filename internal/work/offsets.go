package work

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/errtopic"
	"kafka-adapter/internal/fault"
)

// noteFormat is the text that we commit beside each offset, in version 1. It
// holds the number of partitions that the topic had when the group began to
// read it, by which any later run knows a partition that was added since.
const noteFormat = "kafka-adapter/1 partitions=%d"

// load returns the stored offsets of partitions, and learns their topics' first counts.
func (f *Feed) load(ctx context.Context, partitions []Partition, counts map[string]int) (Offsets, error) {
	if f.options.Store != nil {
		return f.loadFromStore(ctx, partitions)
	}
	stored := Offsets{}
	if f.settings.Group == "" || len(partitions) == 0 {
		return stored, nil
	}
	entries, err := group.Load(ctx, f.cluster, f.settings.Group, partitions, true)
	if err != nil {
		return nil, err
	}
	for p, entry := range entries {
		stored[p] = entry.Position
	}
	if all := everyPartition(counts); len(entries) < len(partitions) && len(all) > len(partitions) {
		if entries, err = group.Load(ctx, f.cluster, f.settings.Group, all, false); err != nil {
			return nil, err
		}
	}
	for p, entry := range entries {
		var count int
		if _, err := fmt.Sscanf(entry.Note, noteFormat, &count); err == nil {
			f.noteFirstCounts(map[string]int{p.Topic: count}, true)
		}
	}
	return stored, nil
}

// loadFromStore needs no notes: one process stores all its starting positions
// together, so in a topic that is read whole, those past the last were added since.
func (f *Feed) loadFromStore(ctx context.Context, partitions []Partition) (Offsets, error) {
	stored, err := f.options.Store.Load(ctx, partitions)
	counts := map[string]int{}
	for p := range stored {
		counts[p.Topic] = max(counts[p.Topic], int(p.Index)+1)
	}
	for _, topic := range f.settings.Topics {
		if topic.Partition >= 0 {
			delete(counts, topic.Name)
		}
	}
	f.noteFirstCounts(counts, true)
	return stored, err
}

// noteFirstCounts keeps the first count seen for each topic, or with earlier, the lowest.
func (f *Feed) noteFirstCounts(counts map[string]int, earlier bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for topic, count := range counts {
		if known, ok := f.firstCounts[topic]; !ok || earlier && count < known {
			f.firstCounts[topic] = count
		}
	}
}

func (f *Feed) firstCount(topic string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.firstCounts[topic]
}

func (f *Feed) entries(offsets Offsets) group.Entries {
	entries := make(group.Entries, len(offsets))
	for p, position := range offsets {
		entries[p] = group.Entry{Position: position, Note: fmt.Sprintf(noteFormat, f.firstCount(p.Topic))}
	}
	return entries
}

func (c *Claim) storeStarts(ctx context.Context, starts Offsets) error {
	if len(starts) == 0 {
		return nil
	}
	if err := c.store(ctx, starts); err != nil || c.revoked.Err() == nil {
		return err
	}
	return ErrRebalanced
}

func (c *Claim) store(ctx context.Context, offsets Offsets) (err error) {
	f := c.feed
	switch {
	case !f.commits:
	case f.options.Store != nil:
		err = f.options.Store.Save(ctx, offsets)
	default:
		var unanswered bool
		unanswered, err = group.Commit(ctx, f.cluster, c.identity, f.entries(offsets))
		if err = c.noticeRebalance(err); unanswered && c.session != nil {
			c.revoke() // in a new generation the coordinator refuses the late copy
		}
	}
	if err == nil {
		f.saved(offsets)
	}
	return err
}

// addTo makes offsets part of a producer's transaction.
func (c *Claim) addTo(ctx context.Context, producer *produce.Producer, offsets Offsets) error {
	err := c.noticeRebalance(producer.AddOffsets(ctx, c.identity, c.feed.entries(offsets)))
	if errors.Is(err, ErrRebalanced) {
		return fault.Default(fault.SourceDown, err)
	}
	return err
}

func (c *Claim) noticeRebalance(err error) error {
	if c.session != nil && errors.Is(err, ErrRebalanced) {
		c.session.Abandon()
	}
	return group.ExplainFenced(err)
}

// saved notes offsets that have been committed.
func (f *Feed) saved(offsets Offsets) {
	if f.commits {
		f.cluster.Trace().Info("committed", "group", f.settings.Group, "offsets", tracedOffsets(offsets))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = 0
	for p, position := range offsets {
		f.progress[p] = position
		delete(f.unsaved, p)
	}
}

// save commits offsets outside a transaction, with any that -OCRC let wait.
func (c *Claim) save(ctx context.Context, offsets Offsets) error {
	f := c.feed
	f.mu.Lock()
	all := maps.Clone(f.unsaved)
	f.mu.Unlock()
	maps.Copy(all, offsets)

	err := c.store(ctx, all)
	if err == nil {
		return nil
	}
	passing := fault.Classify(err) == fault.Wait || errors.Is(err, ErrRebalanced)
	err = traced(f.cluster.Trace(), fault.Default(fault.SourceDown, fmt.Errorf("cannot commit offsets: %w", err)))
	// A watch waits out what is not the commit's own fault. A store fails only for its disk or server.
	if ctx.Err() != nil || f.options.Watch && (passing || f.options.Store != nil) {
		return err
	}
	f.mu.Lock()
	f.failures++
	failures := f.failures
	tolerated := f.settings.CommitRetries == commands.Unlimited || failures <= f.settings.CommitRetries
	if f.unsaved = (Offsets{}); tolerated {
		f.unsaved = all
	}
	f.mu.Unlock()

	f.report(ctx, all, errtopic.Failure{Watch: f.options.Name, Code: fault.ExitCode(err), Reason: err.Error(), Attempts: int(failures)})
	switch {
	case !tolerated && f.options.Watch:
		return fault.Mark(fault.NeedsPerson, err)
	case !tolerated:
		return err
	}
	f.pool.log.Warn("going on after a failed commit, as -OCRC allows", "failures", failures, "error", err)
	return nil
}

// report tells -ETP of a failed commit, with a message for each partition.
func (f *Feed) report(ctx context.Context, offsets Offsets, failure errtopic.Failure) {
	if f.settings.ErrorTopic == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastCommitTime)
	defer cancel()
	var unit Unit
	defer unit.Rollback()
	target, err := f.pool.ErrorTarget(f.settings)
	for _, p := range cluster.Sorted(offsets) {
		if err == nil {
			m := errtopic.CommitReport(p.Topic, p.Index, offsets[p].Offset, time.Now().UnixMilli(), failure)
			err = unit.Put(target, &m)
		}
	}
	if err == nil {
		err = unit.Commit(ctx)
	}
	if err != nil {
		f.pool.log.Warn("cannot report a failed commit to -ETP", "error", err)
	}
}
