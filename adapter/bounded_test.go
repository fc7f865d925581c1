package adapter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// These tests measure the whole process, so none is parallel.

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// stopsGrowing runs step for 0 to 159, and fails if the second half leaves more goroutines running.
// Each connection has one, at least on the side of the proxy.
func stopsGrowing(t *testing.T, step func(broker *kafkatest.Broker, c *client, topic string, i int)) {
	t.Helper()
	broker, _ := kafkatest.Proxied(t)
	c, topic, halfway := connect(t, broker), broker.Topic(t, 1), 0
	broker.Produce(t, kafkatest.Records(topic, "first", "second")...)
	for i := range 160 {
		if i == 80 {
			halfway = runtime.NumGoroutine()
		}
		step(broker, c, topic, i)
	}
	kafkatest.Eventually(t, "the end of unused connections", func() bool { return runtime.NumGoroutine() < halfway+40 })
}

func TestComputedSettingsKeepABoundedNumberOfConnections(t *testing.T) {
	for name, settings := range map[string]string{"client id": " -CID c%d", "transactional id": " -TID $TOPIC-%d", "client id in one transaction": " -TID $TOPIC -CID c%d"} {
		t.Run("PUT with a computed "+name, func(t *testing.T) {
			want := []string{"first", "second"}
			stopsGrowing(t, func(broker *kafkatest.Broker, c *client, topic string, i int) {
				want = append(want, strconv.Itoa(i))
				c.put(topic+fmt.Sprintf(strings.ReplaceAll(settings, "$TOPIC", topic), i%150), strconv.Itoa(i))
				c.commit()
				if i == 159 {
					same(t, kafkatest.Values(broker.Direct().ReadAll(t, topic)), want...)
				}
			})
		})
	}
	for name, settings := range map[string]string{"no group": ":0 -LSN 0 -CID c%d", "a group": ":0 -LSN 0 -CID c%d -GID $TOPIC-%[1]d"} {
		t.Run("GET with "+name, func(t *testing.T) {
			stopsGrowing(t, func(_ *kafkatest.Broker, c *client, topic string, i int) {
				// The last ten come back to readers that were put away, and must go on where those ended.
				c.expect(topic+fmt.Sprintf(strings.ReplaceAll(settings, "$TOPIC", topic), i%150), []string{"first", "second"}[i/150])
				c.commit()
			})
		})
	}
}

func TestOneCommitWithManyClientIDsConnectsAFewAtATime(t *testing.T) {
	broker, proxy := kafkatest.Proxied(t)
	c, topic, acks := connect(t, broker), broker.Topic(t, 1), filepath.Join(t.TempDir(), "acks")
	const count = 300
	var want []string
	for i := range count {
		want = append(want, fmt.Sprintf("%03d", i))
		c.put(fmt.Sprintf("%s -CID c%d -ACKFILE %s", topic, i, acks), want[i])
	}
	var running []int
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, When: func(kmsg.Request) bool {
		running = append(running, runtime.NumGoroutine())
		return true
	}})
	before := runtime.NumGoroutine()
	c.commit()
	proxy.Close()
	if most := slices.Max(running) - before; most > 4*count {
		t.Errorf("%d goroutines ran at once", most)
	}
	same(t, slices.Sorted(slices.Values(kafkatest.Values(broker.Direct().ReadAll(t, topic)))), want...)
	if lines, err := os.ReadFile(acks); err != nil || strings.Count(string(lines), "\n") != count {
		t.Errorf("-ACKFILE holds %q, %v", lines, err)
	}
}

func TestOtherOutputsNeverMakeASessionTakeItsTransactionalIDBack(t *testing.T) {
	broker := kafkatest.Shared(t)
	old, successor, topic := connect(t, broker), connect(t, broker), broker.Topic(t, 1)
	for _, c := range []*client{old, successor} {
		c.put(topic+" -TID "+topic, "x")
		c.commit()
	}
	for i := range 50 {
		old.put(fmt.Sprintf("%s -CID c%d", topic, i), "x")
		old.Rollback()
	}
	old.put(topic+" -TID "+topic, "x")
	if err := old.Commit(kafkatest.Context(t)); err == nil {
		t.Error("a fenced session committed")
	}
}

func TestGetsAtManyOffsetsKeepTheirPlacesButNotTheirBuffers(t *testing.T) {
	broker := kafkatest.Shared(t)
	c, topic := connect(t, broker), broker.Topic(t, 1)
	const count, size = 60, 16 << 10
	var values []string
	for i := range 2 * count {
		values = append(values, fmt.Sprintf("%0*d", size, i))
	}
	broker.Produce(t, kafkatest.Records(topic, values...)...)
	get := func(i, want int) {
		if got := c.get(fmt.Sprintf("%s:0-%d -LSN 0", topic, i)); !slices.Equal(got, values[want:want+1]) {
			t.Fatalf("the GET from %d did not return message %d", i, want)
		}
	}
	before := liveHeap()
	for i := range count {
		get(i, i)
	}
	if grown := liveHeap() - before; grown > 25<<20 {
		t.Errorf("the session holds %d MiB", grown>>20)
	}
	for i := range 20 {
		get(i, i+1)
	}
	c.Rollback()
	for i := range 20 {
		get(i, i)
	}
}
