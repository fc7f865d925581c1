package launcher_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// cpuTime adds up the time that a process's threads have run.
func (p *process) cpuTime(b *testing.B) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", p.Process.Pid))
	must(b, err)
	for _, thread := range threads {
		stat, err := os.ReadFile(thread)
		must(b, err)
		_, afterName, _ := strings.Cut(string(stat), ") ")
		fields := strings.Fields(afterName)
		total += time.Duration(number([]byte(fields[11]))+number([]byte(fields[12]))) * 10 * time.Millisecond
	}
	return total
}

func (p *process) peakMegabytes(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(b, err)
	return float64(number(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1])) * 1024 / 1e6
}

// BenchmarkIdle is the CPU that a transactional watch on 12 quiet partitions uses over 30 s.
func BenchmarkIdle(b *testing.B) {
	const period = 30 * time.Second
	r := rigOn(b, kafkatest.Shared(b), 12)
	p := r.spawn("watch", "--put", "-SRV $SRV -TP $OUT -TID $GROUP", "-SRV $SRV -TP $IN -GID $GROUP")
	p.awaitLog(b, "msg=running")
	for b.Loop() {
		before := p.cpuTime(b)
		time.Sleep(period)
		b.ReportMetric(100*float64(p.cpuTime(b)-before)/float64(period), "%-of-a-core")
	}
}

// BenchmarkBacklog is the peak memory, over a minute, of a watch with a worker
// for each of 1,000 partitions, a map that takes 100 ms, and a backlog of 5 GB
// in batches of 1 MB. It needs that much disk for the broker.
func BenchmarkBacklog(b *testing.B) {
	const partitions, batches = 1000, 5
	broker := kafkatest.Real(b)
	for _, size := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(size, "-byte-messages"), func(b *testing.B) {
			r := rigOn(b, broker, partitions)
			admin := r.Admin(b)
			defer func() {
				_, err := admin.DeleteTopic(context.Background(), r.in)
				must(b, err)
			}()
			producer, value := r.Client(b, kgo.ManualFlushing(), kgo.ProducerBatchMaxBytes(1<<20)), noise(size)
			for i := range partitions * batches {
				for range 1_000_000 / size {
					producer.Produce(b.Context(), &kgo.Record{Topic: r.in, Partition: int32(i % partitions), Value: value}, nil)
				}
				must(b, producer.Flush(b.Context()))
			}
			for _, end := range r.Ends(b, r.in) {
				equal(b, "messages in a partition", end, int64(batches*1_000_000/size))
			}
			for b.Loop() {
				r.group = r.Name(b)
				r.reportSlowWatch(b)
			}
		})
	}
}

func (r *rig) reportSlowWatch(b *testing.B) {
	p := &process{Cmd: kafkatest.Command(b, os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkSlowWatchProcess$")}
	p.Env = append(os.Environ(), r.expand(slowWatchVariable+"=-SRV $SRV -TP $IN -GID $GROUP -AOR earliest"))
	must(b, p.Start())
	time.Sleep(time.Minute)
	b.ReportMetric(p.peakMegabytes(b), "peak-MB")
	must(b, p.Process.Signal(syscall.SIGTERM))
	must(b, p.Wait())
	var events, served float64
	for _, offset := range r.Committed(b, r.group, r.in) {
		events, served = events+float64(offset), served+float64(min(offset, 1))
	}
	b.ReportMetric(events, "events")
	b.ReportMetric(served, "partitions-served")
}

const slowWatchVariable = "SLOW_WATCH_INPUT"

// BenchmarkSlowWatchProcess is BenchmarkBacklog's watch, which needs a process of its own to be measured.
func BenchmarkSlowWatchProcess(b *testing.B) {
	text := os.Getenv(slowWatchVariable)
	if text == "" {
		b.Skip("BenchmarkBacklog starts this")
	}
	input, err := commands.ParseConsumer(text, commands.Options{})
	must(b, err)
	l, err := launcher.New(launcher.Options{}, launcher.Watch{Name: "slow", Map: launcher.Func(input, func(context.Context, *launcher.Event) error {
		time.Sleep(100 * time.Millisecond)
		return nil
	})})
	must(b, err)
	ctx, stop := signal.NotifyContext(b.Context(), syscall.SIGTERM)
	defer stop()
	must(b, l.Run(ctx))
}
