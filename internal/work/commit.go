// Package work is the one commit path. A Unit gathers records for outputs, and Commit
// makes them visible and only then stores the progress of the inputs, so that a crash
// repeats work and never loses it. An output that is a Carrier does both in one step.
//
// Start with Commit. It knows no kind of card: see Output, Input and Source.
package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kafka-adapter/internal/fault"
)

// Commit makes the units' outputs visible, and then stores their inputs' offsets.
//
// On success the units are empty again. On failure they keep all that did not
// become visible: commit some or all of them again, or roll them back. After an error
// of the class fault.InDoubt only the rollback is safe. See also RefusedError and Completed.
//
// A server and a disk cannot commit as one, so a crash between them must either
// lose work or repeat it. Offsets that go first would lose it. They go last,
// and the steps before them run from what can be taken back to what cannot:
//
//  1. Begin every output, and find a Carrier for each input's progress. A wrong path
//     or a lost partition shows here.
//  2. Write and prepare the outputs, one Stage after another. A full disk shows while
//     no reader has seen anything, and a carrier stops a member that has lost its
//     partitions before it has appended to a file.
//  3. Publish the files, and then the transactions. The carrier is last, or a later
//     one's failure would lose its records.
//  4. Store the progress that no output carried, and settle the outputs.
//
// So the carrier's records are written exactly once, and so are a Resumer's. The risk
// that is left is for all other outputs: they are written again after a crash before
// the offsets are stored, and a kill in step 2 can leave part of a record in a stream.
func Commit(ctx context.Context, units ...*Unit) error {
	if len(units) > MaxUnits {
		return fault.New(fault.Usage, "one commit can gather at most %d units", MaxUnits)
	}
	for {
		c := &commit{Batch: newBatch(units), begun: map[Output]*openTx{}}
		err := c.writeOutputs(ctx)
		if err == nil {
			return c.storeProgress(ctx)
		}
		err = c.giveUp(err)
		if len(c.refused) > 0 && fault.IsData(err) {
			return &RefusedError{Units: c.refused, Surveyed: c.surveyed, Err: err}
		}
		if _, again := errors.AsType[repeatable](err); !again || ctx.Err() != nil || fault.Classify(err) == fault.InDoubt {
			return err
		}
	}
}

// commit is one attempt to commit some units.
type commit struct {
	*Batch
	begun map[Output]*openTx
	txs   []*openTx
}

type openTx struct {
	Tx
	key       string
	stage     Stage
	carries   bool
	published bool
	// firstUnit is the index of the first unit that gave it a record, or -1.
	firstUnit int
}

func (tx *openTx) publishRank() int {
	if tx.carries {
		return len(publishOrder)
	}
	return publishOrder[tx.stage]
}

func (c *commit) writeOutputs(ctx context.Context) error {
	err := c.begin(ctx)
	for stage := Hidden; stage <= Visible && err == nil; stage++ {
		err = c.prepare(ctx, stage)
	}
	for _, p := range c.Progress {
		if err == nil && p.Publishing != nil {
			p.Publishing()
		}
	}
	slices.SortStableFunc(c.txs, func(a, b *openTx) int { return cmp.Compare(a.publishRank(), b.publishRank()) })
	for _, tx := range c.txs {
		if err == nil {
			err = tx.Publish(ctx)
			tx.published = err == nil
		}
		if !tx.published {
			err = tx.Abort(ctx, err)
		}
	}
	return err
}

