package acceptance

import (
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// inBatches writes numbered messages to partition 0, ten to a batch.
func inBatches(t *testing.T, b *kafkatest.Broker, topic string, count int) []string {
	t.Helper()
	client := b.Client(t, kgo.ManualFlushing())
	for from := 0; from < count; from += 10 {
		promise := kgo.AbortingFirstErrPromise(client)
		for _, record := range kafkatest.Records(topic, numbered(from, 10)...) {
			client.Produce(t.Context(), record, promise.Promise())
		}
		must(t, client.Flush(kafkatest.Context(t)))
		must(t, promise.Err())
	}
	return numbered(0, count)
}

func TestGetGivesEachMessageOnceInOrderDespite(t *testing.T) {
	t.Parallel()
	fetch, commit := faultproxy.On(kmsg.Fetch), faultproxy.On(kmsg.OffsetCommit)
	for name, rule := range map[string]faultproxy.Rule{
		"dropped replies":         {Keys: fetch, Skip: 2, Times: 3, Reply: faultproxy.Drop},
		"a swallowed reply":       {Keys: fetch, Skip: 2, Reply: faultproxy.Swallow},
		"a leader that has moved": {Keys: fetch, Skip: 2, Answer: faultproxy.Failing(kerr.NotLeaderForPartition)},
		"a newer leader epoch":    {Keys: fetch, Skip: 2, Answer: faultproxy.Failing(kerr.FencedLeaderEpoch)},
		"a failed disk":           {Keys: fetch, Skip: 2, Answer: faultproxy.Failing(kerr.KafkaStorageError)},
		"a cut-off last batch":    {Keys: fetch, Skip: 2, Times: 3, Edit: appendHalfABatch},
		"no offsets yet":          {Keys: faultproxy.On(kmsg.ListOffsets), Answer: faultproxy.Failing(kerr.OffsetNotAvailable)},
		"a dropped JoinGroup":     {Keys: faultproxy.On(kmsg.JoinGroup), Request: faultproxy.Drop},
		"a dropped SyncGroup":     {Keys: faultproxy.On(kmsg.SyncGroup), Reply: faultproxy.Drop},
		"a dropped OffsetFetch":   {Keys: faultproxy.On(kmsg.OffsetFetch), Reply: faultproxy.Drop},
		"a dropped commit":        {Keys: commit, When: commitsProgress, Reply: faultproxy.Drop},
		"a moved coordinator":     {Keys: commit, When: commitsProgress, Answer: faultproxy.Failing(kerr.NotCoordinator)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			topic, group := b.Topic(t, 1), b.Name(t)
			want := inBatches(t, b, topic, 100)
			fault := proxy.Inject(rule)
			got := get(t, b, "-TP "+topic+" -GID "+group+" -FMAB 1"+everything+quickTimeouts)
			equal(t, "the fault happened", fault.Hits() > 0, true)
			equal(t, "GET", values(got), want)
			equal(t, "the group's offsets", b.Committed(t, group, topic), b.Ends(t, topic))
		})
	}
}

func appendHalfABatch(_ kmsg.Request, reply kmsg.Response) {
	for _, topic := range reply.(*kmsg.FetchResponse).Topics {
		p := &topic.Partitions[0]
		size := len(p.RecordBatches)
		p.RecordBatches = append(p.RecordBatches[:size:size], p.RecordBatches[:size/2]...)
	}
}

// commitsProgress passes over the commit in which a new group stores where it starts.
func commitsProgress(request kmsg.Request) bool {
	return request.(*kmsg.OffsetCommitRequest).Topics[0].Partitions[0].Offset > 0
}

func TestGetNeverDeliversACorruptBatch(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	want := inBatches(t, b, topic, 30)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Skip: 1, Times: faultproxy.Always,
		Edit: func(_ kmsg.Request, reply kmsg.Response) {
			if batch := reply.(*kmsg.FetchResponse).Topics[0].Partitions[0].RecordBatches; len(batch) > 0 {
				batch[len(batch)-3] ^= 1
			}
		}})
	reader := start(t, b, "get", "lines", "-TP "+topic+" -FMAB 1"+everything)
	reader.fails(exitSourceDown, topic)
	if got := reader.stdout.String(); got != "" && got != lines(want[:10]) {
		t.Errorf("GET gave %q, which is not just the sound first batch", got)
	}
}

