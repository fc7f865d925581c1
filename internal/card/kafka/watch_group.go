package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// The group is described again at intervals that grow between these two, since the others' shares settle after this member's.
const (
	soonestDescription = 500 * time.Millisecond
	latestDescription  = time.Minute
)

// followGroup keeps the group's other members in the status. It returns a function that ends that.
func (f *watchFeed) followGroup(ctx context.Context, claim *feed.Claim, rebalanced wait.Signal) (stop func()) {
	if !f.feed.Grouped() {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		pause := soonestDescription
		for ctx.Err() == nil {
			// A failure keeps the last description. An outage shows elsewhere.
			if others, err := claim.Others(ctx); err == nil {
				f.showGroup(others)
			}
			select {
			case <-ctx.Done():
			case <-rebalanced:
				pause = soonestDescription
			case <-time.After(pause):
				pause = min(2*pause, latestDescription)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (f *watchFeed) showGroup(others []group.DescribedMember) {
	shown := &card.Group{Name: f.settings.Group}
	for _, m := range others {
		name := m.ID
		if m.InstanceID != nil {
			name = cmp.Or(*m.InstanceID, name)
		}
		share := work.Offsets{}
		for _, p := range m.Partitions {
			share[p] = work.Position{}
		}
		name += " at " + strings.TrimPrefix(m.Host, "/")
		shown.Others = append(shown.Others, card.Member{Name: name, Partitions: m.Partitions, Share: describePartitions(share)})
	}
	slices.SortFunc(shown.Others, func(a, b card.Member) int { return cmp.Compare(a.Name, b.Name) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.group = shown
}
