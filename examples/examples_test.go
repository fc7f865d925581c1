//go:build unix

// Package examples_test runs the commands of README.md as they stand there.
package examples_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// outcome is what an example leaves behind.
type outcome struct {
	prints string              // part of its standard output
	topics map[string][]string // "key value" for each message
}

var outcomes = map[string]outcome{
	"invoice": {
		prints: `"customer":"Sierra Cold Storage"`,
		topics: map[string][]string{
			"invoices": {
				`C001 {"id":1001,"customer":"Harbour Freight Lines","total":60.27}`,
				`C002 {"id":1002,"customer":"Nordlicht Möbel, GmbH","total":1247.50}`,
				`C003 {"id":1003,"customer":"Sierra Cold Storage","total":87.00}`,
			},
			"alerts-emea": {` {"id":1002,"customer":"Nordlicht Möbel, GmbH","total":1247.50}`},
		},
	},
	"csv-to-topic": {topics: map[string][]string{"shipments": {
		`S-0001 {"shipment":"S-0001","consignee":"Harbour Freight Lines","postcode":"07105","weight_kg":120.50}`,
		`S-0002 {"shipment":"S-0002","consignee":"Nordlicht Möbel, GmbH","postcode":"01067","weight_kg":1840}`,
		`S-0003 {"shipment":"S-0003","consignee":"Sierra \"Cold\" Storage","postcode":"89431","weight_kg":7.25}`,
	}}},
	"folder-to-topic": {prints: "monday.csv\nfolder-to-topic/inbox/tuesday.csv: line 3: ", topics: map[string][]string{"goods-received": {
		`PAL-80 {"sku":"PAL-80","quantity":3,"file":"monday.csv"}`,
		`CRT-40 {"sku":"CRT-40","quantity":2,"file":"monday.csv"}`,
	}}},
	"topic-to-csv":   {prints: "invoice,amount,reference\n1001,60.27,\"March, first half\"\n1002,-1247.50,\"'=1+1\"\n"},
	"hourly-csv":     {prints: "\"id\",\"customer\",\"total\"\r\n\"1001\",\"Harbour Freight Lines\",\"60.27\"\r\n\"1002\",\"Nordlicht Möbel, GmbH\",\"1247.50\"\r\n"},
	"daily-total":    {prints: `"sales":2,"amount":147.27}`},
	"nightly-export": {prints: "id,customer,exported\n1001,Harbour Freight Lines,"},
	"xml-to-json": {prints: `{"order":"PO-0042","buyer":"Nordlicht Möbel & Co","sku":"PAL-80","amount":59.97}
{"order":"PO-0042","buyer":"Nordlicht Möbel & Co","sku":"CRT-40","amount":499.10}
`},
	"debezium": {topics: map[string][]string{"customer-rows": {
		`7 {"id":7,"name":"Sierra Cold Storage","credit":5000.00,"deleted":false}`,
		`3 {"id":3,"name":"Harbour Freight Lines","credit":0.00,"deleted":true}`,
	}}},
	"enrich-and-deliver": {prints: "3 passed, 0 failed\n"},
	"topic-to-table": {
		prints: "id,customer,cents\n1001,C001,55907\n1003,C003,24955\n",
		topics: map[string][]string{"web-orders-failed": {` {"id":1002,"customer":"C002","lines":[{"sku":"PAL-80","quantity":0}]}`}},
	},
	"debezium-to-table": {prints: "id,name,country\n7,Sierra Cold Storage,US\n"},
	"outbox-to-topic": {topics: map[string][]string{
		"order-events": {
			`C001 {"order":1001,"customer":"Harbour Freight Lines","total":60.27,"due":"2026-03-31"}`,
			`C003 {"order":1003,"customer":"Sierra Cold Storage","total":87.00,"due":"2026-04-01"}`,
		},
	}},
	"avro-to-protobuf": {prints: `{"id":1001,"customer":"C001","total":60.27,"placed":"2026-03-01T08:00:00.000Z","note":null}
{"id":1002,"customer":"C002","total":1247.50,"placed":"2026-03-01T08:30:00.000Z","note":"by rail"}
{"order_id":1001,"gross":71.72,"due":"2026-03-31T08:00:00Z"}
{"order_id":1002,"gross":1484.53,"due":"2026-03-31T08:30:00Z"}
`},
	"routing": {topics: map[string][]string{
		"returns-north":  {`1001 {"order":1001,"warehouse":"north"}`, `1004 {"order":1004,"warehouse":"north"}`},
		"returns-south":  {`1002 {"order":1002,"warehouse":"south"}`},
		"returns-failed": {` {"order":1003,"warehouse":"north and south"}`},
	}},
	"resent-orders": {topics: map[string][]string{"accepted-orders": {
		` {"partner":"harbour","id":"PO-7","total":60.27}`,
		` {"partner":"nordlicht","id":"PO-7","total":1247.50}`,
		` {"partner":"harbour","id":"PO-8","total":87.00}`,
	}}},
	"invoice-numbers": {topics: map[string][]string{
		"numbered-invoices": {
			` {"number":"INV-000001","order":1001,"net":100.00,"vat":19.00}`,
			` {"number":"INV-000002","order":1003,"net":87.00,"vat":17.40}`,
			` {"number":"INV-000003","order":1004,"net":1247.50,"vat":237.03}`,
		},
		"shipped-orders-failed": {` {"id":1002,"country":"XX","net":10.00}`},
	}},
	"edi-orders": {prints: "AK9*A*2*2*2~\nSE*8*0001~\nGE*1*1~\nIEA*1*000000001~\n", topics: map[string][]string{"purchase-orders": {
		`PO-0042 {"id":"PO-0042","from":"HARBOUR","city":"Elizabeth","total":559.07}`,
		`PO-0043 {"id":"PO-0043","from":"HARBOUR","city":"Newark","total":87.00}`,
	}}},
	"edi-invoices":      {prints: "TDS*1999~\nCTT*1~\nSE*6*0001~\nGE*1*500000000~\nIEA*1*500000000~\n"},
	"mainframe-extract": {topics: map[string][]string{"postings": {` {"account":"A1","amount":12.50}`}}},
	"bank-file":         {prints: "HPAYER01 00000000\nDA1      00001250\nDB2      00010000\nT        00011250\n"},
	"shell-program": {topics: map[string][]string{
		"edi-lines":  {" PO-0042,PAL-80,3", " PO-0042,CRT-40,2"},
		"edi-failed": {" ST*850*0002~BEG*00*SA*PO-0043**20260301~PO1*1*12*EA*7.25**VP*ICE-05~"},
	}},
	"python-program": {topics: map[string][]string{
		"gross-invoices": {
			` {"id": 1001, "country": "GB", "net": "60.27", "vat": "12.05", "gross": "72.32"}`,
			` {"id": 1003, "country": "DE", "net": "1247.50", "vat": "237.03", "gross": "1484.53"}`,
		},
		"net-invoices-failed": {` {"id": 1002, "country": "XX", "net": "10.00"}`},
	}},
}

