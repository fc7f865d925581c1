package acceptance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// copier is consume-transform-produce as a user of the Go API writes it.
type copier struct{ from, to string }

// queue reads a few messages and queues them, and returns how many.
func (c copier) queue(ctx context.Context, s *adapter.Session) (int, error) {
	messages, err := s.GetMessages(ctx, c.from)
	if err != nil {
		return 0, err
	}
	return len(messages), s.PutMessages(c.to, messages...)
}

// run copies until nothing is left. It gives up at the first error that rollBack does not accept.
func (c copier) run(ctx context.Context, s *adapter.Session, rollBack func(error) bool) error {
	if err := s.Connect(ctx, c.to); err != nil {
		return err
	}
	for {
		count, err := c.queue(ctx, s)
		if err == nil {
			err = s.Commit(ctx)
		}
		switch {
		case err != nil && rollBack(err) && ctx.Err() == nil:
			s.Rollback()
		case err != nil || count == 0:
			return err
		}
	}
}

func never(error) bool { return false }

// copierMain is the test binary's other role: a copier in a process that a test can kill.
func copierMain(from, to string) {
	s := adapter.New()
	if err := errors.Join(copier{from, to}.run(context.Background(), s, never), s.Close()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// copyJob is a copier's topics and names, behind a proxy.
type copyJob struct {
	copier
	t                     *testing.T
	broker                *kafkatest.Broker
	proxy                 *kafkatest.Proxy
	source, target, group string
}

func newCopyJob(t *testing.T, b *kafkatest.Broker) *copyJob {
	j := &copyJob{t: t, source: b.Topic(t, 2), target: b.Topic(t, 2), group: b.Name(t)}
	j.broker, j.proxy = b.Proxied(t)
	// As a static member, a successor need not wait for a killed copier's session to time out.
	j.from = fmt.Sprintf("-SRV %s -TP %s -GID %s -QTY 10 -LSN 0 -AP group.instance.id=copier", j.broker.Addr(), j.source, j.group)
	j.to = fmt.Sprintf("-SRV %s -TP %s -TID %s", j.broker.Addr(), j.target, b.Name(t))
	return j
}

func (j *copyJob) fill(values []string) []string {
	spread(j.t, j.broker, j.source, 2, values)
	return values
}

func (j *copyJob) launch() *process {
	program, err := os.Executable()
	must(j.t, err)
	return launch(j.t, kafkatest.Command(j.t, program, copierRole, j.from, j.to))
}

// copiedOnce checks that the target holds each value once, and that the group is done with the source.
func (j *copyJob) copiedOnce(want []string) {
	j.t.Helper()
	equal(j.t, "the target", sorted(values(stored(j.t, j.broker, j.target))), want)
	equal(j.t, "the group's offsets", j.broker.Committed(j.t, j.group, j.source), j.broker.Ends(j.t, j.source))
}

func TestEachOutputExistsOnceAfterAKill(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]faultproxy.Rule{
		"awaiting the first EndTxn reply": {Keys: faultproxy.On(kmsg.EndTxn), Reply: faultproxy.Hold},
		"awaiting an EndTxn reply":        {Keys: faultproxy.On(kmsg.EndTxn), Skip: 2, Reply: faultproxy.Hold},
		"with an EndTxn on its way":       {Keys: faultproxy.On(kmsg.EndTxn), Skip: 2, Request: faultproxy.Hold},
		"with offsets on their way":       {Keys: faultproxy.On(kmsg.TxnOffsetCommit), Skip: 2, Request: faultproxy.Hold},
		"with outputs on their way":       {Keys: faultproxy.On(kmsg.Produce), Skip: 2, Request: faultproxy.Hold},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newCopyJob(t, kafkatest.Shared(t))
			want := j.fill(numbered(0, 60))
			held := j.proxy.Inject(rule)
			first := j.launch()
			first.awaitHit(held)
			first.kill()

			// What the dead process sent arrives in the midst of its successor's transaction.
			midway := j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Hold})
			second := j.launch()
			second.awaitHit(midway)
			held.Remove()
			midway.Remove()
			second.succeeds()
			j.copiedOnce(want)
		})
	}
}

