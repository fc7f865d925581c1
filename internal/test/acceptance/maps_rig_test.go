package acceptance

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

const (
	exitFail = 30 // a rule's FAIL

	// inputTime is the timestamp of every input message, in milliseconds.
	inputTime = 1_700_000_000_000
	// narrow makes a topic refuse the 5,000 bytes that these maps make of "huge".
	narrow = "max.message.bytes=2000"
)

// mapRig is a folder with a map in it, and the topics that the map names as
// %in%, %out%, %side% and %failed%. All but the first are narrow.
type mapRig struct {
	t      *testing.T
	broker *kafkatest.Broker
	dir    string
	group  string
	topics map[string]string
	inputs []*kgo.Record
}

// newMapRig writes m.yaml and fills %in% with a partition for each list of
// values. The message at offset 2 of partition 0 has the key "k02".
func newMapRig(t *testing.T, text string, transactional bool, partitions ...[]string) *mapRig {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh and interrupts")
	}
	b := kafkatest.Shared(t)
	r := &mapRig{t: t, broker: b, dir: t.TempDir(), group: b.Name(t), topics: map[string]string{}}
	tid := ""
	if transactional {
		tid = " -TID " + r.group
	}
	text = strings.NewReplacer(
		"%from%", "-SRV %srv% -TP %in% -GID %group%"+everything,
		"%to%", "-SRV %srv% -TP %out%"+tid,
	).Replace(text)
	names := []string{"%srv%", b.Addr(), "%group%", r.group}
	for _, name := range []string{"%in%", "%out%", "%side%", "%failed%"} {
		switch {
		case !strings.Contains(text, name):
			continue
		case name == "%in%":
			r.topics[name] = b.Topic(t, len(partitions))
		default:
			r.topics[name] = b.Topic(t, 1, narrow)
		}
		names = append(names, name, r.topics[name])
	}
	r.write("m.yaml", strings.NewReplacer(names...).Replace(text))
	for partition, values := range partitions {
		for offset, value := range values {
			r.inputs = append(r.inputs, &kgo.Record{
				Topic: r.topics["%in%"], Partition: int32(partition), Timestamp: time.UnixMilli(inputTime),
				Key: fmt.Appendf(nil, "k%d%d", partition, offset), Value: []byte(value),
				Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t")}},
			})
		}
	}
	b.Produce(t, r.inputs...)
	return r
}

func (r *mapRig) write(name, text string) {
	r.t.Helper()
	must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// file returns a file's contents. One that does not exist counts as empty.
func (r *mapRig) file(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		must(r.t, err)
	}
	return string(data)
}

func (r *mapRig) start(args ...string) *process {
	r.t.Helper()
	cmd := kafkatest.Command(r.t, kafkatest.Binary(r.t), args...)
	cmd.Dir = r.dir
	return launch(r.t, cmd)
}

// general puts %in% and the like back in place of the topics' names.
func (r *mapRig) general(text string) string {
	for name, topic := range r.topics {
		text = strings.ReplaceAll(text, topic, name)
	}
	return text
}

func (r *mapRig) records(name string) []*kgo.Record {
	r.t.Helper()
	if r.topics[name] == "" {
		return nil
	}
	return r.broker.ReadAll(r.t, r.topics[name])
}

// messages returns a topic's committed messages, each as key=value, or as the value if it has no key.
func (r *mapRig) messages(name string) (all []string) {
	r.t.Helper()
	for _, record := range r.records(name) {
		if record.Key == nil {
			all = append(all, string(record.Value))
		} else {
			all = append(all, fmt.Sprintf("%s=%s", record.Key, record.Value))
		}
	}
	return all
}

// offsets returns a group's offset in each partition of a topic, as in "3 0 2". None counts as 0.
func (r *mapRig) offsets(group, name string) string {
	r.t.Helper()
	if r.topics[name] == "" {
		return ""
	}
	stored := r.broker.Committed(r.t, group, r.topics[name])
	var all []string
	for partition := range int32(len(r.broker.Ends(r.t, r.topics[name]))) {
		all = append(all, strconv.FormatInt(stored[partition], 10))
	}
	return strings.Join(all, " ")
}

