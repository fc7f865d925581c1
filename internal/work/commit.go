package work

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kafka-adapter/internal/fault"
)

// Commit makes the units' outputs visible, and then stores their inputs' offsets.
//
// On success the units are empty again. On failure they keep all that did not
// become visible: commit some or all of them again, or roll them back. After
// ErrInDoubt only the rollback is safe. ErrAckFile follows a commit that is complete.
//
// Kafka and a disk cannot commit as one, so a crash between them must either
// lose work or repeat it. Offsets that go first would lose it. They go last,
// and the steps before them run from what can be taken back to what cannot:
//
//  1. Open every sink. A wrong path or a lost partition shows here.
//  2. Prepare the hidden files. A full disk shows here, and no reader has seen anything.
//  3. Prepare Kafka: send the messages, and add the offsets to the transaction
//     if there is one (KIP-98). That stops a member which has lost its partitions (KIP-447).
//  4. Prepare the appended files and the streams, which readers see at once.
//  5. Publish the hidden files, the others, and then the transactions. The one
//     with the offsets is last, or a later one's failure would lose its messages.
//  6. Store the offsets that no transaction carried.
//
// So messages in the transaction that carries the offsets are written exactly
// once, and so is a Recoverer. The risk that is left is for all other outputs: they
// are written again after a crash before the offsets are stored, and a kill in
// step 4 can leave part of a record at the end of a File.
func Commit(ctx context.Context, units ...*Unit) error {
	if len(units) > maxUnits {
		return fault.New(fault.Usage, "one commit can gather at most %d units", maxUnits)
	}
	for {
		c := &commit{units: units, kafka: &kafkaSink{units: units}, opened: map[Output]*openSink{}}
		err := c.writeOutputs(ctx)
		if err == nil {
			return c.storeProgress(ctx)
		}
		c.giveUp()
		if !c.kafka.worthRepeating(err) || ctx.Err() != nil {
			return err
		}
	}
}

// commit is one attempt to commit some units.
type commit struct {
	units    []*Unit
	inputs   []Input
	progress []*Progress
	kafka    *kafkaSink
	opened   map[Output]*openSink
	sinks    []*openSink // in the order of publishing
}

// stage is a sink's turn to prepare: step 2, 3 or 4 of Commit.
type stage int

const (
	hiddenStage stage = iota
	kafkaStage
	visibleStage
)

type openSink struct {
	Sink
	bytes     ByteSink // the same sink, unless it is Kafka
	stage     stage
	published bool
}

func (c *commit) writeOutputs(ctx context.Context) error {
	err := c.open(ctx)
	// Replacements are published first, so that an append never counts as done without its own.
	slices.SortStableFunc(c.sinks, func(a, b *openSink) int { return cmp.Compare(a.stage, b.stage) })
	c.sinks = append(c.sinks, &openSink{Sink: c.kafka, stage: kafkaStage})
	for stage := hiddenStage; stage <= visibleStage && err == nil; stage++ {
		err = c.prepare(ctx, stage)
	}
	for _, s := range c.sinks {
		if err == nil {
			err = s.Publish(ctx)
			s.published = err == nil
		}
		if !s.published {
			err = s.Abort(ctx, err)
		}
	}
	return err
}

