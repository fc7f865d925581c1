package launcher_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

func TestRefusedOutputsDoNotMultiplyTheWritesOfATransaction(t *testing.T) {
	for every, count := range map[int]int{50: 3000, 1: 200} {
		t.Run(fmt.Sprint("one in ", every), func(t *testing.T) {
			r := newRig(t, 2)
			r.out = r.Topic(t, 2, narrow)
			r.fill(0, count, 2, 10)
			var guilty []int
			for n := every - 1; n < count; n += every {
				guilty = append(guilty, n)
			}
			l := start(t, r.watch("-ETP $FAILED", "-TID $GROUP", inflate(guilty...)))
			equal(t, "error topic writes", l.awaitMessages(count).Counters.ErrorTopicWrites, uint64(len(guilty)))
			r.checkExactlyOnce(count)
			out := r.Ends(t, r.out)
			if written := out[0] + out[1] + r.Ends(t, r.failed)[0]; written > int64(10*count) {
				t.Errorf("%d records were written to commit %d", written, count)
			}
		})
	}
}

// produced counts the produce requests that pass a proxy, and the records in them.
type produced struct{ requests, records atomic.Int64 }

func countProduced(proxy *kafkatest.Proxy) *produced {
	const countAt = 57 // in the header of a record batch
	total := new(produced)
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, When: func(request kmsg.Request) bool {
		total.requests.Add(1)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			for _, partition := range topic.Partitions {
				total.records.Add(int64(binary.BigEndian.Uint32(partition.Records[countAt:])))
			}
		}
		return false
	}})
	return total
}

func TestRefusedOutputsDoNotMultiplyTheWritesWithoutATransaction(t *testing.T) {
	for name, c := range map[string]struct {
		output                 string
		every, count, requests int
	}{
		"a few":             {"", 50, 3000, 600}, // ten per refusal: timing decides how the rounds are cut, and so the count
		"all":               {"", 1, 300, 100},
		"a few, compressed": {"-CT lz4", 50, 3000, 900},
		"all, compressed":   {"-CT lz4", 1, 300, 450},
		"a few, not sent":   {"-AP max.request.size=10000", 50, 3000, 60},
	} {
		t.Run(name, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 2)
			r.out = r.Topic(t, 2, narrow)
			r.fill(0, c.count, 2, 10)
			var guilty []int
			for n := c.every - 1; n < c.count; n += c.every {
				guilty = append(guilty, n)
			}
			total := countProduced(proxy)
			l := start(t, r.watch("-ETP $FAILED", c.output, inflate(guilty...)))
			equal(t, "error topic writes", l.awaitMessages(c.count).Counters.ErrorTopicWrites, uint64(len(guilty)))
			r.checkExactlyOnce(c.count)
			requests, records := total.requests.Load(), total.records.Load()
			t.Logf("%d requests with %d records for %d messages", requests, records, c.count)
			if requests > int64(c.requests) || records > int64(8*c.count) {
				t.Errorf("that is over %d requests or %d records", c.requests, 8*c.count)
			}
		})
	}
}

func TestOutputsBehindARefusedOneOfTheSameBurstAreNotSent(t *testing.T) {
	r := newRig(t, 1)
	r.out = r.Topic(t, 1, narrow)
	r.put(0, "1", "2", "3", "4", "5")
	first := inflate(2, 4)
	l := start(t, r.watch("-ETP $FAILED", "", func(ctx context.Context, e *launcher.Event) error {
		return errors.Join(first(ctx, e), copyEvent(ctx, e))
	}))
	l.awaitMessages(5)
	equal(t, "outputs", r.values(r.out), words("1 1 3 3 5 5"))
	equal(t, "set aside", r.values(r.failed), words("2 4"))
}

func TestAnAckFileThatCannotBeWrittenStopsTheWatchAndDoublesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		r.put(0, "a")
		err := start(t, r.watch("", output+" -ACKFILE /dev/full", copyEvent)).wait()
		equal(t, "exit code", fault.ExitCode(err), 9)
		contains(t, err.Error(), "cannot write -ACKFILE")
		r.awaitCommitted(0, 1)
		equal(t, "outputs", r.values(r.out), words("a"))
	})
}
