package work

import (
	"context"

	"kafka-adapter/internal/logpos"
)

// These types name the places in an input.
type (
	// Partition names one sequence of messages.
	Partition = logpos.Partition
	// Position is the next offset to read, with the leader epoch before it.
	Position = logpos.Position
	// Offsets holds a position for each of some partitions.
	Offsets = logpos.Offsets
)

// Input is reading whose progress commits with a unit. It must be comparable.
type Input interface {
	// Progress returns the positions to store, if there are any, and who stores
	// them. Each attempt to commit calls it once, before anything else.
	Progress() (Committer, Offsets)
	// Settle is told whether the unit was committed or rolled back. A commit that fails does not call it, since the
	// unit may be committed again.
	Settle(committed bool)
}

// Committer stores the progress of inputs. Those with equal Committers are
// stored together. A commit calls the methods in their order here, and any
// failure, its own or an output's, skips the rest.
type Committer interface {
	// Check fails if another member is known to own the partitions by now. No output has begun yet, so a former owner
	// stops before it can take a -TID from the rightful one.
	Check(p *Progress) error
	// Begin runs when the outputs have begun, p.Carried is known, and nothing is written.
	Begin(ctx context.Context, p *Progress) error
	// Commit runs when every output is published. It stores the offsets, unless a Carrier has done so. If it reports
	// that they are not stored but returns no error, a later commit will store them.
	Commit(ctx context.Context, p *Progress) (stored bool, err error)
}

// Progress is what one commit stores through one Committer.
type Progress struct {
	Committer Committer
	Offsets   Offsets
	// Index is its place in Batch.Progress.
	Index int
	// Writes says that the commit has outputs too.
	Writes bool
	// Carried says that a Carrier stores it.
	Carried bool
	// Reader is as in a Takeover, and From holds the offsets that were last known
	// to be stored. A Committer sets them in Check, if its input has a Resumer.
	Reader string
	From   Offsets
	// State is as in a Takeover.
	State string
	// Files holds, for an input that takes files, the ids of those whose records the commit
	// has. A Resumer then notes these in place of the offsets. See FileJudge.
	Files []string
	// Publishing, if a Committer sets it in Check, is called before the first output is
	// published. After that, some records may stay although the commit fails.
	Publishing func()
}
