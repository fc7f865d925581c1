package launcher_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// rate runs a watch over count messages in a new group, and returns how many it
// did a second, from its first event to its last commit.
func (r *rig) rate(count int, output string, run mapFunc, change func(*launcher.Watch)) float64 {
	r.group = r.Name(r.t)
	var began time.Time
	var once sync.Once
	w := r.watch("", output, func(ctx context.Context, e *launcher.Event) error {
		once.Do(func() { began = time.Now() })
		return run(ctx, e)
	})
	change(&w)
	l := start(r.t, w)
	l.awaitMessages(count)
	took := time.Since(began)
	l.stop()
	return float64(count) / took.Seconds()
}

// BenchmarkOrderByKey compares 32 workers with one, on one partition with 1,000
// keys and a map that waits 10 ms.
func BenchmarkOrderByKey(b *testing.B) {
	wait := func(ctx context.Context, e *launcher.Event) error {
		time.Sleep(10 * time.Millisecond)
		return copyEvent(ctx, e)
	}
	rate := func(workers int) float64 {
		r, count := rigOn(b, kafkatest.Shared(b), 1), 400*workers
		r.fill(0, count, 1, 1000)
		return r.rate(count, "-TID $GROUP", wait, func(w *launcher.Watch) { w.Order, w.Workers = launcher.ByKey, workers })
	}
	for b.Loop() {
		one, many := rate(1), rate(32)
		b.ReportMetric(one, "events/s-with-1")
		b.ReportMetric(many, "events/s-with-32")
		b.ReportMetric(many/one, "times-faster")
	}
}

// BenchmarkCopy is the launcher, the client and the broker with next to no map:
// a million small messages from 12 partitions to one, exactly once.
func BenchmarkCopy(b *testing.B) {
	const count = 1_000_000
	r := rigOn(b, kafkatest.Shared(b), 12)
	r.fill(0, count, 12, 1200)
	for b.Loop() {
		b.ReportMetric(r.rate(count, "-TID $GROUP", copyEvent, func(*launcher.Watch) {}), "events/s")
	}
}

// BenchmarkDelay is the time from a write to the start of its map, at 1,000
// writes a second, beside the time to a bare kgo consumer.
func BenchmarkDelay(b *testing.B) {
	const count = 5000
	measure := func(consume func(r *rig, arrived func(value []byte))) float64 {
		r := rigOn(b, kafkatest.Shared(b), 1)
		delays, began := make(chan time.Duration, count), time.Now()
		consume(r, func(value []byte) { delays <- time.Since(began) - time.Duration(number(value)) })
		producer := r.Client(b)
		ticker := time.NewTicker(time.Millisecond)
		defer ticker.Stop()
		for range count {
			<-ticker.C
			producer.Produce(b.Context(), &kgo.Record{Topic: r.in, Value: strconv.AppendInt(nil, int64(time.Since(began)), 10)}, nil)
		}
		all := make([]time.Duration, count)
		for i := range all {
			all[i] = kafkatest.Await(b, "a message", delays)
		}
		all = slices.Sorted(slices.Values(all[count/5:])) // after the warm-up
		return float64(all[len(all)*99/100].Microseconds())
	}
	for b.Loop() {
		b.ReportMetric(measure(func(r *rig, arrived func([]byte)) {
			start(b, r.watch("", "", func(_ context.Context, e *launcher.Event) error {
				arrived(e.Messages[0].Value)
				return nil
			})).awaitPartitions(1)
		}), "µs-p99")
		b.ReportMetric(measure(func(r *rig, arrived func([]byte)) {
			client := r.Client(b, kgo.ConsumeTopics(r.in))
			go func() {
				for b.Context().Err() == nil {
					client.PollFetches(b.Context()).EachRecord(func(record *kgo.Record) { arrived(record.Value) })
				}
			}()
		}), "µs-p99-kgo")
	}
}
