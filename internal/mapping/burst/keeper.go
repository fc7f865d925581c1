package burst

import (
	"context"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
)

// Elect makes this process the one owner of the map's state, if it has any. Call it after
// Prepare, and before anything is opened. In a watch it returns a card.Standby while another is.
func Elect(ctx context.Context, env *card.Env) error {
	keeper := kinds.StateKeeper(env)
	if keeper == nil {
		return nil
	}
	return keeper.Elect(ctx)
}

// LoadState reads the stored state, if there is any. Call it before input 1 is read, with no unit pending.
// The tenure may be nil. When it ends, work should stop and the state be loaded again.
func (r *Runner) LoadState(ctx context.Context) (tenure context.Context, err error) {
	keeper := kinds.StateKeeper(r.Env)
	if keeper == nil {
		return nil, nil
	}
	if !slices.Contains(r.declarers, card.Declarer(keeper)) {
		r.declarers = append(r.declarers, keeper)
	}
	if unique := r.Map.First().Unique; unique != nil {
		r.Env.State.KeepIDsFor(unique.For)
	}
	return keeper.Load(ctx, r.Resumers())
}

// Sweeper returns what removes expired state while nothing else commits, or nil if there is no stored state.
func (r *Runner) Sweeper() func(context.Context) error {
	keeper := kinds.StateKeeper(r.Env)
	if keeper == nil {
		return nil
	}
	return keeper.Sweep
}
