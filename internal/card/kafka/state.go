package kafka

import (
	"context"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/statetopic"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// stateKeeper is the card.StateKeeper that keeps state in a topic.
type stateKeeper struct {
	env   *card.Env
	topic *statetopic.Topic // nil until Elect
}

// StateKeeper returns the same keeper each time. It returns nil if the map has no state, or keeps it only in memory.
func StateKeeper(env *card.Env) card.StateKeeper {
	_, hasKafka := Home(env.Deck)
	if env.Deck.State == "" || !hasKafka || !env.Live() && env.Purpose != card.DryRun {
		return nil
	}
	sessionOf(env) // so that its connections close after the keeper
	return card.Shared(env, func() *stateKeeper { return &stateKeeper{env: env} })
}

func (k *stateKeeper) Close() error {
	if k.topic != nil {
		k.topic.Close()
		k.env.State.Reset() // or it would lie beside its successor until the next collection
	}
	return nil
}

func (k *stateKeeper) Elect(ctx context.Context) error {
	if k.topic == nil {
		home, _ := Home(k.env.Deck)
		brokers, err := Pool(k.env).Cluster(home)
		if err != nil {
			return fault.Mark(fault.NeedsPerson, err)
		}
		k.topic = statetopic.New(k.env, brokers)
	}
	if !k.env.Live() {
		return nil
	}
	o, err := Owner(k.env, statetopic.Name(k.env.Deck.State))
	if err != nil {
		return err
	}
	return o.Elect(ctx)
}

func (k *stateKeeper) Load(ctx context.Context, resumers []work.Resumer) (context.Context, error) {
	if !k.env.Live() {
		return context.Background(), k.topic.Peek(ctx)
	}
	target, err := ConnectOwner(ctx, k.env)
	if err != nil {
		return nil, err
	}
	return k.topic.Load(ctx, sessionOf(k.env).owner, target, resumers)
}

func (k *stateKeeper) Sweep(ctx context.Context) error { return k.topic.Sweep(ctx) }

func (k *stateKeeper) Declare(u *work.Unit) { k.topic.Declare(u) }

// ownership returns what ties the feed of input 1 to the map's owner and its state, if it has those.
func ownership(env *card.Env) (o feed.Ownership) {
	if s := sessionOf(env); s.owner != nil && !env.Deck.Scheduled {
		o.Member = s.owner.Member()
	}
	if keeper, ok := StateKeeper(env).(*stateKeeper); ok && keeper.topic != nil {
		o.Keeper = keeper.topic
	}
	return o
}

// Witnessed implements card.Witness.
func (in *InputCard) Witnessed(ctx context.Context, env *card.Env, name string) (ids []string, err error) {
	if in.settings.Group == "" {
		return nil, nil
	}
	brokers, err := Pool(env).Cluster(in.settings.Connection)
	if err != nil {
		return nil, err
	}
	clusterID, err := brokers.ID(ctx)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	entries, err := group.Load(ctx, brokers, in.settings.Group, nil, false)
	for _, entry := range entries {
		if note := group.ParseNote(entry.Note, clusterID); note.State == name && !slices.Contains(ids, note.StateID) {
			ids = append(ids, note.StateID)
		}
	}
	return ids, fault.Default(fault.SourceDown, err)
}

// Witness implements card.Witness. The feed adds the place to each offset that it stores.
func (*InputCard) Witness(*card.Env, card.StatePlace) error { return nil }
