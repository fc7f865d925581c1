package launcher_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/launcher"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are cores. The command line still wins.
	_ = flag.Set("test.parallel", "8")
	kafkatest.Main(m)
}

type mapFunc = func(context.Context, *launcher.Event) error

// rig is an input topic, an output topic, an error topic and a group.
type rig struct {
	*kafkatest.Broker
	t                      testing.TB
	in, out, failed, group string
}

// newRig also makes the test parallel.
func newRig(t *testing.T, partitions int) *rig {
	t.Parallel()
	return rigOn(t, kafkatest.Shared(t), partitions)
}

func newProxiedRig(t *testing.T, partitions int) (*rig, *kafkatest.Proxy) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	return rigOn(t, broker, partitions), proxy
}

func rigOn(t testing.TB, b *kafkatest.Broker, partitions int) *rig {
	return &rig{Broker: b, t: t, in: b.Topic(t, partitions), out: b.Topic(t, 1), failed: b.Topic(t, 1), group: b.Name(t)}
}

// expand fills in $SRV, $IN, $OUT, $FAILED and $GROUP.
func (r *rig) expand(text string) string {
	return strings.NewReplacer("$SRV", r.Addr(), "$IN", r.in, "$OUT", r.out, "$FAILED", r.failed, "$GROUP", r.group).Replace(text)
}

// input parses the rig's usual input, with some commands added or replaced.
func (r *rig) input(override string) *commands.Consumer {
	r.t.Helper()
	const usual = "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest"
	settings, err := commands.ParseConsumer(r.expand(usual), commands.Options{Override: r.expand(override)})
	must(r.t, err)
	return settings
}

func (r *rig) output(override string) *commands.Producer {
	r.t.Helper()
	settings, err := commands.ParseProducer(r.expand("-SRV $SRV -TP $OUT"), commands.Options{Override: r.expand(override)})
	must(r.t, err)
	return settings
}

func (r *rig) watch(input, output string, run mapFunc) launcher.Watch {
	r.t.Helper()
	return launcher.Watch{
		Name: "test", Map: launcher.Func(r.input(input), run, r.output(output)),
		Retry: launcher.Retry{Backoff: time.Millisecond},
	}
}

func (r *rig) put(partition int32, values ...string) {
	records := kafkatest.Records(r.in, values...)
	for _, record := range records {
		record.Partition = partition
	}
	r.Produce(r.t, records...)
}

// fill writes the numbers from first on. Each key stays in one partition.
func (r *rig) fill(first, count, partitions, keys int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		n := first + i
		key := n % keys
		records[i] = &kgo.Record{Topic: r.in, Partition: int32(key % partitions), Key: fmt.Append(nil, "k", key), Value: fmt.Append(nil, n)}
	}
	r.Produce(r.t, records...)
}

func (r *rig) values(topic string) []string {
	r.Settle(r.t)
	return kafkatest.Values(r.ReadAll(r.t, topic))
}

func (r *rig) awaitCommitted(partition int32, offset int64) {
	r.t.Helper()
	kafkatest.Eventually(r.t, fmt.Sprintf("offset %d in partition %d", offset, partition), func() bool {
		return r.Committed(r.t, r.group, r.in)[partition] == offset
	})
}

// awaitDrained waits until the group has committed the ends of the input.
func (r *rig) awaitDrained() {
	r.t.Helper()
	ends := r.Ends(r.t, r.in)
	kafkatest.Retry(r.t, "the group to reach the ends", func() error {
		committed := r.Committed(r.t, r.group, r.in)
		for partition, end := range ends {
			if committed[partition] != end {
				return fmt.Errorf("it is at %v of %v", committed, ends)
			}
		}
		return nil
	})
}

// checkExactlyOnce checks that the output and the error topic hold each number
// that fill wrote once between them, and the output in order for each key.
func (r *rig) checkExactlyOnce(count int) {
	r.t.Helper()
	r.Settle(r.t)
	times, latest := make([]int, count), map[string]int{}
	for _, record := range r.ReadAll(r.t, r.out) {
		n := number(record.Value)
		if before, ok := latest[string(record.Key)]; ok && before > n {
			r.t.Fatalf("key %s has %d after %d", record.Key, n, before)
		}
		latest[string(record.Key)] = n
		times[n]++
	}
	for _, record := range r.ReadAll(r.t, r.failed) {
		times[number(record.Value)]++
	}
	if n := slices.IndexFunc(times, func(n int) bool { return n != 1 }); n >= 0 {
		r.t.Fatalf("input %d came out %d times", n, times[n])
	}
}

