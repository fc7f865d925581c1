package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kafka-adapter/internal/test/kafkatest/apache"
)

// rig is the broker, the built programs and a scratch folder.
type rig struct {
	options
	ctx      context.Context
	dir      string
	node     *apache.Node
	client   *kgo.Client
	admin    *kadm.Client
	registry *srfake.Registry
	results  results
	names    int
	output   []byte   // reused to hold what a tool prints
	notes    []string // results that do not fit the table
}

func (r *rig) start() {
	r.dir = must(os.MkdirTemp("", "kafka-adapter-bench-"))
	if r.binary == "" {
		r.prepare(exec.CommandContext(r.ctx, "make", "optimised", "BINARY="+r.path("kafka-adapter")))
	} else {
		check(os.Symlink(must(filepath.Abs(r.binary)), r.path("kafka-adapter")))
	}
	build := exec.CommandContext(r.ctx, "go", "build", "-o", r.dir, "./bench/echo", "./bench/kgopeer", "./bench/slowwatch")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	r.prepare(build)
	r.prepare(must(apache.Java(r.ctx, nil, "com.sun.tools.javac.Main", "-proc:none", "-d", r.dir, "bench/java/Peer.java", "bench/java/Invoices.java")))

	r.node = must(apache.Start(apache.Config{JVM: apache.FullJVM, Properties: map[string]string{
		"log.segment.delete.delay.ms": "0",
	}}))
	r.client = r.newClient(kgo.ProducerBatchCompression(kgo.NoCompression()))
	r.admin = kadm.NewClient(r.client)
	r.registry = srfake.New()
	r.writeCustomers()
	r.warmUp()
}

// warmUp has the broker's code compiled before anyone is timed.
func (r *rig) warmUp() {
	data := newPayloads(500_000, 100)
	topic := r.filled(4, data, "none")
	defer r.drop(topic)
	for range 3 {
		check(data.verify(r.values(topic, data.count)))
	}
}

func (r *rig) prepare(cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, output))
	}
}

func (r *rig) close() {
	if r.registry != nil {
		r.registry.Close()
	}
	if r.client != nil {
		r.client.Close()
	}
	if r.node != nil {
		r.node.Close()
	}
	_ = os.RemoveAll(r.dir)
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) newClient(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(r.node.Addr()), kgo.MaxBufferedRecords(200_000))...))
}

func (r *rig) name() string {
	r.names++
	return fmt.Sprint("bench-", r.names)
}

// topic returns a new topic whose partitions all serve.
func (r *rig) topic(partitions int) string {
	name := r.name()
	must(r.admin.CreateTopic(r.ctx, int32(partitions), 1, nil, name))
	for ; ; time.Sleep(10 * time.Millisecond) {
		check(r.ctx.Err())
		if ends, err := r.admin.ListEndOffsets(r.ctx, name); err == nil && ends.Error() == nil && len(ends[name]) == partitions {
			return name
		}
	}
}

func (r *rig) drop(topic string) { must(r.admin.DeleteTopic(r.ctx, topic)) }

// filled returns a new topic that kgo has written the payloads to, in batches of 1 MB.
func (r *rig) filled(partitions int, data payloads, codec string) string {
	return r.fill(partitions, data.count, codec, func(i int) *kgo.Record { return &kgo.Record{Value: data.append(nil, i)} })
}

func (r *rig) fill(partitions, count int, codec string, record func(int) *kgo.Record) string {
	topic, compression := r.topic(partitions), kgo.NoCompression()
	if codec == "zstd" {
		compression = kgo.ZstdCompression()
	}
	client := r.newClient(kgo.ProducerBatchCompression(compression), kgo.ProducerLinger(time.Second),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DefaultProduceTopic(topic))
	defer client.Close()
	first := kgo.AbortingFirstErrPromise(client)
	for i := range count {
		next := record(i)
		next.Partition = int32(i % partitions)
		client.Produce(r.ctx, next, first.Promise())
	}
	check(client.Flush(r.ctx))
	check(first.Err())
	return topic
}

// values yields a topic's committed values, as kgo reads them, until count have come or no more do.
func (r *rig) values(topic string, count int) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		client := r.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxPartitionBytes(8<<20))
		defer client.Close()
		for more := true; more; {
			patience := 10 * time.Second
			if count <= 0 {
				patience = 100 * time.Millisecond // only to catch a surplus
			}
			ctx, cancel := context.WithTimeout(r.ctx, patience)
			fetches := client.PollFetches(ctx)
			cancel()
			more = fetches.NumRecords() > 0
			for record := range fetches.RecordsAll() {
				count--
				if !yield(record.Value) {
					return
				}
			}
		}
	}
}
