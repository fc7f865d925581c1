//go:build unix

package launcher_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// billingMap makes an invoice of each message. Its first letter is the partner.
const billingMap = `
state: $GROUP
inputs: [{kafka: "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest -ETP $FAILED", format: text}]
outputs:
  - %s
    format: x12
    control: {from: 1, to: %d}
    rule: |
      {ISA: {ISA05: "ZZ", ISA06: "SELLER", ISA07: "ZZ", ISA08: in1.value[0:1]},
       GS: {GS01: "IN", GS08: "004010"}, ST: {ST01: "810"}, BIG: {BIG01: in1.value}}`

// summarise gives each interchange as its number and its invoices, such as 1=a1,a2.
func summarise(t testing.TB, texts []string) string {
	var summaries []string
	for _, text := range texts {
		x, err := check.ParseInterchange(text)
		must(t, err)
		summaries = append(summaries, fmt.Sprint(x.Number, "=", strings.ReplaceAll(strings.Join(slices.Concat(x.Sets...), ","), "BIG*", "")))
	}
	return strings.Join(summaries, " ")
}

func TestControlNumbersOnKafkaCountForEachPartnerWithoutAGap(t *testing.T) {
	t.Parallel()
	o := newOffice(rigOn(t, kafkatest.ForState(t), 1))
	o.out = o.Topic(t, 1, "max.message.bytes=2000")
	tooLarge, random := make([]byte, 6000), rand.New(rand.NewPCG(1, 0))
	for i := range tooLarge {
		tooLarge[i] = 'a' + byte(random.IntN(26))
	}
	for _, values := range [][]string{{"a1", "b1", "a*", "a" + string(tooLarge), "a2"}, {"b2", "a3", "a4"}} {
		watch := o.watchOf(fmt.Sprintf(billingMap, toInvoices, 3))
		watch.Retry = launcher.Retry{Attempts: 1}
		o.put(0, values...)
		l := start(t, watch)
		o.awaitDrained()
		l.stop()
	}
	equal(t, "the interchanges", summarise(t, o.values(o.out)), "1=a1 1=b1 2=a2 2=b2 3=a3 1=a4")
	equal(t, "the number that failed", len(o.values(o.failed)), 2)
}

func TestAFailedCommitLeavesNoGapOrRepeatInRolledInterchanges(t *testing.T) {
	for name, rule := range map[string]faultproxy.Rule{
		"aborted":   {Answer: faultproxy.Failing(kerr.TransactionAbortable)},
		"timed out": {Answer: faultproxy.Failing(kerr.InvalidProducerEpoch)},
		"not heard": {Reply: faultproxy.Drop},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker, proxy := kafkatest.ForState(t).Proxied(t)
			o := newOffice(rigOn(t, broker, 1))
			l := start(t, o.watchOf(fmt.Sprintf(billingMap, "file: outbox/bill.edi\n    roll: {records: 2}", 99)))
			rule.Keys = faultproxy.On(kmsg.EndTxn)
			// The first failure meets a commit that adds to a file, and the second one that begins a file.
			for i, value := range []string{"a1", "a2", "a3", "b1", "a4"} {
				if i == 1 || i == 2 {
					defer kafkatest.Await(t, "the failure", proxy.Inject(rule).Hit())
				}
				o.put(0, value)
				o.awaitDrained()
			}
			l.stop()
			paths, err := filepath.Glob(o.path("outbox/bill-*"))
			must(t, err)
			var texts []string
			for _, path := range paths {
				text, err := os.ReadFile(path)
				must(t, err)
				texts = append(texts, string(text))
			}
			// A failure may close the open file.
			if got := summarise(t, texts); got != "1=a1,a2 2=a3 1=b1 3=a4" && got != "1=a1 2=a2,a3 1=b1 3=a4" && got != "1=a1 2=a2 3=a3 1=b1 4=a4" {
				t.Errorf("the files are %s", got)
			}
		})
	}
}

func TestControlThatCouldNotBeKeptIsRefused(t *testing.T) {
	o := newOffice(newRig(t, 1))
	counting := o.expand(fmt.Sprintf(billingMap, toInvoices, 9))
	for text, want := range map[string]string{
		strings.Replace(counting, "state:", "#", 1):                                                                "this map has none",
		counting + "\n  - {file: b.edi, roll: {records: 1}, format: x12, control: {from: 10, to: 20}, rule: out1}": "has another range",
	} {
		o.write("map.yaml", text)
		_, err := launcher.LoadMap(o.path("map.yaml"), "", nil)
		contains(t, fmt.Sprint(err), want)
	}
}
