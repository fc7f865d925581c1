package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

func TestTheSameLauncherResumesAfterTheBrokerWasAway(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		away := 2 * time.Second
		if kafkatest.IsReal() {
			away = 30 * time.Second
		}
		r, proxy := newProxiedRig(t, 2)
		inFlight, gone := make(chan struct{}, 9), make(gate)
		l := start(t, r.watch("-ETP $FAILED", output, func(ctx context.Context, e *launcher.Event) error {
			if value(e) == "10" {
				inFlight <- struct{}{}
				_ = gone.pass(ctx)
			}
			return copyEvent(ctx, e)
		}))
		r.fill(0, 10, 2, 2)
		l.awaitMessages(10)
		r.fill(10, 1, 2, 2)
		kafkatest.Await(t, "an event in flight", inFlight)

		proxy.Refuse()
		close(gone)
		l.awaitState(launcher.StateOutage)
		r.fill(11, 9, 2, 2)
		for end := time.Now().Add(away); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			if s := l.Status(); s.Ready || s.Watches[0].State != launcher.StateOutage || s.Watches[0].Reason == "" {
				t.Fatalf("during the outage: %+v", s)
			}
		}
		must(t, proxy.Accept())
		r.awaitDrained()
		l.awaitState(launcher.StateRunning)
		equal(t, "error topic", r.values(r.failed), words(""))
		r.checkExactlyOnce(20)
		contains(t, l.log.String(), "msg=outage")
	})
}

func TestALauncherWaitsForABrokerThatIsNotUpYet(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	r.put(0, "a")
	proxy.Refuse()
	const impatient = "-AP socket.connection.setup.timeout.ms=200"
	l := start(t, r.watch(impatient, impatient, copyEvent))
	contains(t, l.awaitState(launcher.StateOutage).Reason, r.Addr())

	batch := startWith(t, launcher.Options{UntilIdle: time.Second}, r.watch(impatient, impatient, copyEvent))
	contains(t, fmt.Sprint(batch.wait()), r.Addr())

	must(t, proxy.Accept())
	l.awaitMessages(1)
}

func TestATransactionInDoubtIsNeitherLostNorRepeated(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]faultproxy.Rule{"committed": {Reply: faultproxy.Drop}, "not committed": {Request: faultproxy.Drop}} {
		t.Run(name, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 1)
			r.fill(0, 10, 1, 1)
			rule.Keys, rule.Times = faultproxy.On(kmsg.EndTxn), faultproxy.Always
			loss := proxy.Inject(rule)
			l := start(t, r.watch("", "-TID $GROUP -AP delivery.timeout.ms=1500 request.timeout.ms=1000 max.block.ms=1500 default.api.timeout.ms=1500", copyEvent))
			kafkatest.Eventually(t, "the launcher to give the transaction up", func() bool {
				return strings.Contains(l.log.String(), "reading on from the stored offsets")
			})
			loss.Remove()
			r.fill(10, 10, 1, 1)
			r.awaitDrained()
			r.checkExactlyOnce(20)
		})
	}
}

func TestCommitsShrinkUntilTheyFitTheTransactionTimeout(t *testing.T) {
	r, proxy := newProxiedRig(t, 2)
	const count, fits = 2000, 4000 // bytes in a request
	r.fill(0, count, 2, 10)
	// This is what the broker answers once it has given a slow transaction up.
	timedOut := proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.InvalidProducerEpoch),
		When: func(request kmsg.Request) bool {
			return len(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records) > fits
		},
	})
	// The linger makes one request of each commit.
	start(t, r.watch("-LMC 7", "-TID $GROUP -LM 1000", copyEvent))
	r.awaitDrained()
	r.checkExactlyOnce(count)
	if timedOut.Hits() == 0 {
		t.Error("no commit was too large")
	}
}

// Such a broker cannot tell a timeout from a successor, so the watch starts afresh.
func TestATransactionGetsMoreTimeAfterATimeoutWithoutDescribeTransactions(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	const usual = 10 * time.Second
	proxy.LimitVersions(map[kmsg.Key]int16{kmsg.DescribeTransactions: faultproxy.Unserved})
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Delay, Delay: usual, Answer: faultproxy.Failing(kerr.ProducerFenced)})
	// A broker that has fenced the commit fences the abort too, but its own sweep for timeouts may come later.
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Answer: faultproxy.Failing(kerr.ProducerFenced), When: func(request kmsg.Request) bool {
		return !request.(*kmsg.EndTxnRequest).Commit
	}})
	longer := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.InitProducerID), When: func(request kmsg.Request) bool {
		return int64(request.(*kmsg.InitProducerIDRequest).TransactionTimeoutMillis) > usual.Milliseconds()
	}})
	r.fill(0, 1, 1, 1)
	l := start(t, r.watch("", "-TID $GROUP", copyEvent))
	l.awaitMessages(1)
	r.checkExactlyOnce(1)
	equal(t, "requests for a longer timeout", longer.Hits(), 1)
	contains(t, l.log.String(), "outlasted its transaction.timeout.ms of 10000")
}

func TestExactlyOnceUnderRandomFaults(t *testing.T) {
	t.Parallel()
	requests := []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.EndTxn, kmsg.TxnOffsetCommit, kmsg.AddOffsetsToTxn, kmsg.AddPartitionsToTxn, kmsg.Heartbeat}
	for seed, order := range []launcher.Order{launcher.ByPartition, launcher.ByKey, launcher.Unordered} {
		t.Run(string(order), func(t *testing.T) {
			r, proxy := newProxiedRig(t, 3)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			member := func() *running {
				w := r.watch("-ETP $FAILED "+quickGroup, "-TID $GROUP", func(ctx context.Context, e *launcher.Event) error {
					n := number(e.Messages[0].Value)
					time.Sleep(time.Duration(n%7) * 100 * time.Microsecond)
					if n%97 == 0 {
						return errors.New("bad")
					}
					return copyEvent(ctx, e)
				})
				w.Order, w.Workers, w.CommitInterval = order, 6, 10*time.Millisecond
				return start(t, w)
			}
			members := []*running{member(), member()}
			const rounds, each = 10, 200
			for round := range rounds {
				rule := faultproxy.Rule{Keys: faultproxy.On(requests[random.IntN(len(requests))]), Request: faultproxy.Drop}
				if random.IntN(2) == 0 {
					rule.Request, rule.Reply = faultproxy.Pass, faultproxy.Drop
				}
				hit := proxy.Inject(rule).Hit()
				r.fill(round*each, each, 3, 30)
				kafkatest.Await(t, "the fault", hit)
				if round%4 == 1 {
					members[0].stop()
					members = []*running{members[1], member()}
				}
				r.awaitDrained()
			}
			r.checkExactlyOnce(rounds * each)
			equal(t, "messages set aside", len(r.values(r.failed)), 21)
		})
	}
}

func TestADeniedGroupStopsTheWatch(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.JoinGroup), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.GroupAuthorizationFailed)})
	err := start(t, r.watch("", "", copyEvent)).wait()
	equal(t, "exit code", fault.ExitCode(err), 12)
	contains(t, err.Error(), r.group)
}
