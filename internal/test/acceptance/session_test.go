package acceptance

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func newSession(t *testing.T) *adapter.Session {
	s := adapter.New(adapter.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	t.Cleanup(func() { s.Close() })
	return s
}

func queue(t *testing.T, s *adapter.Session, commands string, values ...string) {
	t.Helper()
	for _, value := range values {
		must(t, s.Put(commands, []byte(value)))
	}
}

// A linger of an hour makes any wait on a batch timer hang the test, so it needs no stopwatch.
func TestPutsInARowWaitOnNoBatchTimer(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic, s := b.Topic(t, 1), newSession(t)
	connections := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.ApiVersions), Times: faultproxy.Always})
	requests := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always})
	for _, value := range numbered(0, 100) {
		queue(t, s, "-SRV "+b.Addr()+" -TP "+topic+" -LM 3600000 -AP delivery.timeout.ms=7200000", value)
		must(t, s.Commit(kafkatest.Context(t)))
	}
	equal(t, "the log", values(stored(t, b, topic)), numbered(0, 100))
	equal(t, "produce requests", requests.Hits(), 100)
	if connections.Hits() > 5 {
		t.Errorf("100 PUTs took %d connections", connections.Hits())
	}
}

func TestAFailedCommitTellsStoredFromNotStoredFromUnknown(t *testing.T) {
	t.Parallel()
	produce := faultproxy.On(kmsg.Produce)
	for name, c := range map[string]struct {
		rule  faultproxy.Rule
		want  [3]int64 // stored, not stored, unknown
		inLog int
	}{
		"refused":    {faultproxy.Rule{Keys: produce, Skip: 1, Answer: faultproxy.Failing(kerr.NotEnoughReplicas)}, [3]int64{1, 2, 0}, 1},
		"unanswered": {faultproxy.Rule{Keys: produce, Skip: 1, Reply: faultproxy.Drop}, [3]int64{1, 1, 1}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			b, proxy := kafkatest.Proxied(t)
			topic, s := b.Topic(t, 1), newSession(t)
			proxy.Inject(c.rule)
			queue(t, s, "-SRV "+b.Addr()+" -TP "+topic+" -SYNC -BS 1 -RET 0", numbered(0, 3)...)
			err := s.Commit(kafkatest.Context(t))
			failure, ok := errors.AsType[*adapter.WriteError](err)
			if !ok || adapter.Code(err) != exitTargetDown {
				t.Fatalf("got %v with code %d, want a WriteError with code %d", err, adapter.Code(err), exitTargetDown)
			}
			equal(t, "the outcomes", [3]int64{failure.Stored, failure.NotStored, failure.Unknown}, c.want)
			equal(t, "the log", values(stored(t, b, topic)), numbered(0, c.inLog))

			must(t, s.Commit(kafkatest.Context(t)))
			equal(t, "the log after another Commit", values(stored(t, b, topic)), append(numbered(0, c.inLog), numbered(1, 2)...))
		})
	}
}
