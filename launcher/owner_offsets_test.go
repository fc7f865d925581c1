//go:build unix

package launcher_test

import (
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// rolledRows returns what each visible file holds.
func (o office) rolledRows() (rows []string) {
	for _, name := range o.glob("outbox/out*") {
		text, err := os.ReadFile(o.path("outbox/" + name))
		must(o.t, err)
		rows = append(rows, words(string(text))...)
	}
	return rows
}

// The offsets share a transaction with the counter, so one that is refused takes the others with it.
func TestNoNumberRepeatsWhenOneOffsetOfACommitIsRefused(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.ForState(t).Proxied(t)
	o := newOffice(rigOn(t, broker, 2))
	o.put(0, "a")
	o.put(1, "b")
	o.counting("kafka: -SRV $SRV -TP $IN -GID $GROUP -QTY S -LSN 0", toRolled)
	refusal := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.TxnOffsetCommit), Edit: func(_ kmsg.Request, reply kmsg.Response) {
		reply.(*kmsg.TxnOffsetCommitResponse).Topics[0].Partitions[1].ErrorCode = kerr.OffsetMetadataTooLarge.Code
	}})
	equal(t, "whether the run fails", o.spawn("run", o.path("map.yaml")).Wait() != nil, true)
	equal(t, "the refusals", refusal.Hits(), 1)
	equal(t, "the visible rows", len(o.rolledRows()), 0)

	must(t, o.spawn("run", o.path("map.yaml")).Wait())
	if rows := o.rolledRows(); !slices.Equal(rows, words("1a 2b")) && !slices.Equal(rows, words("1b 2a")) {
		t.Errorf("the files hold %q", rows)
	}
}
