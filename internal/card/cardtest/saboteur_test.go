package cardtest_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"kafka-adapter/internal/work"
)

// step is a moment in a commit. Its name is also that of the orders whose commit is to crash there.
type step string

const (
	checked   step = "checked"   // no output has begun
	begun     step = "begun"     // all have, and nothing is written
	written   step = "written"   // the output has its records, and is not prepared
	prepared  step = "prepared"  // nothing is published
	published step = "published" // the input has stored nothing, unless the output has carried it
	stored    step = "stored"    // the output has not heard so
	settled   step = "settled"   // the inputs and the units have not
)

var steps = []step{checked, begun, written, prepared, published, stored, settled}

const crashCode = 99

// A saboteur takes part in each commit, as an input and as outputs on both sides of the real one.
// So it gets a call between any two steps of the real cards, which need no hooks for that.
type saboteur struct {
	crashAt step
	target  work.Output
	spies   []*spy
}

func newSaboteur(crashAt step, target work.Output, stage work.Stage) *saboteur {
	s := &saboteur{crashAt: crashAt, target: target}
	const first, last = "", "\xff\xff" // among the keys
	s.spies = []*spy{
		{saboteur: s, key: first, stage: work.Hidden, begin: checked, prepare: begun, publish: prepared, settle: stored},
		{saboteur: s, key: first, stage: stage, prepare: written},
		{saboteur: s, key: last, stage: work.Visible, publish: published, settle: settled, carries: true},
	}
	if stage == work.Hidden {
		// The real output has its records before any Prepare of the first stage.
		s.spies[0].prepare, s.spies[2].carry = "", begun
	}
	return s
}

// join has the saboteur take part in the commit of u.
func (s *saboteur) join(u *work.Unit) {
	for _, spy := range s.spies {
		u.Declare(spy)
	}
	u.Enlist(s)
}

// Progress gives the last spy something to carry, since a carrier is published after all other outputs.
func (s *saboteur) Progress() (work.Committer, work.Offsets) {
	return s, work.Offsets{{Topic: "saboteur"}: {Offset: 1}}
}

func (*saboteur) Settle(bool)                                          {}
func (*saboteur) Check(*work.Progress) error                           { return nil }
func (*saboteur) Begin(context.Context, *work.Progress) error          { return nil }
func (*saboteur) Commit(context.Context, *work.Progress) (bool, error) { return true, nil }

// spy is one of a saboteur's outputs. Its steps say which moment each of its calls is.
type spy struct {
	*saboteur
	key     string
	stage   work.Stage
	carries bool

	begin, carry, prepare, publish, settle step
}

func (s *spy) Output() work.Output { return s }
func (s *spy) Key() string         { return s.key }

func (s *spy) Begin(_ context.Context, b *work.Batch) (work.Tx, error) {
	tx := &spyTx{spy: s}
	err := b.Each(s.target, func(r *work.Record) error {
		if name := orderName.Find(r.Data); name != nil {
			tx.orders = append(tx.orders, string(name))
		}
		return nil
	})
	tx.reach(s.begin)
	return tx, err
}

type spyTx struct {
	*spy
	orders []string
}

// reach ends the process if its time has come. As under kill -9, no deferred call runs, and no other goroutine is waited for.
func (tx *spyTx) reach(at step) {
	doomed := func(order string) bool { return strings.SplitN(order, "-", 3)[2] == string(at) }
	if at == tx.crashAt && slices.ContainsFunc(tx.orders, doomed) {
		fmt.Fprintln(os.Stderr, "crashing with", tx.orders)
		os.Exit(crashCode)
	}
}

func (tx *spyTx) Stage() work.Stage                       { return tx.stage }
func (*spyTx) Write(context.Context, *work.Record) error  { return nil }
func (*spyTx) Abort(_ context.Context, cause error) error { return cause }

func (tx *spyTx) Carry(_ context.Context, p *work.Progress) (bool, error) {
	tx.reach(tx.carry)
	return tx.carries && p.Committer == work.Committer(tx.saboteur), nil
}

func (tx *spyTx) Prepare(context.Context) error {
	tx.reach(tx.prepare)
	return nil
}

func (tx *spyTx) Publish(context.Context) error {
	tx.reach(tx.publish)
	return nil
}

func (tx *spyTx) Settle(_ bool, outcome error) error {
	tx.reach(tx.settle)
	if tx.settle == settled && outcome == nil {
		for _, order := range tx.orders {
			fmt.Fprintln(os.Stderr, committed+order)
		}
	}
	return outcome
}
