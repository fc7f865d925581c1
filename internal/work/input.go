package work

import (
	"context"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
)

// Input is reading whose progress commits with a unit: a Reader, or Claim.Done.
// It must be comparable.
type Input interface {
	// Progress returns the positions to store, if there are any, and who stores
	// them. Each attempt to commit calls it once, before anything else.
	Progress() (Committer, Offsets)
	// Settle hears that the unit was committed, or rolled back. A commit that
	// fails does not call it, since the unit may be committed again.
	Settle(committed bool)
}

// Committer stores the progress of inputs. Those with equal Committers are
// stored together. A commit calls the methods in their order here, and any
// failure, its own or a sink's, skips the rest.
type Committer interface {
	// Check refuses work that is known to be another's by now. No sink is open
	// yet, so the refusal cannot take a -TID from the rightful owner.
	Check(p *Progress) error
	// Begin runs when the sinks are open and nothing is written. It may call p.Join.
	Begin(ctx context.Context, p *Progress) error
	// Commit runs when every sink is published. It stores the offsets, unless a
	// transaction has. With neither stored nor an error, a later commit will store them.
	Commit(ctx context.Context, p *Progress) (stored bool, err error)
}

// Progress is what one commit stores through one Committer.
type Progress struct {
	Committer Committer
	Offsets   Offsets
	// Writes says that the commit has outputs too.
	Writes bool
	// Reader is as in a Takeover, and From holds the offsets that were last known
	// to be stored. A claim sets them in Check, if its feed has a Recoverer.
	Reader string
	From   Offsets

	index int // among the commit's
	kafka *kafkaSink
	add   func(context.Context, *produce.Producer) error
}

// Join asks that the progress be stored by the commit's transaction on a
// cluster, and returns that transaction's id, or "" if there is none. Only the
// first transaction to be joined can carry progress: see InTransaction. If this
// one does, add is called after its messages are sent, to add offsets or a record.
func (p *Progress) Join(ctx context.Context, on *cluster.Cluster, add func(context.Context, *produce.Producer) error) (string, error) {
	d, err := p.kafka.transactionOn(ctx, on)
	spareDescriptors(p.index, on)
	if d == nil {
		return "", err
	}
	if p.kafka.carrier == nil || p.kafka.carrier == d {
		p.kafka.carrier, p.add = d, add
	}
	return d.producers.config.TransactionalID, nil
}

// InTransaction reports whether a transaction carries the progress.
func (p *Progress) InTransaction() bool { return p.add != nil }
