package schemas

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/testkit"
)

// row is a message as Python encodes it, and the JSON that stands for it.
type row struct {
	Key       []byte             `json:"key"`
	Value     []byte             `json:"value"`
	Headers   []kgo.RecordHeader `json:"headers"`
	KeyJSON   string             `json:"keyJSON"`
	ValueJSON string             `json:"valueJSON"`
}

type request struct {
	Op       string `json:"op"` // write, write-headers, read or compare-built-in
	Sample   string `json:"sample"`
	Registry string `json:"registry"`
	Topic    string `json:"topic"` // names the subjects
	Rows     []row  `json:"rows"`
	Folder   string `json:"folder"` // of the built-in Protobuf imports
}

// judge is testdata/judge.py. One process serves all the tests, since it takes seconds to load.
type judge struct {
	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
	stderr   testkit.Buffer
}

var sharedJudge = sync.OnceValues(func() (*judge, error) {
	j := &judge{}
	cmd := exec.Command(cmp.Or(os.Getenv("KAFKA_TEST_PYTHON"), "python3"), "testdata/judge.py")
	cmd.Env = append(os.Environ(), "TZ=UTC", "no_proxy=*") // fastavro takes local timestamps to be in the machine's zone
	cmd.Stderr = &j.stderr
	apache.DieWithParent(cmd)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	j.requests, j.replies = json.NewEncoder(stdin), json.NewDecoder(stdout)
	if j.replies.Decode(&struct{}{}) != nil {
		return nil, fmt.Errorf("%w\n%s", cmd.Wait(), &j.stderr)
	}
	kafkatest.AtExit(func() {
		stdin.Close()
		_ = cmd.Wait() // the tests have had its answers
	})
	return j, nil
})

// python returns the judge. Without it the test is skipped on kfake, where only Go is needed, and fails on real Kafka.
func python(t *testing.T) *judge {
	t.Helper()
	j, err := sharedJudge()
	if err != nil {
		stop := t.Skipf
		if kafkatest.IsReal() {
			stop = t.Fatalf
		}
		stop("needs Confluent's Python client (make judge installs it, and KAFKA_TEST_PYTHON names it): %v", err)
	}
	return j
}

func (j *judge) ask(t *testing.T, r request) []row {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	var reply struct {
		Rows  []row
		Error string
	}
	if err := errors.Join(j.requests.Encode(r), j.replies.Decode(&reply)); err != nil || reply.Error != "" {
		t.Fatalf("Python, asked to %s %s: %v\n%s%s", r.Op, r.Sample, err, reply.Error, &j.stderr)
	}
	for i, row := range reply.Rows {
		reply.Rows[i].ValueJSON = compact(t, []byte(row.ValueJSON))
	}
	return reply.Rows
}

// reads fails the test unless Python finds the sample in the records.
func (j *judge) reads(t *testing.T, registry, sample string, records []*kgo.Record) {
	t.Helper()
	r := request{Op: "read", Sample: sample, Registry: registry, Topic: records[0].Topic}
	for _, record := range records {
		r.Rows = append(r.Rows, row{Key: record.Key, Value: record.Value})
	}
	j.ask(t, r)
}

// compact keeps the order of fields and every digit, which a comparison of decoded JSON would not.
func compact(t *testing.T, text []byte) string {
	t.Helper()
	var out bytes.Buffer
	if err := json.Compact(&out, text); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return out.String()
}
