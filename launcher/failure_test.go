package launcher_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// failOn is a map that writes its output, and then fails on one value.
func failOn(bad string, runs *journal) mapFunc {
	return func(ctx context.Context, e *launcher.Event) error {
		runs.add(value(e))
		if err := copyEvent(ctx, e); err != nil || !slices.Contains(strings.Split(value(e), "+"), bad) {
			return err
		}
		return errors.New("cannot stand " + bad)
	}
}

func headersOf(record *kgo.Record) map[string]string {
	headers := map[string]string{}
	for _, h := range record.Headers {
		headers[h.Key] = string(h.Value)
	}
	return headers
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func TestAFailingMessageIsRetriedInOrderThenSetAside(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		t.Parallel()
		for _, c := range []struct {
			workers int
			order   launcher.Order
		}{{1, launcher.ByPartition}, {8, launcher.ByPartition}, {8, launcher.ByKey}} {
			t.Run(fmt.Sprint(c), func(t *testing.T) {
				r := newRig(t, 1)
				r.Produce(t,
					&kgo.Record{Topic: r.in, Key: []byte("k"), Value: []byte("A"), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}},
					&kgo.Record{Topic: r.in, Key: []byte("k"), Value: []byte("B")})
				runs := new(journal)
				w := r.watch("-ETP $FAILED", output, failOn("A", runs))
				w.Workers, w.Order = c.workers, c.order
				l := start(t, w)
				status := l.awaitMessages(2)
				l.stop()

				equal(t, "runs", runs.all(), words("A A A B"))
				equal(t, "outputs", r.values(r.out), words("B"))
				equal(t, "error topic", r.values(r.failed), words("A"))
				equal(t, "counters", status.Counters, launcher.Counters{Events: 2, Messages: 2, Failures: 3, Retries: 2, ErrorTopicWrites: 1})
				equal(t, "outcome", status.Failures[0].Outcome, "error-topic")
				letter := r.ReadAll(t, r.failed)[0]
				headers := headersOf(letter)
				delete(headers, "error.timestamp")
				equal(t, "key", string(letter.Key), "k")
				equal(t, "headers", headers, map[string]string{
					"trace": "7", "error.version": "1", "error.kind": "message", "error.topic": r.in, "error.partition": "0",
					"error.offset": "0", "error.watch": "test", "error.code": "30", "error.message": "cannot stand A", "error.attempts": "3",
				})
				contains(t, l.log.String(), "sent messages to the error topic")
			})
		}
	})
}

func TestWithoutAnErrorTopicOnlyThePartitionBlocks(t *testing.T) {
	r := newRig(t, 2)
	r.put(0, "a", "bad", "b")
	var mended atomic.Bool
	w := r.watch("", "", func(ctx context.Context, e *launcher.Event) error {
		if value(e) == "bad" && !mended.Load() {
			panic("no such customer")
		}
		return copyEvent(ctx, e)
	})
	w.Workers = 1
	l := start(t, w)
	status := l.awaitState(launcher.StateBlocked)
	contains(t, status.Reason, r.in+":0-1")
	contains(t, status.Partitions[0].Blocked.Reason, "no such customer")
	equal(t, "readiness", status.Ready, true)

	r.put(1, "c")
	l.awaitMessages(2)
	equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 1, 1: 1})

	mended.Store(true)
	equal(t, "state", l.awaitMessages(4).State, launcher.StateRunning)
	equal(t, "outputs", r.values(r.out), words("a c bad b"))
}

func TestAnOutputPartitionThatIsMissingIsNoMessagesFault(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a")
	l := start(t, r.watch("-ETP $FAILED", "-TP $OUT:1 -AP metadata.max.age.ms=100", copyEvent))
	contains(t, l.awaitState(launcher.StateOutage).Reason, "has no partition 1")

	_, err := r.Admin(t).UpdatePartitions(kafkatest.Context(t), 2, r.out)
	must(t, err)
	l.awaitMessages(1)
	equal(t, "outputs", r.values(r.out), words("a"))
	equal(t, "error topic", r.values(r.failed), words(""))
}

func TestAnOutageOfTheMapIsWaitedOut(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 200, 1, 200)
	var over atomic.Bool
	w := r.watch("-ETP $FAILED", "", func(ctx context.Context, e *launcher.Event) error {
		if !over.Load() {
			return launcher.Outage(errors.New("the database is down"))
		}
		return copyEvent(ctx, e)
	})
	w.Order, w.Workers, w.Retry.Attempts = launcher.ByKey, 2, 1
	l := start(t, w)
	status := l.await("several retries", func(s launcher.WatchStatus) bool { return s.Counters.Retries >= 4 })
	equal(t, "state", status.State, launcher.StateOutage)
	equal(t, "readiness", l.Status().Ready, false)
	contains(t, status.Reason, "the database is down")
	if firstRuns := status.Counters.Failures - status.Counters.Retries; firstRuns > 2 {
		t.Errorf("%d events were started into the outage by 2 workers", firstRuns)
	}

	over.Store(true)
	l.awaitMessages(200)
	equal(t, "error topic", r.values(r.failed), words(""))
	r.checkExactlyOnce(200)
}

