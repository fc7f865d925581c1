package cardtest_test

import (
	"flag"
	"os"
	"sync"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

var seed = flag.Uint64("seed", 1, "chooses the orders, and the sequence of the crashes")

func TestMain(m *testing.M) {
	if text := os.Getenv(planVariable); text != "" {
		os.Exit(workerMain(text))
	}
	kafkatest.Main(m)
}

// eachPair runs a test for every trigger with every output. The pairs of a trigger run
// at once whatever -parallel says, since they spend their time waiting.
func eachPair(t *testing.T, underRun bool, test func(*pair)) {
	for _, in := range triggers {
		var running sync.WaitGroup
		for _, out := range outputs {
			if underRun && in.runCard == "" || !underRun && out.underRun {
				continue
			}
			running.Go(func() {
				t.Run(in.name+" to "+out.name, func(t *testing.T) {
					p := newPair(t, in, out)
					if refusal := out.refuses[in.name]; refusal != "" {
						p.checkRefusal(underRun, refusal)
						return
					}
					test(p)
					p.checkGuarantee()
				})
			})
		}
		running.Wait()
	}
}

func TestAWatchKeepsItsGuaranteeThroughACrashAtEachStep(t *testing.T) {
	eachPair(t, false, func(p *pair) {
		for _, step := range p.shuffledSteps() {
			// In half of the rounds the crash may hit the very commit that makes up for the one before.
			var healthy []string
			if p.random.IntN(2) == 0 {
				healthy = p.feed("before-" + step)
			}
			w := p.start(plan{Member: "only", CrashAt: step})
			p.awaitCommitted(healthy)
			p.feed(step)
			w.awaitCrash()
		}
		last := p.feed("last")
		w := p.start(plan{Member: "only"})
		p.awaitCommitted(last)
		w.stop()
	})
}

func TestARunKeepsItsGuaranteeThroughACrashAtEachStep(t *testing.T) {
	eachPair(t, true, func(p *pair) {
		for _, step := range p.shuffledSteps() {
			p.feed(step)
			p.start(plan{Run: true, Member: "only", CrashAt: step}).awaitCrash()
			if p.out.between != nil {
				p.out.between(p)
			}
		}
		p.feed("last")
		p.start(plan{Run: true, Member: "only"}).awaitEnd(0)
	})
}

func TestAWatchKeepsItsGuaranteeWhilePartitionsMove(t *testing.T) {
	eachPair(t, false, func(p *pair) {
		first := p.start(plan{})
		p.awaitCommitted(p.feed("alone"))

		// The first loses partitions to the second, if they can be shared.
		step := p.shuffledSteps()[0]
		second := p.start(plan{Member: "second", CrashAt: step})
		for joined := false; !joined; {
			p.awaitCommitted(p.feed("joining"))
			joined = second.reported(committed) || !p.in.shared && second.reported(waiting)
		}
		p.awaitCommitted(p.feed("together"))
		if !p.in.shared && second.reported(committed) {
			p.Error("two processes worked on an input that cannot be shared")
		}

		// The second gains them all, with work in hand, and crashes. Its successor carries on.
		leaving := p.feed("leaving")
		first.stop()
		p.awaitCommitted(leaving)
		p.feed(step)
		second.awaitCrash()
		last := p.feed("last")
		third := p.start(plan{Member: "second"})
		p.awaitCommitted(last)
		third.stop()
	})
}
