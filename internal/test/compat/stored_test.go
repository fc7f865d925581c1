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
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// In these tests the program carries on from a golden file.

// user runs the program in one folder, against one broker.
type user struct {
	*kafkatest.Broker
	t   *testing.T
	dir string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{Broker: kafkatest.Shared(t), t: t, dir: t.TempDir()}
}

// run returns the standard output of a command that must succeed.
func (u *user) run(args ...string) string {
	u.t.Helper()
	cmd := kafkatest.Command(u.t, kafkatest.Binary(u.t), args...)
	cmd.Dir = u.dir
	return string(kafkatest.Output(u.t, cmd))
}

func (u *user) commands(format string, args ...any) string {
	return "-SRV " + u.Addr() + " " + fmt.Sprintf(format, args...)
}

func (u *user) write(name string, data []byte) {
	must(u.t, os.WriteFile(filepath.Join(u.dir, name), data, 0o600))
}

// expect compares a topic's messages, each as "key value name=value...", with kgo as the judge.
func (u *user) expect(topic string, want ...string) {
	u.t.Helper()
	var got []string
	for _, record := range u.ReadAll(u.t, topic) {
		text := fmt.Sprintf("%s %s", record.Key, record.Value)
		for _, field := range record.Headers {
			text += fmt.Sprintf(" %s=%s", field.Key, field.Value)
		}
		got = append(got, text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		u.t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStoredFramesAreSentWhole(t *testing.T) {
	u := newUser(t)
	for version, headers := range map[int]string{1: "", 2: "", 3: " trace=a trace=\xff"} {
		topic := u.Topic(t, 1)
		u.write("frames", read(t, testdata, "frames", fmt.Sprintf("version%d.bin", version)))
		u.run("put", "--file", "frames", u.commands("-TP %s -HDR %d", topic, version))
		u.expect(topic, "acme 3 crates of Möbel"+headers, " \x00\n\xff", "acme ")
	}
}

func TestAStoredErrorTopicMessageIsReplayed(t *testing.T) {
	u := newUser(t)
	orders, failed := u.Topic(t, 3), u.Topic(t, 1)
	golden := string(read(t, root, "internal/card/kafka/errtopic/testdata/version1.jsonl"))
	u.write("failed.jsonl", []byte(strings.ReplaceAll(golden, `"orders"`, `"`+orders+`"`)))
	u.run("put", "--format", "json", "--file", "failed.jsonl", u.commands("-TP %s", failed))

	replay := u.commands("-TP %s -GID %s", failed, u.Name(t))
	if preview := u.run("replay", replay); !strings.Contains(preview, "unknown customer") {
		t.Errorf("the preview lacks the stored reason:\n%s", preview)
	}
	u.run("replay", "--execute", replay)
	u.expect(orders, `c-7 {"id":1} error.topic=the sender's own replay.origin=`+orders+":2-41 replay.topic="+orders)
}

func TestAProducerFollowsAStoredCatchUpRecord(t *testing.T) {
	u := newUser(t)
	name := u.Name(t)
	first, second, control := name+"-a", name+"-b", name+".catchup"
	for _, topic := range []string{first, second, control} {
		u.CreateTopic(t, topic, 1)
	}
	golden := string(read(t, root, "internal/card/kafka/catchup/testdata/version1.json"))
	u.Produce(t, &kgo.Record{Topic: control, Key: []byte(name), Value: []byte(strings.ReplaceAll(golden, "metrics", name))})

	u.write("fresh", []byte("fresh"))
	u.run("put", "--file", "fresh", u.commands("-TP %s %s -CU %s", first, second, name))
	u.expect(second, " fresh")
}

func TestStoredMapsPassTheirStoredTests(t *testing.T) {
	u := newUser(t)
	must(t, os.CopyFS(u.dir, os.DirFS(filepath.Join(testdata, "maps", "version1"))))
	if printed := u.run("test", "."); !strings.Contains(printed, "0 failed") {
		t.Errorf("it printed\n%s", printed)
	}
	u.run("validate", "hourly-csv/launcher.yaml", "folder-to-topic/launcher.yaml")
}

func TestTheEmbeddedBrokerOpensAStoredDataFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGINT")
	}
	u := newUser(t)
	must(t, os.CopyFS(u.dir, os.DirFS(filepath.Join(testdata, "broker", "data1"))))
	broker := kafkatest.Command(t, kafkatest.Binary(t), "broker", "--port", "0", "--data", u.dir)
	printed, err := broker.StdoutPipe()
	must(t, err)
	must(t, broker.Start())
	addr, err := bufio.NewReader(printed).ReadString('\n')
	must(t, err)

	orders := "-TP orders -QTY S -LSN 0 -SRV " + strings.TrimSpace(addr)
	all, unread := u.run("get", "--format", "lines", orders), u.run("get", "--format", "lines", orders+" -GID billing")
	must(t, broker.Process.Signal(os.Interrupt))
	must(t, broker.Wait())
	if all != "1\n2\n" || unread != "2\n" {
		t.Errorf("the topic holds %q, and the group has yet to read %q", all, unread)
	}
}
