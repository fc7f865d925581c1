package catchup

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// The file is a record as users have it stored, and never changes.
func TestVersion1IsReadAndWritten(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := Record{Version: 1, Active: "metrics-b", Switches: 3, Since: time.Date(2026, 1, 2, 3, 4, 5, 678e6, time.UTC)}
	if got, err := parseRecord(stored); err != nil || got != want {
		t.Errorf("read %+v, %v", got, err)
	}
	if written, err := json.Marshal(want); err != nil || !bytes.Equal(written, bytes.TrimSpace(stored)) {
		t.Errorf("wrote %s, %v", written, err)
	}
	if _, err := parseRecord([]byte(`{"version":2,"active":"metrics-a"}`)); err == nil || !strings.Contains(err.Error(), "version is 2") {
		t.Errorf("a later version gave %v", err)
	}
}