// running is a launcher that ends with the test.
type running struct {
	*launcher.Launcher
	t      testing.TB
	log    *testkit.Buffer
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func start(t testing.TB, watches ...launcher.Watch) *running {
	t.Helper()
	return startWith(t, launcher.Options{}, watches...)
}

func startWith(t testing.TB, options launcher.Options, watches ...launcher.Watch) *running {
	t.Helper()
	r := &running{t: t, log: new(testkit.Buffer), done: make(chan struct{})}
	options.Log = slog.New(slog.NewTextHandler(r.log, nil))
	var err error
	r.Launcher, err = launcher.New(options, watches...)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	go func() {
		defer close(r.done)
		r.err = r.Run(ctx)
	}()
	t.Cleanup(func() {
		r.Abort()
		<-r.done
		if t.Failed() {
			t.Logf("the launcher's log:\n%s", r.log)
		}
	})
	return r
}

func (r *running) wait() error {
	r.t.Helper()
	kafkatest.Await(r.t, "the launcher to end", r.done)
	return r.err
}

// stop ends the launcher gracefully, which must succeed.
func (r *running) stop() {
	r.t.Helper()
	r.cancel()
	must(r.t, r.wait())
}

// await returns the first watch's status once it meets a condition.
func (r *running) await(what string, condition func(launcher.WatchStatus) bool) (status launcher.WatchStatus) {
	r.t.Helper()
	kafkatest.Eventually(r.t, what, func() bool {
		status = r.Status().Watches[0]
		met := condition(status)
		if !met && status.State == launcher.StateStopped {
			r.t.Fatalf("waiting for %s, the watch stopped: %s", what, status.Reason)
		}
		return met
	})
	return status
}

func (r *running) awaitState(state launcher.State) launcher.WatchStatus {
	r.t.Helper()
	return r.await("the state "+string(state), func(s launcher.WatchStatus) bool { return s.State == state })
}

func (r *running) awaitMessages(count int) launcher.WatchStatus {
	r.t.Helper()
	return r.await(fmt.Sprint(count, " messages"), func(s launcher.WatchStatus) bool { return s.Counters.Messages >= uint64(count) })
}

func (r *running) awaitPartitions(count int) launcher.WatchStatus {
	r.t.Helper()
	return r.await(fmt.Sprint(count, " partitions"), func(s launcher.WatchStatus) bool { return s.Ready && len(s.Partitions) == count })
}

// copyEvent is the map that passes messages on.
func copyEvent(_ context.Context, e *launcher.Event) error {
	for _, m := range e.Messages {
		if err := e.Put(0, header.Message{Key: m.Key, Value: m.Value}); err != nil {
			return err
		}
	}
	return nil
}

// value is an event's values, joined by plus signs.
func value(e *launcher.Event) string {
	values := make([]string, len(e.Messages))
	for i, m := range e.Messages {
		values[i] = string(m.Value)
	}
	return strings.Join(values, "+")
}

// gate holds maps back until it is opened.
type gate chan struct{}

func (g gate) pass(ctx context.Context) error {
	select {
	case <-g:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// journal collects what maps saw.
type journal struct {
	mu      sync.Mutex
	entries []string
}

func (j *journal) add(entry string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

func (j *journal) all() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries)
}

func (j *journal) await(t testing.TB, count int) {
	t.Helper()
	kafkatest.Eventually(t, fmt.Sprint(count, " runs"), func() bool { return len(j.all()) >= count })
}

func number(value []byte) int {
	n, err := strconv.Atoi(string(value))
	if err != nil {
		panic(err)
	}
	return n
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is missing from: %s", part, text)
	}
}

func words(text string) []string { return append([]string{}, strings.Fields(text)...) }

// eachDelivery runs a test with and without transactions.
func eachDelivery(t *testing.T, test func(t *testing.T, output string)) {
	t.Parallel()
	deliveries := map[string]string{"plain": "", "transactional": "-TID $GROUP"}
	for _, name := range slices.Sorted(maps.Keys(deliveries)) {
		t.Run(name, func(t *testing.T) { test(t, deliveries[name]) })
	}
}