func TestEachOutputExistsOnceAfterARollbackFrom(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rule    faultproxy.Rule
		inDoubt bool
	}{
		"a refused output":       {rule: faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Answer: faultproxy.Failing(kerr.TopicAuthorizationFailed)}},
		"refused offsets":        {rule: faultproxy.Rule{Keys: faultproxy.On(kmsg.TxnOffsetCommit), Answer: faultproxy.Failing(kerr.IllegalGeneration)}},
		"an unanswered commit":   {faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always, Reply: faultproxy.Drop}, true},
		"a commit that got lost": {faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always, Request: faultproxy.Drop}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newCopyJob(t, kafkatest.Shared(t))
			j.to += " -AP max.block.ms=3000"
			want := j.fill(numbered(0, 60))
			c.rule.Skip = 2
			fault := j.proxy.Inject(c.rule)
			var failure error
			must(t, j.run(kafkatest.Context(t), newSession(t), func(err error) bool {
				if failure == nil && fault.Hits() > 0 {
					failure = err
					fault.Remove()
				}
				return true
			}))
			if failure == nil || errors.Is(failure, adapter.ErrInDoubt) != c.inDoubt {
				t.Errorf("the failure was %v; want one, with ErrInDoubt %t", failure, c.inDoubt)
			}
			j.copiedOnce(want)
		})
	}
}

func TestALostCommitDoesNotFenceItsProducerWithoutDescribeTransactions(t *testing.T) {
	t.Parallel()
	j := newCopyJob(t, kafkatest.Shared(t))
	j.to += " -AP max.block.ms=3000"
	want := j.fill(numbered(0, 60))
	j.proxy.LimitVersions(map[kmsg.Key]int16{kmsg.DescribeTransactions: faultproxy.Unserved})
	lost := j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Skip: 2, Times: faultproxy.Always, Request: faultproxy.Drop})
	doubted := false
	must(t, j.run(kafkatest.Context(t), newSession(t), func(err error) bool {
		if lost.Hits() > 0 {
			doubted = doubted || errors.Is(err, adapter.ErrInDoubt)
			lost.Remove()
		}
		return !errors.Is(err, adapter.ErrFenced)
	}))
	equal(t, "a commit was in doubt", doubted, true)
	j.copiedOnce(want)
}

func TestANewGroupSkipsNothingWhenItsFirstTransactionAborts(t *testing.T) {
	t.Parallel()
	for _, reset := range []string{"earliest", "latest"} {
		for name, restart := range map[string]bool{"same session": false, "new session": true} {
			t.Run(reset+"/"+name, func(t *testing.T) {
				t.Parallel()
				j, s, ctx := newCopyJob(t, kafkatest.Shared(t)), newSession(t), kafkatest.Context(t)
				j.from += " -AOR " + reset
				if reset == "latest" {
					j.fill([]string{"before the group", "before the group"})
				}
				count, err := j.queue(ctx, s)
				must(t, err)
				equal(t, "messages at first", count, 0)
				want := j.fill(numbered(0, 30))

				j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.TxnOffsetCommit), Answer: faultproxy.Failing(kerr.GroupAuthorizationFailed)})
				if j.run(ctx, s, never) == nil {
					t.Fatal("the first transaction committed")
				}
				equal(t, "aborted outputs", len(j.broker.Read(t, j.target, kafkatest.Reading{Uncommitted: true})), 10)
				s.Rollback()
				if restart {
					must(t, s.Close())
					s = newSession(t)
				}
				must(t, j.run(ctx, s, never))
				j.copiedOnce(want)
			})
		}
	}
}

func TestACopierThatLostItsTransactionalIDCannotCommit(t *testing.T) {
	t.Parallel()
	j, stale, ctx := newCopyJob(t, kafkatest.Shared(t)), newSession(t), kafkatest.Context(t)
	j.from = fmt.Sprintf("-SRV %s -TP %s:* -GID %s -QTY 10 -LSN 0", j.broker.Addr(), j.source, j.group) // no group to fence it
	want := j.fill(numbered(0, 30))
	must(t, stale.Connect(ctx, j.to))
	_, err := j.queue(ctx, stale)
	must(t, err)

	must(t, j.run(ctx, newSession(t), never))
	for range 2 { // nor may it win the id back by trying again
		if err := stale.Commit(ctx); !errors.Is(err, adapter.ErrFenced) {
			t.Fatalf("got %v, want ErrFenced", err)
		}
	}
	j.copiedOnce(want)
}

