package statetopic

import (
	"context"
	"maps"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// Declare gives the commit of u a transaction under the owner's id, and has the state's changes ride in it.
func (t *Topic) Declare(u *work.Unit) {
	if t.target != nil {
		t.target.Declare(u)
		u.Enlist(t.rider)
	}
}

// Sweep commits tombstones for some entries that have expired, if there are any.
func (t *Topic) Sweep(ctx context.Context) error {
	if !t.env.State.Expiring() {
		return nil
	}
	var u work.Unit
	defer u.Rollback()
	t.env.State.For(&u)
	t.target.Declare(&u)
	u.Enlist(rider{Topic: t})
	return u.Commit(ctx)
}

// Bookmarks implements feed.Keeper.
func (t *Topic) Bookmarks() feed.Bookmarks {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.positions)
}

// Reread implements feed.Keeper.
func (t *Topic) Reread(ctx context.Context) (feed.Bookmarks, error) {
	r := &reading{positions: feed.Bookmarks{}, notes: map[string]bool{}}
	err := t.register.ReadToEnd(ctx, func(m *header.Message) error {
		_, _ = r.loadOwn(m.Key, m.Value) // Load has made sure that a later record replaces any that is unreadable
		return nil
	})
	return r.positions, err
}

// Moving implements feed.Keeper.
func (t *Topic) Moving(to feed.Bookmarks) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.moving = to
}

// rider is the work.Input, work.Committer and write.Rider of the state.
type rider struct {
	*Topic
	// withOutputs says that the map's outputs take part in the commit. Only then do their notes exist afterwards.
	withOutputs bool
}

// Progress begins each attempt, so it forgets where an earlier one was to move the input.
func (r rider) Progress() (work.Committer, work.Offsets) {
	r.Moving(nil)
	return r, work.Offsets{{Topic: r.register.Topic}: {}}
}

func (rider) TakesBundles()              {}
func (rider) Settle(bool)                {}
func (rider) Check(*work.Progress) error { return nil }

func (r rider) Cluster(*work.Progress) *cluster.Cluster { return r.register.Cluster }

func (r rider) Admit(transactionalID string) error { return r.owner.Admit("state", transactionalID) }

func (r rider) Begin(_ context.Context, p *work.Progress) error { return r.register.CheckCarried(p) }

func (r rider) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	if err := r.register.Add(ctx, producer, r.records); err != nil {
		return err
	}
	// A producer follows a topic that was created again. The cluster's cache then has the new id.
	found, err := r.register.Cluster.Lookup(ctx, []string{r.register.Topic}, false)
	if found[r.register.Topic].ID.Differs(r.register.ID) {
		return r.lost("was deleted and created again")
	}
	return err
}

// records yields what the commit must write.
func (r rider) records(yield func(register.Record) bool) {
	for _, record := range r.env.State.Records() {
		if !yield(register.Record(record)) {
			return
		}
	}
	for _, p := range logpos.Sorted(r.moving) {
		if !yield(positionRecord(p, r.moving[p])) {
			return
		}
	}
	if !r.withOutputs {
		return
	}
	for _, path := range r.notes {
		if !yield(noteRecord(path)) {
			return
		}
	}
}

func (r rider) Commit(context.Context, *work.Progress) (bool, error) {
	r.env.State.Stored()
	if r.withOutputs {
		r.notes = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.positions, r.moving)
	return true, nil
}
