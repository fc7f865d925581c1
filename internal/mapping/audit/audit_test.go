package audit

import (
	"os"
	"testing"
)

func TestVersion1IsWhatWeWrite(t *testing.T) {
	records := []Record{
		{ID: "4711", From: "orders:2-57", FirstFrom: "orders:2-41", Outcome: Mapped, Together: 2, Outputs: []Destination{{"topic", "invoices", 1}, {"table", "sales", 3}}},
		{From: "inbox/a.csv", Outcome: SetAside, Code: 8},
	}
	var keys, values string
	for _, r := range records {
		r.Map, r.Digest = "billing", "sha256:00"
		key, value, err := r.Encode()
		if err != nil {
			t.Fatal(err)
		}
		keys += string(key) + "\n"
		values += string(value) + "\n"
	}
	golden, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	if values != string(golden) || keys != "4711\ninbox/a.csv\n" {
		t.Errorf("the keys are\n%sand the values\n%s", keys, values)
	}
}
