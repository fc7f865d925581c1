package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

const bentoFolder = "bench/testdata/bento"

// bento runs one of the configurations in bentoFolder, which take these variables.
func (r *rig) bento(config string, variables ...string) []string {
	return slices.Concat([]string{"env", "GOGC=400", "BROKER=" + r.node.Addr(), "REGISTRY=" + r.registry.URL()}, variables,
		[]string{r.goPeer(bentoFolder), "-c", filepath.Join(bentoFolder, config+".yaml")})
}

// goPeer returns the program of a module in testdata. It is built on first use, which for Bento takes minutes, into the user's cache folder.
func (r *rig) goPeer(folder string) string {
	name := filepath.Base(folder)
	source := append(must(os.ReadFile(folder+"/go.mod")), must(os.ReadFile(folder+"/main.go"))...)
	path := filepath.Join(must(os.UserCacheDir()), "kafka-adapter", fmt.Sprintf("%s-%08x", name, checksum(bytes.NewReader(source))), name)
	if _, err := os.Stat(path); err != nil {
		build := exec.CommandContext(r.ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", path, ".")
		build.Dir, build.Env = folder, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		r.prepare(build)
	}
	return path
}

// python runs Confluent's client, after generating the class that it needs for Protobuf.
func (r *rig) python(verb string, c codec, topic, countOrFile string) []string {
	python := cmp.Or(os.Getenv("KAFKA_TEST_PYTHON"), "python3")
	r.prepare(exec.CommandContext(r.ctx, python, "-m", "grpc_tools.protoc", "-Ibench/testdata", "--python_out="+r.dir, "order.proto"))
	return []string{"env", "PYTHONPATH=" + r.dir, python, "bench/python/peer.py", verb, strings.ToLower(c.name), r.node.Addr(), r.registry.URL(), topic, countOrFile}
}
