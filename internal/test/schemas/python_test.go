package schemas

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
)

// sample names one of judge.py's, and the files in testdata that hold its schemas.
type sample struct {
	name, kind, key, value string
	message                string // a Protobuf message other than the file's first
}

var samples = []sample{
	{name: "avro", kind: "avro", key: "key.avsc", value: "order.avsc"},
	{name: "avro-logical", kind: "avro", key: "key.avsc", value: "logical.avsc"},
	{name: "protobuf", kind: "protobuf", key: "key.proto", value: "order.proto"},
	{name: "protobuf-nested", kind: "protobuf", key: "key.proto", value: "order.proto", message: "shop.Part.Serial"},
	{name: "protobuf-after-map", kind: "protobuf", key: "key.proto", value: "event.proto", message: "shop.Event.Paid"},
	{name: "protobuf-known", kind: "protobuf", key: "key.proto", value: "event.proto"},
	{name: "protobuf-extension", kind: "protobuf", key: "key.proto", value: "ticket.proto"},
	{name: "json", kind: "json", key: "key.json", value: "order.json"},
}

func (s sample) handling() string { return fmt.Sprintf("-KHM %[1]s -VHM %[1]s ", s.kind) }

func (s sample) messageType() string {
	if s.message == "" {
		return ""
	}
	return " -VTYPE " + s.message
}

func TestWeReadWhatPythonWritesAndPythonReadsUs(t *testing.T) {
	judge, r := python(t), shared(t)
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			topic := r.Topic(t, 1)
			rows := judge.ask(t, request{Op: "write", Sample: s.name, Registry: r.registry, Topic: topic})
			r.produce(t, topic, rows)
			r.gets(t, topic, s.handling(), rows)

			// With no schema of its own, the PUT takes the subject's latest, which is Python's.
			records := r.put(t, topic, s.handling()+s.messageType(), rows)
			judge.reads(t, r.registry, s.name, records)
			for i, record := range records {
				if !bytes.Equal(record.Key, rows[i].Key) && s.kind != "json" { // Python spaces its JSON
					t.Errorf("key %d is %x, which may go to another partition than Python's %x", i, record.Key, rows[i].Key)
				}
				// Python's values do not say which branch of a union was written.
				if !bytes.Equal(record.Value, rows[i].Value) && s.kind == "avro" {
					t.Errorf("value %d is\n%x\nand Python's is\n%x", i, record.Value, rows[i].Value)
				}
			}
		})
	}
}

func TestPythonReadsTheSchemasThatWeRegister(t *testing.T) {
	judge, r := python(t), shared(t)
	elsewhere := kafkatest.FakeRegistry(t).URL()
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			topic := r.Topic(t, 1)
			rows := judge.ask(t, request{Op: "write", Sample: s.name, Registry: elsewhere, Topic: topic})
			files := fmt.Sprintf("-KSCHEMA testdata/%[1]s/%s -VSCHEMA testdata/%[1]s/%[3]s", s.kind, s.key, s.value)
			judge.reads(t, r.registry, s.name, r.put(t, topic, s.handling()+files+s.messageType(), rows))
			r.gets(t, topic, s.handling()+s.messageType(), rows)
		})
	}
}

func TestTheBuiltInImportsAreGooglesAndConfluents(t *testing.T) {
	python(t).ask(t, request{Op: "compare-built-in", Folder: "../../schema/protobuf/include"})
}

func TestOneTopicMixesTheThreeTypes(t *testing.T) {
	judge, r := python(t), shared(t)
	theirs, ours := r.Topic(t, 1), r.Topic(t, 1)
	var all []row
	for _, name := range []string{"avro", "protobuf", "json"} {
		subject := theirs + "-" + name
		rows := judge.ask(t, request{Op: "write", Sample: name, Registry: r.registry, Topic: subject})
		r.produce(t, theirs, rows)
		all = append(all, rows...)
		commands := fmt.Sprintf("-KHM schema -VHM schema -KSUBJECT %[1]s-key -VSUBJECT %[1]s-value", subject)
		judge.reads(t, r.registry, name, r.put(t, ours, commands, rows))
	}
	r.gets(t, theirs, "-KHM schema -VHM schema", all)
	r.gets(t, ours, "-KHM schema -VHM schema", all)

	insistent := program(t, "get", "--format", "json", r.on(theirs)+"-VHM avro -QTY S -LSN 0")
	said, _ := insistent.CombinedOutput() // the exit code says how it ended
	if code := insistent.ProcessState.ExitCode(); code != exitBadInput || !strings.Contains(strings.ToLower(string(said)), "protobuf") {
		t.Errorf("-VHM avro met Protobuf, and ended with code %d:\n%s", code, said)
	}
}

const exitBadInput = 8

// Apicurio has no GUIDs, so this runs against srfake on either broker.
func TestWeReadSchemaIDsInHeaders(t *testing.T) {
	judge, r := python(t), rig{kafkatest.Shared(t), kafkatest.FakeRegistry(t).URL()}
	topic := r.Topic(t, 1)
	var all []row
	for _, s := range samples {
		all = append(all, judge.ask(t, request{Op: "write-headers", Sample: s.name, Registry: r.registry, Topic: topic + s.name})...)
	}
	if len(all[0].Headers) != 2 {
		t.Fatalf("Python wrote the headers %q", all[0].Headers)
	}
	r.produce(t, topic, all)
	r.gets(t, topic, "-KHM schema -VHM schema", all)
}

func TestAnIncompatibleSchemaFailsThePutWithTheRegistrysReason(t *testing.T) {
	kafkatest.NeedReal(t)
	r := shared(t)
	topic, file := r.Topic(t, 1), filepath.Join(t.TempDir(), "order.avsc")
	put := func(fields, value string) (string, error) {
		must(t, os.WriteFile(file, []byte(orderSchema(fields)), 0o600))
		cmd := program(t, "put", "--format", "lines", r.on(topic)+"-VHM avro -VSCHEMA "+file)
		cmd.Stdin = strings.NewReader(value + "\n")
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	if said, err := put("", `{"id":1}`); err != nil {
		t.Fatalf("the first version: %v\n%s", err, said)
	}
	must(t, r.client(t).SetCompatibility(t.Context(), sr.SetCompatibility{Level: sr.CompatBackward}, topic+"-value")[0].Err)

	said, err := put(`,{"name":"note","type":"string"}`, `{"id":2,"note":"x"}`)
	if err == nil || !strings.Contains(said, topic+"-value") || !strings.Contains(said, "Incompatible artifact") {
		t.Errorf("a new field without a default: %v\n%s", err, said)
	}
	if said, err := put(optionalNote, `{"id":3}`); err != nil {
		t.Fatalf("a new field with a default: %v\n%s", err, said)
	}
	got := kafkatest.Output(t, program(t, "get", "--format", "lines", r.on(topic)+"-VHM avro -VSCHEMA "+file+" -QTY S -LSN 0"))
	if want := `{"id":1,"note":""}` + "\n" + `{"id":3,"note":""}` + "\n"; string(got) != want {
		t.Errorf("read with the new version, the topic holds\n%s", got)
	}
}
