package compat

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/release"
)

// In these tests the release stores something, and this version carries on from it.

// versions runs either program in one folder, against one broker.
type versions struct {
	*kafkatest.Broker
	t                      *testing.T
	dir, released, present string
}

func newVersions(t *testing.T) *versions {
	t.Parallel()
	return &versions{Broker: kafkatest.Shared(t), t: t, dir: t.TempDir(), released: kafkatest.ReleaseBinary(t), present: kafkatest.Binary(t)}
}

// run returns the standard output of a command that must succeed.
func (v *versions) run(program string, args ...string) string {
	v.t.Helper()
	cmd := kafkatest.Command(v.t, program, args...)
	cmd.Dir = v.dir
	return string(kafkatest.Output(v.t, cmd))
}

func (v *versions) commands(format string, args ...any) string {
	return "-SRV " + v.Addr() + " " + fmt.Sprintf(format, args...)
}

func (v *versions) write(name, text string) {
	must(v.t, os.WriteFile(filepath.Join(v.dir, name), []byte(text), 0o600))
}

// expect compares a topic's messages, each as "key value name=value...", with kgo as the judge.
func (v *versions) expect(topic string, want ...string) {
	v.t.Helper()
	var got []string
	for _, record := range v.ReadAll(v.t, topic) {
		text := fmt.Sprintf("%s %s", record.Key, record.Value)
		for _, field := range record.Headers {
			text += fmt.Sprintf(" %s=%s", field.Key, field.Value)
		}
		got = append(got, text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		v.t.Errorf("(-want +got):\n%s", diff)
	}
}

func traced(topic, key, value string) *kgo.Record {
	return &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(value), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}}
}

func TestAGroupGoesOnFromTheReleasesOffsetsAndBack(t *testing.T) {
	v := newVersions(t)
	topic := v.Topic(t, 1)
	v.Produce(t, kafkatest.Records(topic, "1", "2", "3", "4", "5", "6")...)
	get := []string{"get", "--format", "lines", v.commands("-TP %s -GID %s -AOR earliest -QTY 2", topic, v.Name(t))}
	if got := v.run(v.released, get...) + v.run(v.present, get...) + v.run(v.released, get...); got != "1\n2\n3\n4\n5\n6\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheReleasesFramesAreSentWhole(t *testing.T) {
	v := newVersions(t)
	from := v.Topic(t, 1)
	v.Produce(t, traced(from, "acme", "bolts"), traced(from, "nordlicht", "Möbel"))
	for version, headers := range map[int]string{1: "", 2: "", 3: " trace=7"} {
		to, file := v.Topic(t, 1), fmt.Sprint("frames", version)
		v.run(v.released, "get", "--file", file, v.commands("-TP %s -AOR earliest -QTY S -LSN 0 -HDR %d", from, version))
		v.run(v.present, "put", "--file", file, v.commands("-TP %s -HDR %d", to, version))
		v.expect(to, "acme bolts"+headers, "nordlicht Möbel"+headers)
	}
}

func TestWhatTheReleaseSetAsideIsReplayed(t *testing.T) {
	v := newVersions(t)
	orders, failed := v.Topic(t, 1), v.Topic(t, 1)
	v.Produce(t, traced(orders, "acme", "not JSON"))
	v.write("m.yaml", fmt.Sprintf("inputs: [{name: order, format: json, kafka: %q}]\noutputs: [{file: out.json, rule: order.value}]\nscope: burst\n",
		v.commands("-TP %s -GID %s -ETP %s -AOR earliest -QTY S -LSN 0", orders, v.Name(t), failed)))
	v.write("l.yaml", "watches: [{name: billing, map: m.yaml, retry: {attempts: 1}}]\n")
	v.run(v.released, "launch", "--until-idle", "100ms", "l.yaml")

	replay := v.commands("-TP %s -GID %s", failed, v.Name(t))
	if preview := v.run(v.present, "replay", replay); !strings.Contains(preview, "invalid JSON") {
		t.Errorf("the preview lacks the release's reason:\n%s", preview)
	}
	v.run(v.present, "replay", "--execute", replay)
	v.expect(orders, "acme not JSON trace=7", "acme not JSON trace=7")
}

