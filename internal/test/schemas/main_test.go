package schemas

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them than there are cores can run at once.
	testing.Init()
	_ = flag.Set("test.parallel", "6") // only a default: the command line is parsed later
	kafkatest.Main(m)
}

// httpClient keeps no connection, whose goroutines would count as leaks.
var httpClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: kafkatest.Patience}

// rig is the shared broker and a registry.
type rig struct {
	*kafkatest.Broker
	registry string
}

func shared(t *testing.T) rig {
	t.Helper()
	return rig{kafkatest.Shared(t), kafkatest.Registry(t)}
}

// on returns the commands that name the broker, the registry and a topic.
func (r rig) on(topic string) string {
	return fmt.Sprintf("-SRV %s -REGISTRY %s -TP %s ", r.Addr(), r.registry, topic)
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return kafkatest.Command(t, kafkatest.Binary(t), args...)
}

func (r rig) client(t *testing.T) *sr.Client {
	t.Helper()
	client, err := sr.NewClient(sr.URLs(r.registry), sr.HTTPClient(httpClient))
	must(t, err)
	return client
}

func (r rig) produce(t *testing.T, topic string, rows []row) {
	t.Helper()
	var records []*kgo.Record
	for _, row := range rows {
		records = append(records, &kgo.Record{Topic: topic, Key: row.Key, Value: row.Value, Headers: row.Headers})
	}
	r.Produce(t, records...)
}

// gets fails the test unless a GET of the topic gives the rows' JSON, and no headers.
func (r rig) gets(t *testing.T, topic, commands string, rows []row) {
	t.Helper()
	var got, want []string
	for line := range strings.Lines(string(kafkatest.Output(t, program(t, "get", "--format", "json", r.on(topic)+commands+" -QTY S -LSN 0")))) {
		var m struct{ Key, Value, Headers json.RawMessage }
		must(t, json.Unmarshal([]byte(line), &m))
		got = append(got, compact(t, m.Key), compact(t, m.Value), compact(t, m.Headers))
	}
	for _, row := range rows {
		want = append(want, row.KeyJSON, row.ValueJSON, "[]")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the GET gave (-want +got):\n%s", diff)
	}
}

// put sends the rows' JSON in a PUT that must succeed, and returns the records that it added.
func (r rig) put(t *testing.T, topic, commands string, rows []row) []*kgo.Record {
	t.Helper()
	var input strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&input, `{"key":%s,"value":%s}`+"\n", row.KeyJSON, row.ValueJSON)
	}
	before := r.Ends(t, topic)[0]
	cmd := program(t, "put", "--format", "json", r.on(topic)+commands)
	cmd.Stdin = strings.NewReader(input.String())
	kafkatest.Output(t, cmd)
	records := r.ReadAll(t, topic)[before:]
	if len(records) != len(rows) {
		t.Fatalf("the PUT wrote %d messages, want %d", len(records), len(rows))
	}
	return records
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