func TestACopierThatLostItsPartitionsCannotCommit(t *testing.T) {
	t.Parallel()
	j, stale, ctx := newCopyJob(t, kafkatest.Shared(t)), newSession(t), kafkatest.Context(t)
	want := j.fill(numbered(0, 30))
	_, err := j.queue(ctx, stale)
	must(t, err)

	// With no heartbeat answered it cannot know; only the coordinator can stop it.
	j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Heartbeat), Times: faultproxy.Always, Answer: kmsg.Request.ResponseKind})
	removed, err := j.broker.Admin(t).LeaveGroup(ctx, kadm.LeaveGroup(j.group).InstanceIDs("copier"))
	must(t, errors.Join(err, removed.Error()))
	direct := "-SRV " + kafkatest.Shared(t).Addr()
	successor := copier{
		from: fmt.Sprintf("%s -TP %s -GID %s -QTY 10 -LSN 0", direct, j.source, j.group),
		to:   fmt.Sprintf("%s -TP %s -TID %s", direct, j.target, j.broker.Name(t)),
	}
	must(t, successor.run(ctx, newSession(t), never))

	if err := stale.Commit(ctx); !errors.Is(err, adapter.ErrRebalanced) {
		t.Fatalf("got %v, want ErrRebalanced", err)
	}
	j.copiedOnce(want)
}

func TestACopierGoesOnAfterItsTransactionTimedOut(t *testing.T) {
	kafkatest.NeedKafka(t, "3.0", "DescribeTransactions")
	kafkatest.NotOnEventHubs(t, "DescribeTransactions")
	t.Parallel()
	j, s := newCopyJob(t, kafkatest.Real(t)), newSession(t)
	j.to += " -AP transaction.timeout.ms=3000"
	want := j.fill(numbered(0, 30))
	slow := j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Hold})
	done, ctx := make(chan error, 1), kafkatest.Context(t)
	go func() { done <- j.run(ctx, s, func(err error) bool { return !errors.Is(err, adapter.ErrFenced) }) }()
	kafkatest.Await(t, "the first commit", slow.Hit())
	j.broker.Committed(t, j.group, j.source) // returns when the coordinator has given up on the transaction
	slow.Remove()
	must(t, kafkatest.Await(t, "the copier", done))
	j.copiedOnce(want)
}

// An older broker would hold such offsets for the next commit, which would then skip messages that have no output.
func TestOffsetsThatArriveAfterTheirAbortDoNotCount(t *testing.T) {
	t.Parallel()
	j := newCopyJob(t, kafkatest.Shared(t))
	j.proxy.LimitVersions(map[kmsg.Key]int16{kmsg.Produce: 9})
	j.to += " -AP request.timeout.ms=4000 max.block.ms=6000 transaction.timeout.ms=60000"
	j.fill(numbered(0, 4))
	offsets := faultproxy.On(kmsg.TxnOffsetCommit)
	late := j.proxy.Inject(faultproxy.Rule{Keys: offsets, Request: faultproxy.Hold})
	answered := j.proxy.Inject(faultproxy.Rule{Keys: offsets, Reply: faultproxy.Drop})
	j.proxy.Inject(faultproxy.Rule{Keys: offsets, Skip: 1, Times: faultproxy.Always, Request: faultproxy.Swallow})
	secondAbort := j.proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Skip: 1})
	s := adapter.New()
	defer s.Close()
	if err := j.run(kafkatest.Context(t), s, never); err == nil {
		t.Fatal("the commit succeeded")
	}
	equal(t, "further aborts", secondAbort.Hits(), 1)

	late.Remove()
	kafkatest.Await(t, "the late request's reply", answered.Hit())
	for partition, offset := range j.broker.Committed(t, j.group, j.source) {
		equal(t, fmt.Sprint("the offset of partition ", partition), offset, 0)
	}
}
