package work

import (
	"context"

	"kafka-adapter/internal/client/cluster"
)

// Store keeps offsets somewhere other than in the feed's own group.
type Store interface {
	Load(ctx context.Context, partitions []Partition) (Offsets, error)
	Save(ctx context.Context, offsets Offsets) error
}

// TopicIDs says which topic each of some offsets counts in.
type TopicIDs = map[Partition]cluster.TopicID

// StoreCall is what a feed and one of our own stores tell each other beyond the public
// interface. It travels in the context, so that it passes through a user's wrapper.
type StoreCall struct {
	// TopicIDs is set by the store in Load, and by the feed for Save.
	TopicIDs TopicIDs
	// Expires is set in Load by a store that forgets offsets which are not saved again.
	Expires bool
}

type storeCallKey struct{}

// StoreCallOf returns the call that ctx was made for, or an empty one if no feed is calling.
func StoreCallOf(ctx context.Context) *StoreCall {
	if call, ok := ctx.Value(storeCallKey{}).(*StoreCall); ok {
		return call
	}
	return &StoreCall{}
}

func (f *Feed) readStore(ctx context.Context, partitions []Partition) (Offsets, StoreCall, error) {
	var call StoreCall
	offsets, err := f.options.Store.Load(context.WithValue(ctx, storeCallKey{}, &call), partitions)
	return offsets, call, err
}

func (c *Claim) saveToStore(ctx context.Context, offsets Offsets) error {
	call := StoreCall{TopicIDs: make(TopicIDs, len(offsets))}
	for p := range offsets {
		call.TopicIDs[p] = c.ids[p.Topic]
	}
	return c.feed.options.Store.Save(context.WithValue(ctx, storeCallKey{}, &call), offsets)
}
