package outbox

import (
	"context"

	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// Done returns the input that commits the rows before an offset.
func (r *Relay) Done(offset int64) work.Input { return done{r, offset} }

type done struct {
	relay  *Relay
	offset int64
}

func (d done) Progress() (work.Committer, work.Offsets) {
	if d.offset == d.relay.sent.Load() {
		return committer{d.relay}, nil
	}
	return committer{d.relay}, d.relay.at(d.offset)
}

func (done) Settle(bool) {}

// committer is the work.Committer and write.Rider of a batch.
type committer struct{ *Relay }

func (c committer) Check(p *work.Progress) error {
	p.Reader, p.From = c.reader(), c.at(c.sent.Load())
	return nil
}

func (c committer) Cluster(*work.Progress) *cluster.Cluster { return c.Register.Cluster }

func (c committer) Admit(transactionalID string) error { return c.Owner.Admit(user, transactionalID) }

// Begin keeps a batch from taking the place, in the register, of one whose rows are still in the table.
func (c committer) Begin(ctx context.Context, p *work.Progress) error {
	if err := c.Register.CheckCarried(p); err != nil {
		return err
	}
	return c.Settle(ctx)
}

func (c committer) Ride(ctx context.Context, producer *produce.Producer, p *work.Progress) error {
	next := c.next(p)
	return c.Register.Add(ctx, producer, register.One(register.Record{Key: []byte(c.key()), Value: next.encode()}))
}

// next returns the batch that a commit makes.
func (c committer) next(p *work.Progress) batch {
	next := batch{Version: formatVersion, Number: c.last.Number + 1, Sent: p.Offsets[c.partition()].Offset, Files: c.trail}
	rows := c.Window.between(c.last.Sent, next.Sent)
	for i := range rows {
		next.add(rows[i].id(), c.Table.id.Type == sqldb.Integer)
	}
	return next
}

// Commit cannot fail, since Kafka has the batch. If the database is away, the next poll or commit settles it, and reports that.
func (c committer) Commit(ctx context.Context, p *work.Progress) (bool, error) {
	next := c.next(p)
	c.settling.Lock()
	c.last, c.settled = next, false
	c.settling.Unlock()
	if err := c.Settle(ctx); err != nil {
		c.Log.Debug("the rows that were sent are still in the outbox", "reason", err.Error())
	}
	for _, resumer := range c.Resumers {
		resumer.Stored(p.Offsets)
	}
	c.sent.Store(next.Sent)
	c.committed.Raise()
	return true, nil
}