// setAside is what is expected of a message in the error topic.
type setAside struct {
	key    string // which input message it is
	code   int
	reason string // a part of error.message
}

// outcome is what a user can see of a map's work.
type outcome struct {
	code    int
	says    []string // parts of standard error
	out     string   // the messages of %out%, with spaces between them
	side    string   // the same for %side%
	log     string   // log.txt, with a space for each line end
	offsets string
	failed  []setAside

	// mayFollow is what a failed commit without -TID may have stored after out.
	mayFollow string
	// attempts is the header error.attempts, if that is not 1.
	attempts int
	// anyOrder allows for partitions that run side by side. Each one's messages must still keep their order.
	anyOrder bool
}

// judge compares all but the exit code. The watch is what error.watch must hold.
func (r *mapRig) judge(p *process, want outcome, watch string) {
	r.t.Helper()
	for _, part := range want.says {
		if !strings.Contains(r.general(p.stderr.String()), part) {
			r.t.Errorf("standard error lacks %q", part)
		}
	}
	out, failed := r.messages("%out%"), r.records("%failed%")
	if want.anyOrder { // a key's second character is its partition
		slices.SortStableFunc(out, func(a, b string) int { return int(a[1]) - int(b[1]) })
		slices.SortStableFunc(failed, func(a, b *kgo.Record) int { return int(a.Key[1]) - int(b.Key[1]) })
	}
	got := strings.Join(out, " ")
	if want.mayFollow != "" {
		got = strings.TrimSuffix(got, " "+want.mayFollow)
	}
	equal(r.t, "the output topic", got, want.out)
	equal(r.t, "the side topic", strings.Join(r.messages("%side%"), " "), want.side)
	equal(r.t, "log.txt", strings.ReplaceAll(strings.TrimSuffix(r.file("log.txt"), "\n"), "\n", " "), want.log)
	equal(r.t, "the offsets", r.offsets(r.group, "%in%"), want.offsets)
	if len(failed) != len(want.failed) {
		r.t.Fatalf("the error topic has %.40q, want %v", kafkatest.Values(failed), want.failed)
	}
	for i, record := range failed {
		r.judgeSetAside(record, want.failed[i], watch, max(want.attempts, 1))
	}
}

func (r *mapRig) judgeSetAside(got *kgo.Record, want setAside, watch string, attempts int) {
	r.t.Helper()
	original := r.inputs[slices.IndexFunc(r.inputs, func(in *kgo.Record) bool { return string(in.Key) == want.key })]
	equal(r.t, "the key set aside", string(got.Key), want.key)
	equal(r.t, "the value set aside", string(got.Value), string(original.Value))
	if got.Timestamp.UnixMilli() == inputTime {
		r.t.Error("the message set aside has its old timestamp")
	}
	var headers []string
	for _, h := range got.Headers {
		value := r.general(string(h.Value))
		if h.Key == "error.message" && strings.Contains(value, want.reason) {
			value = want.reason
		}
		headers = append(headers, h.Key+"="+value)
	}
	equal(r.t, "the headers set aside", strings.Join(headers, " "), fmt.Sprintf(
		"trace=t error.version=1 error.kind=message error.timestamp=%d error.topic=%%in%% error.partition=%d error.offset=%d "+
			"error.watch=%s error.code=%d error.message=%s error.attempts=%d",
		inputTime, original.Partition, original.Offset, watch, want.code, want.reason, attempts))
}

// eachDelivery runs a test without and with -TID.
func eachDelivery(t *testing.T, test func(t *testing.T, transactional bool)) {
	for name, transactional := range map[string]bool{"plain": false, "TID": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, transactional)
		})
	}
}
