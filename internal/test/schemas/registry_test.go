package schemas

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kafka-adapter/internal/test/kafkatest"
)

const exitSourceDown = 12

// withOwnRegistry returns a rig whose registry the test may seed and intercept.
func withOwnRegistry(t *testing.T) (rig, *srfake.Registry) {
	t.Helper()
	registry := kafkatest.FakeRegistry(t)
	return rig{kafkatest.Shared(t), registry.URL()}, registry
}

// outcome is how a run of the program ended.
type outcome struct {
	code         int
	output, said string
}

func attempt(t *testing.T, input string, args ...string) outcome {
	t.Helper()
	var said strings.Builder
	cmd := program(t, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &said
	output, err := cmd.Output()
	if !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	return outcome{cmd.ProcessState.ExitCode(), string(output), said.String()}
}

func (o outcome) expect(t *testing.T, code int, output string, said ...string) {
	t.Helper()
	if o.code != code || o.output != output {
		t.Errorf("got code %d and %q, want %d and %q; it said: %s", o.code, o.output, code, output, o.said)
	}
	for _, words := range said {
		if !strings.Contains(o.said, words) {
			t.Errorf("%q is missing from: %s", words, o.said)
		}
	}
}

func (r rig) getLines(t *testing.T, topic, commands string) outcome {
	t.Helper()
	return attempt(t, "", "get", "--format", "lines", r.on(topic)+"-QTY S -LSN 0 "+commands)
}

func saved(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func recordOf(name, field, typ string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[{"name":%q,"type":%q}]}`, name, field, typ)
}

func (r rig) registerWithReference(t *testing.T, subject, schema, reference string) int {
	t.Helper()
	references := []sr.SchemaReference{{Name: reference, Subject: reference, Version: 1}}
	id, err := r.client(t).RegisterSchema(t.Context(), subject, sr.Schema{Schema: schema, References: references}, -1, -1)
	must(t, err)
	return id
}

func TestASchemaThatCannotBeUsedStopsTheWorkAndBlamesNoMessage(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{
		"it does not compile": `{"schemaType":"PROTOBUF","schema":"message {"}`,
		"a reference is gone": `{"schema":"\"Gone\"","references":[{"name":"Gone","subject":"Gone","version":1}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, registry := withOwnRegistry(t)
			registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
				if request.URL.Path == "/schemas/ids/77" {
					fmt.Fprint(w, reply)
				}
				return request.URL.Path == "/schemas/ids/77"
			})
			in, out, failed := r.Topic(t, 1), r.Topic(t, 1), r.Topic(t, 1)
			good := r.register(t, in+"-value", orderSchema(""))
			r.Produce(t, kafkatest.Records(in, order(good, 1), order(77, 0), order(good, 3))...)
			for _, mode := range []string{"fail", "skip", "bytes"} {
				group := r.Name(t)
				r.getLines(t, in, "-VHM schema -AOR earliest -GID "+group+" -DFM "+mode).expect(t, exitSourceDown, `{"id":1}`+"\n", "schema id 77", "cannot be used")
				if committed := r.Committed(t, group, in)[0]; committed > 1 {
					t.Errorf("under -DFM %s the group is at offset %d", mode, committed)
				}
			}

			w := r.newWatch(t)
			w.in, w.out, w.failed = in, out, failed
			attempt(t, "", "watch", "--listen", w.control, "--put", w.on(w.out), w.on(w.in)+"-VHM schema -AOR earliest -GID "+w.group+" -ETP "+w.failed).
				expect(t, exitSourceDown, "", "cannot be used")
			w.setNothingAside(t)
			if committed := r.Committed(t, w.group, in)[0]; committed > 1 {
				t.Errorf("the watch's group is at offset %d", committed)
			}
		})
	}
}

func TestAnIDAndItsReferencesAreReadInTheContextOfTheTopicsSubject(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	stock, payments := r.Topic(t, 1), r.Topic(t, 1)
	r.register(t, "Amount", recordOf("Amount", "pieces", "long"))
	id := r.registerWithReference(t, stock+"-value", recordOf("Stock", "count", "Amount"), "Amount")
	r.register(t, ":.eu:Amount", recordOf("Amount", "cents", "long"))
	if other := r.registerWithReference(t, ":.eu:"+payments+"-value", recordOf("Payment", "sum", "Amount"), "Amount"); other != id {
		t.Fatalf("the ids are %d and %d, and should collide", id, other)
	}
	r.Produce(t, kafkatest.Records(stock, order(id, 7))...)
	r.Produce(t, kafkatest.Records(payments, order(id, 50))...)
	const count, sum = `{"count":{"pieces":7}}` + "\n", `{"sum":{"cents":50}}` + "\n"

	got := r.getLines(t, stock+","+payments, "-VHM avro")
	if got.output != sum+count {
		got.expect(t, 0, count+sum)
	}

	found, err := r.client(t).SchemaByVersion(t.Context(), ":.eu:"+payments+"-value", 1)
	must(t, err)
	byGUID := r.Topic(t, 1)
	r.Produce(t, &kgo.Record{Topic: byGUID, Value: []byte{100}, Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: guidReference(t, found.GUID)}}})
	r.getLines(t, byGUID, "-VHM avro").expect(t, 0, sum)

	attempt(t, sum, "put", r.on(payments)+fmt.Sprint("-VHM avro -AP use.schema.id=", id)).expect(t, 0, "")

	// A copy has no subject, so the URL names its context.
	copied, inContext := r.Topic(t, 1), rig{r.Broker, r.registry + "/contexts/.eu"}
	r.Produce(t, kafkatest.Records(copied, order(id, 50))...)
	inContext.getLines(t, copied, "-VHM avro").expect(t, 0, sum)

	// An error topic has no subject, so replay's rule goes by the topic that the message came from.
	failed := r.Topic(t, 1)
	failing := saved(t, t.TempDir(), "fail.map.yaml", fmt.Sprintf(`inputs: [{name: payment, kafka: %q}]
outputs: [{file: "-", format: json, rule: FAIL("not yet")}]`, r.on(payments)+"-VHM avro -SYNC -QTY 1 -LSN 0 -GID "+r.Name(t)+" -ETP "+failed))
	attempt(t, "", "run", failing).expect(t, 0, "")
	replayed := attempt(t, "", "replay", "--execute", "--where", "value.sum.cents == 50", r.on(failed)+"-VHM avro")
	replayed.expect(t, 0, "sent 1 message to "+payments+"\n")
}

