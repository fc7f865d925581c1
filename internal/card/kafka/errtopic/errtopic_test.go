package errtopic_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
)

var order = header.Message{
	Topic: "orders", Partition: 2, Offset: 41, Timestamp: 1700000000123, Key: []byte("c-7"), Value: []byte(`{"id":1}`),
	Headers: []header.Field{{Key: []byte("error.topic"), Value: []byte("the sender's own")}},
}

// version1 returns a failed message and a commit report as users have them stored. The file never changes.
func version1(t *testing.T) (failed, report header.Message) {
	data, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	reader := header.NewReader(bytes.NewReader(data), header.Options{Format: header.JSON})
	for _, m := range []*header.Message{&failed, &report} {
		if err := reader.Read(m); err != nil {
			t.Fatal(err)
		}
		*m = m.Clone()
		m.Offset, m.Timestamp = 0, 0
	}
	return failed, report
}

func TestVersion1IsWhatWeWrite(t *testing.T) {
	failed, report := version1(t)
	got := []header.Message{
		errtopic.Message(&order, errtopic.Failure{Watch: "billing", Code: 30, Reason: "unknown customer", Attempts: 3}),
		errtopic.CommitReport("orders", 2, 42, 1700000000123, errtopic.Failure{Code: 12, Reason: "denied", Attempts: 1}),
	}
	if diff := cmp.Diff([]header.Message{failed, report}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRestoreGivesBackTheMessageWithItsOwnHeaders(t *testing.T) {
	failed, report := version1(t)
	want := order
	want.Offset, want.Timestamp = 0, 0
	got, ok, err := errtopic.Restore(&failed)
	if diff := cmp.Diff(want, got); diff != "" || !ok || err != nil {
		t.Errorf("ok %t, error %v:\n%s", ok, err, diff)
	}
	if _, ok, err := errtopic.Restore(&report); ok || err != nil {
		t.Errorf("a commit report gave %t, %v", ok, err)
	}
	failed.Headers[1].Value = []byte("2")
	for want, m := range map[string]*header.Message{"no error.version": &order, `error.version is "2"`: &failed} {
		if _, ok, err := errtopic.Restore(m); ok || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error about %q, got %t, %v", want, ok, err)
		}
	}
}