// begin takes hold of all that the commit needs, before anything is written.
func (c *commit) begin(ctx context.Context) error {
	for _, p := range c.Progress {
		if err := p.Committer.Check(p); err != nil {
			return err
		}
	}
	slices.SortStableFunc(c.outputs, func(a, b Output) int { return cmp.Compare(a.Key(), b.Key()) })
	for _, output := range c.outputs {
		tx, err := output.Begin(ctx, c.Batch)
		if err != nil {
			return err
		}
		open := &openTx{Tx: tx, key: output.Key(), stage: tx.Stage(), firstUnit: -1}
		c.begun[output] = open
		c.txs = append(c.txs, open)
	}
	for _, p := range c.Progress {
		if err := c.findCarrier(ctx, p); err != nil {
			return err
		}
		if err := p.Committer.Begin(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) findCarrier(ctx context.Context, p *Progress) error {
	for _, tx := range c.txs {
		carrier, ok := tx.Tx.(Carrier)
		if !ok {
			continue
		}
		carried, err := carrier.Carry(ctx, p)
		if err != nil {
			return err
		}
		if carried {
			p.Carried = true
			tx.carries = true
			break
		}
	}
	return nil
}

func (c *commit) prepare(ctx context.Context, stage Stage) error {
	if !slices.ContainsFunc(c.txs, func(tx *openTx) bool { return tx.stage == stage }) {
		return nil
	}
	if err := c.write(ctx, stage); err != nil {
		return err
	}
	for _, tx := range c.txs {
		if tx.stage != stage {
			continue
		}
		if err := tx.Prepare(ctx); err != nil {
			return err
		}
	}
	return nil
}

// write gives the outputs of one stage their records. It reads the units once, for any number of files.
func (c *commit) write(ctx context.Context, stage Stage) error {
	router := router{begun: c.begun}
	var refusal error
	passedOver := -1
	err := c.each(func(q *queue, r *Record) error {
		tx := router.txFor(q.output)
		if tx.stage != stage || r.Unit == passedOver {
			return nil
		}
		if tx.firstUnit < 0 {
			tx.firstUnit = r.Unit
		}
		err := tx.Write(ctx, r)
		if err == nil || !fault.IsData(err) {
			return err
		}
		c.Refuse(r.Unit, err)
		refusal = cmp.Or(refusal, err)
		passedOver = r.Unit
		if tx.firstUnit == r.Unit {
			return refusal // it may have set the shape of a file, which later units must not be judged by
		}
		return nil
	})
	c.surveyed = err == nil && refusal != nil
	return cmp.Or(err, refusal)
}

// router finds the Tx that takes an output's records.
type router struct {
	begun  map[Output]*openTx
	output Output // the latest one asked for
	tx     *openTx
	// replacements holds the latest Tx that replaces each key.
	replacements map[string]*openTx
}

func (r *router) txFor(output Output) *openTx {
	if output == r.output {
		return r.tx
	}
	tx := r.begun[output]
	if replacer, ok := tx.Tx.(Replacer); ok && replacer.Replaces() {
		if r.replacements == nil {
			r.replacements = map[string]*openTx{}
		}
		r.replacements[tx.key] = tx
	} else if replacement := r.replacements[tx.key]; replacement != nil {
		tx = replacement // the old file is about to go
	}
	r.output, r.tx = output, tx
	return tx
}

// giveUp ends a failed attempt. What has become visible is not written again, should the units be committed again.
func (c *commit) giveUp(cause error) error {
	cause = c.settle(false, cause)
	for _, u := range c.units {
		u.sent.absorb(&u.newlySent)
		for i := range u.queues {
			q := &u.queues[i]
			if tx := c.begun[q.output]; tx != nil && tx.published || c.final[q.route] {
				q.doneCount, q.doneBefore = q.count, u.records
			}
		}
	}
	return cause
}

// storeProgress ends a commit whose outputs are all published.
func (c *commit) storeProgress(ctx context.Context) error {
	allStored := true
	// What a carrier has stored is noted first, since the others can still fail.
	for _, carried := range []bool{true, false} {
		for _, p := range c.Progress {
			if p.Carried != carried {
				continue
			}
			stored, err := p.Committer.Commit(ctx, p)
			if err != nil {
				return c.giveUp(err)
			}
			allStored = allStored && stored
		}
	}
	err := c.settle(allStored, nil)
	for _, in := range c.inputs {
		in.Settle(true)
	}
	for _, u := range c.units {
		u.reset(true)
	}
	if err != nil {
		return completed{err}
	}
	return nil
}

func (c *commit) settle(stored bool, outcome error) error {
	for _, tx := range c.txs {
		if tx.published {
			outcome = tx.Settle(stored, outcome)
		}
	}
	return outcome
}