func guidReference(t *testing.T, guid string) (reference []byte) {
	t.Helper()
	_, err := fmt.Sscanf("01"+strings.ReplaceAll(guid, "-", ""), "%x", &reference)
	must(t, err)
	return reference
}

func TestImportsAreRegisteredInTheirParentsContext(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	topic, dir := r.Topic(t, 1), t.TempDir()
	r.register(t, "Amount", recordOf("Amount", "pieces", "long"))
	saved(t, dir, "amount.avsc", recordOf("Amount", "cents", "long"))
	file := saved(t, dir, "payment.avsc", recordOf("Payment", "sum", "Amount"))
	const sum = `{"sum":{"cents":50}}` + "\n"
	attempt(t, sum, "put", r.on(topic)+"-VHM avro -VSCHEMA "+file+" -VSUBJECT :.eu:"+topic+"-value").expect(t, 0, "")
	r.getLines(t, topic, "-VHM avro").expect(t, 0, sum)
}

func TestASoftDeletedReferenceIsStillRead(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	topic := r.Topic(t, 1)
	r.register(t, "Amount", recordOf("Amount", "cents", "long"))
	id := r.registerWithReference(t, topic+"-value", recordOf("Payment", "sum", "Amount"), "Amount")
	for _, subject := range []string{topic + "-value", "Amount"} {
		_, err := r.client(t).DeleteSubject(t.Context(), subject, sr.SoftDelete)
		must(t, err)
	}
	r.Produce(t, kafkatest.Records(topic, order(id, 50))...)
	r.getLines(t, topic, "-VHM avro").expect(t, 0, `{"sum":{"cents":50}}`+"\n")
}

// lag has the registry answer "not found" to the first requests of each path, though it takes registrations.
func lag(registry *srfake.Registry, requests int) {
	var mu sync.Mutex
	asked := map[string]int{}
	registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		asked[request.URL.Path]++
		if strings.HasSuffix(request.URL.Path, "/versions") || asked[request.URL.Path] > requests {
			return false
		}
		http.Error(w, `{"error_code":40401,"message":"not found"}`, http.StatusNotFound)
		return true
	})
}

func TestARegistrationThroughAFollowerThatLags(t *testing.T) {
	t.Parallel()
	r, registry := withOwnRegistry(t)
	lag(registry, 3)
	topic, dir := r.Topic(t, 1), t.TempDir()
	saved(t, dir, "amount.avsc", recordOf("Amount", "cents", "long"))
	file := saved(t, dir, "payment.avsc", recordOf("Payment", "sum", "Amount"))
	attempt(t, `{"sum":{"cents":50}}`, "put", r.on(topic)+"-VHM avro -VSCHEMA "+file).expect(t, 0, "")
	if got := kafkatest.Values(r.ReadAll(t, topic)); len(got) != 1 || got[0] != order(2, 50) {
		t.Errorf("the PUT wrote %q", got)
	}
	attempt(t, "", "schemas", "register", "--subject", "other", "--file", file, "-REGISTRY", r.registry).
		expect(t, 0, file+" is version 1 of other, with id 2\n")
}

func TestApicuriosOwnFormsAreNamed(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	id := r.register(t, "orders", orderSchema(""))
	long := []byte{0, 0, 0, 0, 0, 0, 0, byte(id)}
	for words, record := range map[string]*kgo.Record{
		"id of 8 bytes": {Value: slices.Concat([]byte{0}, long, []byte{2})},
		// This datum begins as a prefix does, and must not be taken for one.
		"header apicurio.value.globalId": {Value: []byte(order(id, 1)), Headers: []kgo.RecordHeader{{Key: "apicurio.value.globalId", Value: long}}},
	} {
		record.Topic = r.Topic(t, 1)
		r.Produce(t, record)
		r.getLines(t, record.Topic, "-VHM avro").expect(t, exitBadInput, "", "Apicurio's own form", words, "apicurio.registry.as-confluent=true")
	}
}

func TestFieldsThatAContractEncryptsAreNotWrittenInTheClear(t *testing.T) {
	t.Parallel()
	r, registry := withOwnRegistry(t)
	topic := r.Topic(t, 1)
	rules := &sr.SchemaRuleSet{DomainRules: []sr.SchemaRule{{Name: "pii", Type: "ENCRYPT", Mode: sr.SchemaRuleModeWriteRead, Tags: []string{"PII"}}}}
	registry.SeedSchema(topic+"-value", 1, 1, sr.Schema{Schema: orderSchema(""), SchemaRuleSet: rules})
	const targetDown = 9
	attempt(t, `{"id":1}`, "put", r.on(topic)+"-VHM avro").expect(t, targetDown, "", "encrypts")
}
