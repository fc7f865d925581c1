package main

import (
	"slices"
	"strings"

	"kafka-adapter/internal/test/kafkatest/apache"
)

// Each peer has our guarantees (CRC checks, read_committed, acks=all,
// idempotence), and otherwise the settings that serve it best.
const (
	// Its queue is large, since librdkafka sleeps for a second whenever that fills.
	kcatReading = "-C -q -o beginning -X check.crcs=true -X isolation.level=read_committed -X fetch.wait.max.ms=10 " +
		"-X fetch.message.max.bytes=16777216 -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2097151"
	kcatWriting = "-P -X enable.idempotence=true -X acks=all -X linger.ms=20 -X batch.size=1000000 " +
		"-X batch.num.messages=100000 -X queue.buffering.max.messages=1000000"
)

func (r *rig) ours(verb string, args ...string) []string {
	return append([]string{r.path("kafka-adapter"), verb, "-SRV", r.node.Addr()}, args...)
}

func (r *rig) kcat(settings string, args ...string) []string {
	return slices.Concat([]string{"kcat", "-b", r.node.Addr()}, strings.Fields(settings), args)
}

func (r *rig) kgo(verb string, args ...string) []string {
	return append([]string{r.path("kgopeer"), verb, r.node.Addr()}, args...)
}

func (r *rig) java(class string, args ...string) []string {
	command := must(apache.Java(r.ctx, []string{"-XX:+UseParallelGC"}, class, append([]string{r.node.Addr()}, args...)...)).Args
	command[slices.Index(command, "-cp")+1] += ":" + r.dir
	return command
}
