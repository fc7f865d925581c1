package card

import (
	"context"

	"kafka-adapter/internal/work"
)

// StateKeeper keeps an Env's State from one run to the next, and lets one process at a time work on it.
type StateKeeper interface {
	// Elect is called before input 1 and the outputs are opened. In a watch it returns a Standby while another process has the state.
	Elect(ctx context.Context) error
	// Load fills the State afresh, when the outputs are connected and before input 1 is read.
	// The tenure ends when work should stop, and Load be called again.
	Load(ctx context.Context, resumers []work.Resumer) (tenure context.Context, err error)
	// Sweep removes some expired entries, if there are any, in a commit of its own. No other commit may be in progress.
	Sweep(ctx context.Context) error
	// Declarer has each commit store its changes to the state.
	Declarer
}

// StatePlace says where state is kept. Its ID, which may be "", changes when the place is made anew.
type StatePlace struct {
	Name, ID string
}

// Witness is an input 1 that notes beside its progress where the map's state is. That tells state that was lost from state that is new.
type Witness interface {
	// Witnessed returns the IDs that it has noted for a place of this name.
	Witnessed(ctx context.Context, env *Env, name string) (ids []string, err error)
	// Witness notes the place, at the latest with the next commit.
	Witness(env *Env, place StatePlace) error
}

// Lasting is a work.Resumer whose note must be there for every later owner of the state.
type Lasting interface {
	// LastingNote returns the note's path, or "" if it has no such note.
	LastingNote() string
}