func TestGetStopsWhenRetentionOvertookItsGroup(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1)
	want := inBatches(t, b, topic, 30)
	strict, lenient := "-TP "+topic+" -GID "+b.Name(t), "-TP "+topic+" -GID "+b.Name(t)
	for _, commands := range []string{strict, lenient} {
		equal(t, "the first GET", values(get(t, b, commands+" -LSN 0 -QTY 5")), want[:5])
	}
	b.DeleteBefore(t, topic, 0, 20)

	const all = " -QTY S -LSN 0"
	equal(t, "a GET that only looks", values(get(t, b, strict+all+" -OCS never")), want[20:])
	reader := start(t, b, "get", "lines", strict+all)
	reader.fails(exitSourceDown, "up to 15, at offsets 5 to 19 of "+topic+":0", "-TP "+topic+":0 --to earliest --execute")
	equal(t, "the refused GET", reader.stdout.String(), "")

	reader = start(t, b, "get", "lines", lenient+all+" -AOR earliest")
	equal(t, "the GET with -AOR", reader.succeeds(), lines(want[20:]))
	reader.said("warning", topic)
	start(t, b, "get", "lines", "-TP "+topic+":0-5"+everything).fails(exitSourceDown, topic, "20")
}

// A broker that was cut off may still claim to lead, with a log that ends before what its successor served.
func TestGetDoesNotRewindOnTheWordOfAStaleLeader(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "leader epochs")
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic, group := b.Topic(t, 1), b.Name(t)
	want := inBatches(t, b, topic, 30)
	kafkatest.Retry(t, "an offset from a later leader", func() error {
		offsets := kadm.Offsets{}
		offsets.AddOffset(topic, 0, 20, 5)
		return b.Admin(t).CommitAllOffsets(t.Context(), group, offsets)
	})
	successor, calls := mutePort(t)
	unreachable := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Metadata), Times: faultproxy.Always,
		Edit: func(_ kmsg.Request, reply kmsg.Response) {
			brokers := &reply.(*kmsg.MetadataResponse).Brokers
			*brokers = append(*brokers, kmsg.MetadataResponseBroker{NodeID: 99, Host: "127.0.0.1", Port: successor})
		}})
	shortLog := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.ListOffsets), Times: faultproxy.Always,
		Edit: func(_ kmsg.Request, reply kmsg.Response) {
			listed := &reply.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
			listed.Offset = min(listed.Offset, 10)
		}})

	reader := start(t, b, "get", "lines", "-TP "+topic+" -GID "+group+" -QTY 10")
	reader.await("more tries at the other broker", func() bool { return calls.Load() >= 3 })
	shortLog.Remove()
	unreachable.Remove()
	equal(t, "GET", reader.succeeds(), lines(want[20:]))
}

// mutePort hangs up on every caller, and counts them.
func mutePort(t *testing.T) (port int32, calls *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	calls = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			conn.Close()
		}
	}()
	return int32(listener.Addr().(*net.TCPAddr).Port), calls
}

// refuseCommits fails commits with an error that trying again at once does not cure.
func refuseCommits(proxy *kafkatest.Proxy, times int) *faultproxy.Fault {
	return proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.OffsetCommit), When: commitsProgress, Times: times,
		Answer: faultproxy.Failing(kerr.OffsetMetadataTooLarge),
	})
}

func TestAFailedCommitEndsAGetAndLosesNothing(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	want := inBatches(t, b, topic, 10)
	commands := "-TP " + topic + " -GID " + b.Name(t) + everything
	refuseCommits(proxy, 1)
	start(t, b, "get", "lines", commands).fails(exitSourceDown, "commit")
	equal(t, "the next GET", values(get(t, b, commands)), want)
}

func TestGetReadsOnThroughFailedCommitsAndReportsEach(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic, reports, group := b.Topic(t, 1), b.Topic(t, 1), b.Name(t)
	refused := refuseCommits(proxy, 2)
	reader := start(t, b, "get", "lines", fmt.Sprintf("-TP %s -GID %s -AOR earliest -QTY S -OCRC 2 -ETP %s", topic, group, reports))
	for n := range 3 {
		b.Produce(t, kafkatest.Records(topic, numbered(n, 1)...)...)
		reader.awaitLines(n + 1)
		reader.await("a commit", func() bool { return refused.Hits() > n || b.Committed(t, group, topic)[0] == int64(n+1) })
	}
	equal(t, "GET", reader.interrupt(), lines(numbered(0, 3)))
	equal(t, "the group's offsets", b.Committed(t, group, topic), map[int32]int64{0: 3})

	got := stored(t, b, reports)
	equal(t, "reports", len(got), 2)
	for _, report := range got {
		headers := map[string]string{}
		for _, h := range report.Headers {
			headers[h.Key] = string(h.Value)
		}
		for key, want := range map[string]string{"error.version": "1", "error.kind": "commit", "error.topic": topic, "error.partition": "0"} {
			equal(t, key, headers[key], want)
		}
	}
}

func TestGetGivesUpAfterMoreFailedCommitsThanAllowed(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	refused := refuseCommits(proxy, faultproxy.Always)
	reader := start(t, b, "get", "lines", "-TP "+topic+" -GID "+b.Name(t)+" -AOR earliest -QTY S -OCRC 1")
	for n := range 2 {
		b.Produce(t, kafkatest.Records(topic, "order")...)
		reader.await("a commit", func() bool { return refused.Hits() > n })
	}
	reader.fails(exitSourceDown, "commit")
}
