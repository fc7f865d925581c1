package faultproxy_test

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// rig is a producer behind a proxy. It is not idempotent, so every request that reaches the broker shows.
type rig struct {
	*kafkatest.Proxy
	broker *kafkatest.Broker
	client *kgo.Client
	topic  string
}

func newRig(t *testing.T, options ...kgo.Opt) rig {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	client := kafkatest.At(b.Addr()).Client(t, append(options, kgo.DisableIdempotentWrite())...)
	return rig{proxy, b, client, b.Topic(t, 1)}
}

func (r rig) send(t *testing.T) <-chan error {
	done := make(chan error, 1)
	r.client.Produce(kafkatest.Context(t), kafkatest.Records(r.topic, "order")[0], func(_ *kgo.Record, err error) { done <- err })
	return done
}

func (r rig) expect(t *testing.T, copies int) {
	t.Helper()
	if got := len(r.broker.ReadAll(t, r.topic)); got != copies {
		t.Fatalf("the broker holds %d copies, want %d", got, copies)
	}
}

func succeeds(t *testing.T, done <-chan error) {
	t.Helper()
	if err := kafkatest.Await(t, "the write", done); err != nil {
		t.Fatal(err)
	}
}

func TestActions(t *testing.T) {
	remove := func(_ rig, f *faultproxy.Fault) { f.Remove() }
	cut := func(r rig, _ *faultproxy.Fault) { r.Cut() }
	for name, c := range map[string]struct {
		rule           faultproxy.Rule
		unblock        func(rig, *faultproxy.Fault) // nil if the write ends by itself
		blocked, final int                          // copies stored before unblock, and in the end
	}{
		"count":           {final: 1},
		"drop request":    {rule: faultproxy.Rule{Request: faultproxy.Drop}, final: 1},
		"drop reply":      {rule: faultproxy.Rule{Reply: faultproxy.Drop}, final: 2},
		"delay":           {rule: faultproxy.Rule{Request: faultproxy.Delay, Delay: time.Millisecond}, final: 1},
		"hold request":    {faultproxy.Rule{Request: faultproxy.Hold}, remove, 0, 1},
		"hold reply":      {faultproxy.Rule{Reply: faultproxy.Hold}, remove, 1, 1},
		"swallow request": {faultproxy.Rule{Request: faultproxy.Swallow}, cut, 0, 1},
		"swallow reply":   {faultproxy.Rule{Reply: faultproxy.Swallow}, cut, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.rule.Keys = faultproxy.On(kmsg.Produce)
			fault := r.Inject(c.rule)
			done := r.send(t)
			kafkatest.Await(t, "the fault", fault.Hit())
			if c.unblock != nil {
				r.expect(t, c.blocked)
				if len(done) > 0 {
					t.Fatal("the write ended although it was blocked")
				}
				c.unblock(r, fault)
			}
			succeeds(t, done)
			r.expect(t, c.final)
		})
	}
}

func TestSkipAndTimesChooseRequests(t *testing.T) {
	r := newRig(t)
	fault := r.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Times: 2, Reply: faultproxy.Drop})
	succeeds(t, r.send(t))
	r.expect(t, 1)
	succeeds(t, r.send(t))
	r.expect(t, 4)
	if fault.Hits() != 2 {
		t.Errorf("%d hits, want 2", fault.Hits())
	}
}

func TestAHeldRequestArrivesAfterItsClientHasGone(t *testing.T) {
	r := newRig(t)
	fault := r.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Request: faultproxy.Hold})
	r.send(t)
	kafkatest.Await(t, "the fault", fault.Hit())
	r.client.Close()
	fault.Remove()
	kafkatest.Eventually(t, "the late write", func() bool { return r.broker.Ends(t, r.topic)[0] == 1 })
}

func TestAnswerAndEditChangeReplies(t *testing.T) {
	r := newRig(t)
	r.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Answer: faultproxy.Failing(kerr.InvalidRecord)})
	if err := kafkatest.Await(t, "the write", r.send(t)); !errors.Is(err, kerr.InvalidRecord) {
		t.Fatalf("got %v", err)
	}
	r.expect(t, 0)
	r.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Edit: func(_ kmsg.Request, reply kmsg.Response) {
		reply.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode = kerr.InvalidRecord.Code
	}})
	if err := kafkatest.Await(t, "the write", r.send(t)); !errors.Is(err, kerr.InvalidRecord) {
		t.Fatalf("got %v", err)
	}
	r.expect(t, 1)
}

func TestWritesWithoutRepliesKeepTheRestInStep(t *testing.T) {
	r := newRig(t, kgo.RequiredAcks(kgo.NoAck()))
	succeeds(t, r.send(t))
	succeeds(t, r.send(t))
	kafkatest.Eventually(t, "both writes", func() bool { return r.broker.Ends(t, r.topic)[0] == 2 })
}

func TestSilenceAndRefusalEnd(t *testing.T) {
	r := newRig(t)
	silence := r.Silence()
	done := r.send(t)
	kafkatest.Await(t, "a held request", silence.Hit())
	r.expect(t, 0)
	silence.Remove()
	succeeds(t, done)

	r.Refuse()
	if conn, err := net.Dial("tcp", r.Addr()); err == nil {
		conn.Close()
		t.Fatal("the port is still open")
	}
	done = r.send(t)
	if err := r.Accept(); err != nil {
		t.Fatal(err)
	}
	succeeds(t, done)
	r.expect(t, 2)
}

func TestRepliesNameOnlyTheProxy(t *testing.T) {
	r := newRig(t)
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), r.client)
	if err != nil {
		t.Fatal(err)
	}
	named := []string{net.JoinHostPort(metadata.Brokers[0].Host, strconv.Itoa(int(metadata.Brokers[0].Port)))}
	kafkatest.Retry(t, "a coordinator", func() error {
		found, err := (&kmsg.FindCoordinatorRequest{CoordinatorKey: "group"}).RequestWith(t.Context(), r.client)
		if err != nil {
			return err
		}
		named = append(named[:1], net.JoinHostPort(found.Host, strconv.Itoa(int(found.Port))))
		return kerr.ErrorForCode(found.ErrorCode)
	})
	if !slices.Equal(named, []string{r.Addr(), r.Addr()}) {
		t.Errorf("the replies name %v, want %s", named, r.Addr())
	}
}
