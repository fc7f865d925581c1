package devbroker_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

func start(t *testing.T, c devbroker.Config) (*devbroker.Broker, *kafkatest.Broker) {
	t.Helper()
	broker, err := devbroker.Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	return broker, kafkatest.At(broker.Addr(), kgo.AllowAutoTopicCreation())
}

func TestTopicsAreCreatedAtTheStartOrOnDemand(t *testing.T) {
	broker, judge := start(t, devbroker.Config{Topics: map[string]int32{"orders": 3}})
	if !netip.MustParseAddrPort(broker.Addr()).Addr().IsLoopback() {
		t.Errorf("the broker listens on %s", broker.Addr())
	}
	judge.Produce(t, kafkatest.Records("invoices", "first")...)
	if got := len(judge.Ends(t, "orders")); got != 3 {
		t.Errorf("orders has %d partitions, want 3", got)
	}
	if got := judge.Ends(t, "invoices"); len(got) != 1 || got[0] != 1 {
		t.Errorf("invoices ends at %v, want one partition with one message", got)
	}
}

func TestDataOutlivesTheBroker(t *testing.T) {
	stopped, killed := t.TempDir(), t.TempDir()
	broker, judge := start(t, devbroker.Config{DataDir: stopped})
	judge.Produce(t, kafkatest.Records("orders", "a", "b")...)
	offsets := kadm.Offsets{}
	offsets.AddOffset("orders", 0, 1, -1)
	if err := judge.Admin(t).CommitAllOffsets(t.Context(), "billing", offsets); err != nil {
		t.Fatal(err)
	}
	// The files of a running broker are what a killed one leaves.
	if err := os.CopyFS(killed, os.DirFS(stopped)); err != nil {
		t.Fatal(err)
	}
	broker.Close()

	for name, dir := range map[string]string{"stopped": stopped, "killed": killed} {
		t.Run(name, func(t *testing.T) {
			_, judge := start(t, devbroker.Config{DataDir: dir, Topics: map[string]int32{"added": 2}})
			judge.Produce(t, kafkatest.Records("orders", "c")...)
			if got := kafkatest.Values(judge.ReadAll(t, "orders")); !slices.Equal(got, []string{"a", "b", "c"}) {
				t.Errorf("orders holds %q", got)
			}
			if got := judge.Committed(t, "billing", "orders"); got[0] != 1 {
				t.Errorf("the group's offsets are %v", got)
			}
			if got := len(judge.Ends(t, "added")); got != 2 {
				t.Errorf("the added topic has %d partitions", got)
			}
		})
	}
}

func TestAFullFetchReplyStillHidesAbortedRecords(t *testing.T) {
	_, judge := start(t, devbroker.Config{Topics: map[string]int32{"orders": 1}})
	judge.Begin(t, kafkatest.Records("orders", "aborted")...).Abort(t)
	judge.Produce(t, kafkatest.Records("orders", "committed")...)
	reader := judge.Client(t, kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(1))
	var got []*kgo.Record
	for ctx := kafkatest.Context(t); len(got) == 0 && ctx.Err() == nil; {
		got = reader.PollFetches(ctx).Records()
	}
	if values := kafkatest.Values(got); !slices.Equal(values, []string{"committed"}) {
		t.Errorf("read %q", values)
	}
}

func TestABadConfigIsRefused(t *testing.T) {
	busy, used, corrupt := t.TempDir(), t.TempDir(), t.TempDir()
	running, _ := start(t, devbroker.Config{DataDir: busy})
	earlier, _ := start(t, devbroker.Config{DataDir: used, Topics: map[string]int32{"orders": 3}})
	earlier.Close()
	if err := os.WriteFile(filepath.Join(corrupt, "meta.json"), []byte("not json"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, config := range map[string]devbroker.Config{
		"choose another with --port": {Port: int(netip.MustParseAddrPort(running.Addr()).Port())},
		"not between 0 and 65535":    {Port: 70000},
		"another broker is using":    {DataDir: busy},
		"give --data an empty":       {DataDir: corrupt},
		"cannot use":                 {DataDir: filepath.Join(corrupt, "meta.json")},
		"is not a topic name":        {Topics: map[string]int32{"../orders": 1}},
		"partitions, not 0":          {Topics: map[string]int32{"orders": 0}},
		"has 3 partitions":           {DataDir: used, Topics: map[string]int32{"orders": 5}},
	} {
		broker, err := devbroker.Start(config)
		if err == nil {
			broker.Close()
			t.Errorf("%+v was accepted", config)
		} else if fault.KindOf(err) != fault.Usage || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("got %q (kind %d), want a usage error with %q", fault.Describe(err), fault.KindOf(err), want)
		}
	}
}

func TestTheCleanerNeverRuns(t *testing.T) {
	_, judge := start(t, devbroker.Config{DataDir: t.TempDir()})
	brokers, err := judge.Admin(t).DescribeBrokerConfigs(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	var pause time.Duration
	for _, config := range brokers[0].Configs {
		if config.Key == "log.cleaner.backoff.ms" {
			pause, _ = time.ParseDuration(config.MaybeValue() + "ms")
		}
	}
	if pause < 10*365*24*time.Hour {
		t.Errorf("the cleaner runs every %s", pause)
	}
}
