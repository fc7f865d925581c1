package feed

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// A feed resolves its patterns itself and subscribes by name, which works under every group
// protocol and on every broker. A claim ends when the matches change, and the next one has the new ones.

// matchTopics brings the feed's topics up to date with its patterns, before a claim.
func (f *Feed) matchTopics(ctx context.Context) error {
	if !match.HasPattern(f.settings.Topics) {
		return nil
	}
	limited := ctx
	if f.options.Watch { // it tries again by itself, and shows the outage meanwhile
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, f.settings.Connection.ConnectTimeout)
		defer cancel()
	}
	now, gone, err := f.listMatches(limited, f.topics)
	if err != nil {
		return fault.UnlessOutage(err)
	}
	if !f.options.Watch && !f.matched && now.Err() != nil {
		return now.Err()
	}
	names := now.Names()
	added := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(f.topics, name) })
	if !f.matched {
		if added, err = f.addedWhileStopped(ctx, names); err != nil {
			return err
		}
	}
	f.noteMatches(added, gone)
	f.announceMatches(now, added, gone)
	if f.grouped && !slices.Equal(names, f.topics) {
		f.member.Subscribe(names)
	}
	f.matches, f.topics, f.matched = now, names, true
	return nil
}

// listMatches resolves the patterns, and says which of the earlier matches no longer exist.
func (f *Feed) listMatches(ctx context.Context, earlier []string) (_ *match.Matches, gone []string, _ error) {
	listed, err := f.cluster.Topics(ctx)
	if err != nil {
		return nil, nil, err
	}
	isListed := map[string]bool{}
	for _, topic := range listed {
		isListed[topic.Name] = !topic.Missing()
	}
	// One broker's list may be stale. Asked for by name, a topic is missing only if most brokers say so.
	unlisted := slices.DeleteFunc(slices.Clone(earlier), func(name string) bool { return isListed[name] || match.IsNamed(f.settings.Topics, name) })
	if len(unlisted) > 0 {
		described, err := f.cluster.Topics(ctx, unlisted...)
		if err != nil {
			return nil, nil, err
		}
		for _, topic := range described {
			switch {
			case topic.Missing():
				gone = append(gone, topic.Name)
			case topic.Err == nil || fault.Classify(topic.Err) == fault.Wait:
				listed = append(listed, topic)
			default: // Kafka leaves a topic out of the list when the right to describe it is taken away
				return nil, nil, topic.Err
			}
		}
	}
	written, err := f.pool.WrittenOn(ctx, f.settings)
	if err != nil {
		return nil, nil, err
	}
	matches, err := match.InCluster(ctx, f.cluster, f.settings, listed, written)
	return matches, gone, err
}

// addedWhileStopped returns the matched topics that have no stored offset although other topics of -TP have one.
// Starting offsets are always stored at once, so such topics were created after the group first read. If no offset is
// stored at all, this is the first reading, and it returns none.
func (f *Feed) addedWhileStopped(ctx context.Context, names []string) ([]string, error) {
	seeks := !f.options.Watch && (!f.from.IsZero() || f.settings.Tail > 0)
	if seeks || len(names) == 0 || f.options.Store == nil && f.settings.Group == "" {
		return nil, nil
	}
	topics, err := f.cluster.Lookup(ctx, names, false)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for name, topic := range topics {
		counts[name] = len(topic.Partitions)
	}
	var stored []work.Partition
	if f.options.Store != nil {
		f.storing.Lock()
		defer f.storing.Unlock()
		var offsets work.Offsets
		offsets, _, err = f.readStore(ctx, everyPartition(counts))
		stored = logpos.Sorted(offsets)
	} else {
		var entries group.Entries
		entries, err = group.Load(ctx, f.cluster, f.settings.Group, everyPartition(counts), false)
		stored = logpos.Sorted(entries)
	}
	if len(stored) == 0 {
		return nil, err
	}
	begun := logpos.ByTopic(stored)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return begun[name] != nil || match.IsNamed(f.settings.Topics, name) }), err
}

// noteMatches marks newly matched topics to be read from their beginning, and keeps the offsets of deleted ones from
// being stored.
func (f *Feed) noteMatches(added, gone []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range added {
		f.firstCounts[name], f.newMatch[name] = 0, true
		delete(f.gone, name)
	}
	for _, name := range gone {
		f.gone[name] = true
		if !f.ids[name].Known() { // nothing else would tell a successor from it
			f.forgetPositions(name)
		}
	}
}

func (f *Feed) announceMatches(now *match.Matches, added, gone []string) {
	if len(added) > 0 {
		f.pool.Log.Info("new topics match -TP, and are read from their beginning", "topics", strings.Join(added, " "))
	}
	if len(gone) > 0 {
		f.pool.Log.Info("topics that matched -TP were deleted", "topics", strings.Join(gone, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(now.PassedOver)) {
		if _, told := f.matches.PassedOver[name]; !told && name != f.settings.ErrorTopic {
			f.pool.Log.Warn(now.Why(name))
		}
	}
}

// watchMatches calls CheckMatches at intervals.
func (c *Claim) watchMatches(ctx context.Context) {
	if !match.HasPattern(c.feed.settings.Topics) {
		return
	}
	pause := max(c.feed.settings.Connection.MetadataMaxAge/2, 100*time.Millisecond)
	if c.matches.Unmatched != "" {
		pause = min(pause, time.Second)
	}
	for wait.Sleep(ctx, pause) {
		// An outage shows in the fetcher, and a refusal at the next claim.
		if err := c.CheckMatches(ctx); fault.Classify(err) == fault.NeedsPerson {
			c.revoke()
		}
	}
}

// CheckMatches revokes the claim if the patterns now match other topics.
func (c *Claim) CheckMatches(ctx context.Context) error {
	if !match.HasPattern(c.feed.settings.Topics) {
		return nil
	}
	earlier := c.matches.Names()
	now, gone, err := c.feed.listMatches(ctx, earlier)
	if err != nil {
		return err
	}
	for _, name := range gone {
		c.Supersede(ctx, cluster.Topic{Name: name}) // Kafka would refuse its offsets
	}
	if !slices.Equal(now.Names(), earlier) || now.Unmatched != c.matches.Unmatched {
		c.revoke()
	}
	return nil
}
