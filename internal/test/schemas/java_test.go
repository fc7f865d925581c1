package schemas

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apicurio"
)

// invoices returns those of AvroJudge.java as lines of JSON, with the given amounts.
func invoices(amounts ...string) string {
	const shared = `{"id":"123e4567-e89b-12d3-a456-426614174000",%s,"due":"1969-12-31","cutoff":"23:59:59.999999",` +
		`"amount":%s,"state":"PAID","notes":{"de":["Möbel"]}}` + "\n"
	var lines strings.Builder
	for i, own := range []string{
		`"total":59.90,"rate":-12345678901234567890.1230,"term":{"months":1,"days":2,"milliseconds":3},"sent":"2026-01-02T03:04:05.678901234Z"`,
		`"total":-0.01,"rate":0,"term":{"months":0,"days":0,"milliseconds":4294967295},"sent":"1970-01-01T00:00:00.000000000Z"`,
		`"total":0.00,"rate":0.128,"term":{"months":0,"days":0,"milliseconds":0},"sent":"1970-01-01T00:00:01.000000000Z"`,
	} {
		fmt.Fprintf(&lines, shared, own, amounts[i])
	}
	return lines.String()
}

// The test is not parallel, since Apicurio fails registrations that come at once.
func TestJavaReadsOurAvroAndWeReadJavas(t *testing.T) {
	kafkatest.NeedReal(t)
	r := shared(t)
	ours, theirs := r.Topic(t, 1), r.Topic(t, 1)

	put := program(t, "put", "--format", "lines", r.on(ours)+"-VHM avro -VSCHEMA testdata/java/invoice.avsc")
	put.Stdin = strings.NewReader(invoices("9007199254740993", "0.1234567890123", "0.5"))
	kafkatest.Output(t, put)

	ctx, cancel := context.WithTimeout(t.Context(), 5*kafkatest.Patience)
	defer cancel()
	judge, err := apicurio.Java(ctx, "testdata/java/AvroJudge.java", r.Direct().Addr(), apicurio.OwnAPI(r.registry), ours, theirs)
	must(t, err)
	kafkatest.Output(t, judge)

	got := kafkatest.Output(t, program(t, "get", "--format", "lines", r.on(theirs)+"-VHM avro -QTY S -LSN 0"))
	want := invoices(`{"long":9007199254740993}`, `{"double":0.1234567890123}`, `{"float":0.5}`)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("the GET gave (-want +got):\n%s", diff)
	}
	const prefixSize = 5
	written := r.ReadAll(t, ours)
	for i, record := range r.ReadAll(t, theirs) {
		if !bytes.Equal(written[i].Value[prefixSize:], record.Value[prefixSize:]) {
			t.Errorf("value %d is\n%x\nand Java's is\n%x", i, written[i].Value, record.Value)
		}
	}
}