// inflate is a map whose output for one number is too large for a narrow topic.
func inflate(guilty ...int) mapFunc {
	return func(_ context.Context, e *launcher.Event) error {
		for _, m := range e.Messages {
			out := header.Message{Key: m.Key, Value: m.Value}
			if slices.Contains(guilty, number(m.Value)) {
				out.Headers = []header.Field{{Key: []byte("padding"), Value: noise(20_000)}}
			}
			if err := e.Put(0, out); err != nil {
				return err
			}
		}
		return nil
	}
}

const narrow = "max.message.bytes=10000"

func (r *rig) widen(topic string) {
	_, err := r.Admin(r.t).AlterTopicConfigs(kafkatest.Context(r.t), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("1000000")}}, topic)
	must(r.t, err)
}

func TestOnlyTheMessageWhoseOutputIsRefusedIsSetAside(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 2)
		r.out = r.Topic(t, 1, narrow)
		r.fill(0, 100, 2, 10)
		l := start(t, r.watch("-ETP $FAILED", output, inflate(40, 77)))
		l.awaitMessages(100)
		equal(t, "error topic", slices.Sorted(slices.Values(r.values(r.failed))), words("40 77"))
		equal(t, "code", headersOf(r.ReadAll(t, r.failed)[0])["error.code"], "11")
		r.checkExactlyOnce(100)
	})
}

func TestARefusedOutputBlocksItsPartitionUntilItIsTaken(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 2)
		r.out = r.Topic(t, 1, narrow)
		r.fill(0, 20, 2, 2)
		l := start(t, r.watch("", output, inflate(4)))
		equal(t, "blocked offset", l.awaitState(launcher.StateBlocked).Partitions[0].Blocked.Offset, 2)
		r.awaitCommitted(1, 10)
		r.awaitCommitted(0, 2)

		r.widen(r.out)
		equal(t, "state", l.awaitMessages(20).State, launcher.StateRunning)
		r.checkExactlyOnce(20)
	})
}

func TestAnErrorTopicThatRefusesAMessageBlocksItsPartition(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 2)
		r.failed = r.Topic(t, 1, narrow)
		r.Produce(t, &kgo.Record{Topic: r.in, Key: noise(20_000), Value: []byte("bad")})
		l := start(t, r.watch("-ETP $FAILED", output, failOn("bad", new(journal))))
		contains(t, l.awaitState(launcher.StateBlocked).Reason, "the error topic did not take")
		r.put(1, "good")
		l.awaitMessages(1)
		equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 0, 1: 1})

		r.widen(r.failed)
		l.awaitMessages(2)
		equal(t, "error topic", r.values(r.failed), words("bad"))
		equal(t, "outputs", r.values(r.out), words("good"))
	})
}

func TestADeniedErrorTopicBlocksOnlyThePartitionThatNeedsIt(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r, proxy := newProxiedRig(t, 2)
		denial := proxy.Inject(faultproxy.Rule{
			Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always,
			Edit: func(_ kmsg.Request, reply kmsg.Response) {
				for _, topic := range reply.(*kmsg.ProduceResponse).Topics {
					for i := range topic.Partitions {
						if topic.Topic == r.failed {
							topic.Partitions[i].ErrorCode = kerr.TopicAuthorizationFailed.Code
						}
					}
				}
			},
		})
		r.put(0, "bad")
		l := start(t, r.watch("-ETP $FAILED", output, failOn("bad", new(journal))))
		l.awaitState(launcher.StateBlocked)
		r.put(1, "good")
		l.awaitMessages(1)
		equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: 0, 1: 1})
		denial.Remove()
		equal(t, "error topic writes", l.awaitMessages(2).Counters.ErrorTopicWrites, 1)
		equal(t, "outputs", r.values(r.out), words("good"))
	})
}

func TestAMapThatIsWrongStopsItsWatchAndNoOther(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a")
	wrong := r.watch("-GID $GROUP-wrong -ETP $FAILED", "", func(_ context.Context, e *launcher.Event) error { return e.Put(5, header.Message{}) })
	wrong.Name = "wrong"
	l := start(t, wrong, r.watch("", "", copyEvent))
	contains(t, l.awaitState(launcher.StateStopped).Reason, "output 5")
	r.put(0, "b")
	r.awaitCommitted(0, 2)
	equal(t, "readiness", l.Status().Ready, false)
	equal(t, "error topic", r.values(r.failed), words(""))
	l.cancel()
	equal(t, "exit code", fault.ExitCode(l.wait()), 56)
}