var (
	section     = regexp.MustCompile("(?s)\n## ([a-z-]+):.*?```sh\n(.*?)```")
	namedInText = regexp.MustCompile(`(?:-TP|-ETP|-GID|-TID|state:)(?: [a-z][a-z-]*)+`)
)

func TestEachExampleDoesWhatTheReadmeShows(t *testing.T) {
	t.Parallel()
	examples := os.DirFS(".")
	readme, err := fs.ReadFile(examples, "README.md")
	if err != nil {
		t.Fatal(err)
	}
	scripts := map[string]string{}
	for _, match := range section.FindAllStringSubmatch(string(readme), -1) {
		scripts[match[1]] = match[2]
	}
	for name := range outcomes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("python3"); err != nil && name == "python-program" {
				t.Skip("python3 is not installed")
			}
			if scripts[name] == "" {
				t.Fatal("README.md has no commands for it")
			}
			runExample(t, examples, name, scripts[name], outcomes[name])
		})
	}
}

func runExample(t *testing.T, examples fs.FS, name, script string, want outcome) {
	broker := kafkatest.Shared(t)
	prefix, registry := broker.Name(t)+"-", kafkatest.FakeRegistry(t).URL()
	// The broker is shared, so the example gets topics and groups of its own.
	adapt := func(text string) string {
		text = strings.NewReplacer("localhost:9092", broker.Addr(), "http://localhost:8081", registry).Replace(text)
		return namedInText.ReplaceAllStringFunc(text, func(names string) string { return strings.ReplaceAll(names, " ", " "+prefix) })
	}
	cmd := kafkatest.Command(t, "sh", "-ec", adapt(script))
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), kafkatest.SearchPath(t))
	copyExample(t, examples, name, cmd.Dir, adapt)

	if printed := string(kafkatest.Output(t, cmd)); !strings.Contains(printed, want.prints) {
		t.Errorf("it printed\n%s\nwithout\n%s", printed, want.prints)
	}
	for topic, messages := range want.topics {
		var got []string
		for _, record := range broker.ReadAll(t, prefix+topic) {
			got = append(got, string(record.Key)+" "+string(record.Value))
		}
		if diff := cmp.Diff(messages, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", topic, diff)
		}
	}
}

func copyExample(t *testing.T, examples fs.FS, name, to string, adapt func(string) string) {
	err := fs.WalkDir(examples, name, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"inbox", "archive", "rejected", "outbox"}, entry.Name()): // left by someone who tried the example
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(filepath.Join(to, path), 0o700)
		case entry.Name() == "payments.csv", strings.Contains(entry.Name(), "totals.csv"), strings.Contains(entry.Name(), ".db"): // left by someone who tried the example
			return nil
		}
		text, err := fs.ReadFile(examples, path)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, path), []byte(adapt(string(text))), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
}