// open takes hold of all that the commit needs, before anything is written.
func (c *commit) open(ctx context.Context) error {
	outputs := c.gather()
	for _, p := range c.progress {
		p.Writes = c.kafka.size > 0
		if err := p.Committer.Check(p); err != nil {
			return err
		}
	}
	if err := c.kafka.planDeliveries(ctx); err != nil {
		return err
	}
	// Every commit takes outputs and then transactional ids in one order, so none waits for another in a circle.
	slices.SortStableFunc(outputs, func(a, b Output) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, output := range outputs {
		sink, err := output.Open(ctx)
		if err != nil {
			return err
		}
		s := &openSink{Sink: sink, bytes: sink, stage: visibleStage}
		if sink.Hidden() {
			s.stage = hiddenStage
		}
		c.opened[output], c.sinks = s, append(c.sinks, s)
	}
	if err := c.kafka.beginWave(ctx, 0); err != nil {
		return err
	}
	for _, p := range c.progress {
		if err := p.Committer.Begin(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// gather lists the units' inputs and messages, and returns the outputs that have bytes pending.
func (c *commit) gather() (outputs []Output) {
	listed := map[Output]bool{}
	for _, u := range c.units {
		c.kafka.count(u)
		for _, q := range u.queues {
			if q.output != nil && q.count > q.doneCount && !listed[q.output] {
				listed[q.output], outputs = true, append(outputs, q.output)
			}
		}
		for _, in := range u.inputs {
			if !slices.Contains(c.inputs, in) {
				c.inputs = append(c.inputs, in)
				c.addProgress(in.Progress())
			}
		}
	}
	return outputs
}

func (c *commit) addProgress(committer Committer, offsets Offsets) {
	if i := slices.IndexFunc(c.progress, func(p *Progress) bool { return p.Committer == committer }); i >= 0 {
		maps.Copy(c.progress[i].Offsets, offsets)
	} else if len(offsets) > 0 {
		c.progress = append(c.progress, &Progress{Committer: committer, Offsets: maps.Clone(offsets), index: len(c.progress), kafka: c.kafka})
	}
}

func (c *commit) prepare(ctx context.Context, stage stage) error {
	if slices.ContainsFunc(c.sinks, func(s *openSink) bool { return s.stage == stage && s.bytes != nil }) {
		if err := c.writeBytes(stage); err != nil {
			return err
		}
	}
	for _, s := range c.sinks {
		if s.stage != stage {
			continue
		}
		if err := s.Prepare(ctx, c.progress); err != nil {
			return err
		}
	}
	return nil
}

// writeBytes gives the sinks of one stage their bytes, in the units' order.
func (c *commit) writeBytes(stage stage) error {
	replacements := map[string]*openSink{} // the latest for each name
	for _, u := range c.units {
		err := u.eachPending(func(_ int, q *queue, body []byte) error {
			if q.output == nil {
				return nil
			}
			s := c.opened[q.output]
			if s.stage != stage {
				// What is appended after a replacement belongs in it: the old file is about to go.
				s = replacements[q.output.Name()]
			} else if stage == hiddenStage {
				replacements[q.output.Name()] = s
			}
			if s == nil {
				return nil
			}
			return s.bytes.Write(cmp.Or(q.origin, u.Origin), body)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// giveUp ends a failed attempt. What has become visible is not written again, should the units be committed again.
func (c *commit) giveUp() {
	c.settleSinks(false)
	for _, u := range c.units {
		for i := range u.queues {
			q := &u.queues[i]
			if q.route != nil && c.kafka.committed(q.route) || q.output != nil && c.published(q.output) {
				q.doneCount, q.doneBefore = q.count, u.records
			}
		}
	}
}

// storeProgress ends a commit whose outputs are all published.
func (c *commit) storeProgress(ctx context.Context) error {
	allStored := true
	// What a transaction has stored is noted first, since the others can still fail.
	for _, inTransaction := range []bool{true, false} {
		for _, p := range c.progress {
			if p.InTransaction() != inTransaction {
				continue
			}
			stored, err := p.Committer.Commit(ctx, p)
			if err != nil {
				c.giveUp()
				return c.kafka.counted(err)
			}
			allStored = allStored && stored
		}
	}
	c.settleSinks(allStored)
	for _, in := range c.inputs {
		in.Settle(true)
	}
	for _, u := range c.units {
		u.reset()
	}
	return c.kafka.counted(c.kafka.ackErr)
}

func (c *commit) settleSinks(stored bool) {
	for _, s := range c.sinks {
		if s.published {
			s.Settle(stored)
		}
	}
}

func (c *commit) published(output Output) bool {
	s := c.opened[output]
	return s != nil && s.published
}
