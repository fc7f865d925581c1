//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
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

func TestNoNumberRepeatsOrIsLostWhenTheOffsetsChangeAfterAKill(t *testing.T) {
	t.Parallel()
	const input = "kafka: -SRV $SRV -TP $IN -GID $GROUP%s -QTY S -LSN 0 -AP session.timeout.ms=2000 heartbeat.interval.ms=100"
	for _, c := range []struct{ step, newGroup, want string }{
		{"recorded", "", "1b"},
		{"committed", "", "1a 2b"},
		{"recorded", "-new", "1a 2b"},
		{"committed", "-new", "1a 2b"},
	} {
		t.Run(c.step+c.newGroup, func(t *testing.T) {
			t.Parallel()
			broker, proxy := kafkatest.ForState(t).Proxied(t)
			o := newOffice(rigOn(t, broker, 1))
			o.put(0, "a")
			o.counting(fmt.Sprintf(input, ""), toRolled)
			rule := commitSteps[c.step]
			rule.Skip = 1 // the owner's mark
			stopped := proxy.Inject(rule)
			p := o.spawn("run", o.path("map.yaml"))
			kafkatest.Await(t, "the step", stopped.Hit())
			must(t, p.Process.Kill())
			_ = p.Wait()
			equal(t, "the hidden files", len(o.glob("outbox/.*.part")), 1)

			o.put(0, "b")
			kafkatest.Retry(t, "a move past the first message", func() error {
				return o.Admin(t).CommitAllOffsets(t.Context(), o.group, kadm.Offsets{o.in: {0: {Topic: o.in, At: 1, LeaderEpoch: -1}}})
			})
			o.counting(fmt.Sprintf(input, c.newGroup), toRolled)
			must(t, o.spawn("run", o.path("map.yaml")).Wait())
			equal(t, "the rows", o.rolledRows(), words(c.want))
		})
	}
}
