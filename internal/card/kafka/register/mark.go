package register

import (
	"bytes"
	"context"
	"iter"
	"math"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// ReadToMark commits a mark, and then visits every record before it. The mark's value must
// be one that was never written before. The unit must declare an output with a -TID on the
// register's cluster, and may hold more that is to commit with the mark. It is empty afterwards.
//
// Asking for the topic's end would not do: a broker that has just lost the partition may
// report an end that lacks the last commit. The mark also lies after the records of
// any other -TID's open transaction, so the reading waits for that transaction's outcome.
func (r Register) ReadToMark(ctx context.Context, unit *work.Unit, mark Record, visit Visit) error {
	defer unit.Rollback()
	r.Enlist(unit, One(mark))
	err := unit.Commit(ctx)
	if fault.Classify(err) == fault.InDoubt {
		return fault.Mark(fault.Wait, err) // a mark can simply be written again
	}
	if err != nil {
		return err
	}
	return r.readTo(ctx, math.MaxInt64, func(m *header.Message) error {
		if bytes.Equal(m.Key, mark.Key) && bytes.Equal(m.Value, mark.Value) {
			return ErrEnough
		}
		return visit(m)
	})
}

// Enlist has the unit's commit write records in its transaction. The unit must declare an output with a -TID on the register's cluster.
func (r Register) Enlist(unit *work.Unit, records iter.Seq[Record]) {
	unit.Enlist(&marker{register: r, records: records})
}

// EnlistIf is Enlist with a last word: confirm runs when the broker has the records, and its error aborts the transaction.
func (r Register) EnlistIf(unit *work.Unit, records iter.Seq[Record], confirm func(context.Context) error) {
	unit.Enlist(&marker{register: r, records: records, confirm: confirm})
}

// marker is the work.Input, work.Committer and write.Rider of the records that Enlist is given.
type marker struct {
	register Register
	records  iter.Seq[Record]
	confirm  func(context.Context) error // may be nil
}

func (m *marker) Progress() (work.Committer, work.Offsets) {
	return m, work.Offsets{m.register.partition(): {}}
}

func (*marker) Settle(bool)                {}
func (*marker) Check(*work.Progress) error { return nil }

func (m *marker) Begin(_ context.Context, p *work.Progress) error {
	if !p.Carried {
		return fault.New(fault.Usage, "no output has a transaction on the cluster of topic %s", m.register.Topic)
	}
	return nil
}

func (*marker) Commit(context.Context, *work.Progress) (bool, error) { return true, nil }

func (m *marker) Cluster(*work.Progress) *cluster.Cluster { return m.register.Cluster }
func (*marker) Admit(string) error                        { return nil }

func (m *marker) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	if err := m.register.Add(ctx, producer, m.records); err != nil || m.confirm == nil {
		return err
	}
	return m.confirm(ctx)
}