func TestProducersAndWatchesFollowTheReleasesCatchUpSwitch(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh and SIGINT")
	}
	v := newVersions(t)
	name, out := v.Name(t), v.Topic(t, 1)
	first, second := name+"-a", name+"-b"
	v.CreateTopic(t, first, 1)
	v.CreateTopic(t, second, 1)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprint(i))
	}
	v.Produce(t, kafkatest.Records(first, want...)...)
	set := v.commands("-TP %s %s -CU %s", first, second, name)
	cards := fmt.Sprintf("inputs: [{kafka: %q}]\noutputs: [{kafka: %q}]\n", set+" -AOR earliest -GID "+name, v.commands("-TP %s -TID %s", out, name))
	v.write("m.yaml", cards+"exec: [sh, -c, 'sleep 0.1; cat']\n")
	v.write("l.yaml", "watches: [{name: w, map: m.yaml, catchup: {lag: 1ms, checks: 1, interval: 500ms}}]\n")

	launch := kafkatest.Command(t, v.released, "launch", "l.yaml")
	launch.Dir = v.dir
	must(t, launch.Start())
	kafkatest.Eventually(t, "the release's first commit", func() bool { return v.Committed(t, name, first)[0] > 0 })
	kafkatest.Eventually(t, "the switch", func() bool {
		return strings.Contains(strings.Join(kafkatest.Values(v.ReadAll(t, name+".catchup")), ""), second)
	})
	must(t, launch.Process.Signal(os.Interrupt))
	must(t, launch.Wait())

	v.write("fresh", "fresh")
	v.run(v.present, "put", "--file", "fresh", set)
	v.expect(second, " fresh")
	v.write("m.yaml", cards+"exec: [cat]\n")
	v.run(v.present, "launch", "--until-idle", "100ms", "l.yaml")
	got := kafkatest.Values(v.ReadAll(t, out))
	if diff := cmp.Diff(append(want, "fresh"), got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheEmbeddedBrokerOpensTheReleasesData(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGINT")
	}
	v := newVersions(t)
	v.write("orders", "1\n2\n")
	var got string
	for _, program := range []string{v.released, v.present} {
		broker := kafkatest.Command(t, program, "broker", "--port", "0", "--data", filepath.Join(v.dir, "data"))
		printed, err := broker.StdoutPipe()
		must(t, err)
		must(t, broker.Start())
		addr, err := bufio.NewReader(printed).ReadString('\n')
		must(t, err)
		orders := "-TP orders -SRV " + strings.TrimSpace(addr)
		if program == v.released {
			v.run(program, "put", "--format", "lines", "--file", "orders", orders)
		}
		got += v.run(program, "get", orders+" -GID billing -AOR earliest")
		must(t, broker.Process.Signal(os.Interrupt))
		must(t, broker.Wait())
	}
	if got != "12" {
		t.Errorf("got %q", got)
	}
}

func TestAProgramOnTheReleasesAPIRunsUnchangedAndKeepsItsOffsetFile(t *testing.T) {
	v := newVersions(t)
	kafkatest.ReleaseSource(t) // for its skip
	const source = "testdata/program"
	withRelease, withPresent := filepath.Join(v.dir, "release.exe"), filepath.Join(v.dir, "present.exe")
	must(t, release.BuildProgram(os.DirFS(source), withRelease))
	kafkatest.Output(t, kafkatest.Command(t, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", withPresent, "./"+source))

	in, out := v.Topic(t, 1), v.Topic(t, 1)
	for i, program := range []string{withRelease, withPresent, withRelease} {
		v.run(program, v.Addr(), in, out, "offsets.json", fmt.Sprint("order-", i))
	}
	v.expect(out, "acme ORDER-0 was=order-0", "acme ORDER-1 was=order-1", "acme ORDER-2 was=order-2")
}
