package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

const (
	cooperative      = " -AP partition.assignment.strategy=cooperative-sticky"
	consumerProtocol = " -AP group.protocol=consumer"
)

// startCopier starts a launcher that copies in to out in transactions.
func startCopier(t *testing.T, b *kafkatest.Broker, in, out, group, protocol string) *process {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "m.yaml"), fmt.Appendf(nil, `
inputs: [{name: m, kafka: "-SRV %[1]s -TP %[2]s -GID %[3]s -AOR earliest %[5]s heartbeat.interval.ms=200"}]
outputs: [{kafka: "-SRV %[1]s -TP %[4]s -TID %[3]s", rule: m.value}]
`, b.Addr(), in, group, out, protocol), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "l.yaml"), []byte("watches: [{name: w, map: m.yaml}]"), 0o600))
	return launch(t, kafkatest.Command(t, kafkatest.Binary(t), "launch", filepath.Join(dir, "l.yaml")))
}

// Under the classic protocol the member that joins first leads, and so computes the others' shares.
func TestLaunchersShareAGroupWithAJavaMember(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	for name, c := range map[string]struct {
		javaJoinsAt  int
		ours, theirs string
	}{
		"cooperative, Java leads": {0, cooperative, "CooperativeStickyAssignor"},
		"cooperative, we lead":    {1, cooperative, "CooperativeStickyAssignor"},
		"consumer":                {1, consumerProtocol, "consumer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.ours == consumerProtocol {
				kafkatest.NeedConsumerProtocol(t)
			}
			const partitions, batch = 6, 12
			in, out, group := b.Topic(t, partitions), b.Topic(t, 1), b.Name(t)
			sent := 0
			send := func() {
				spread(t, b, in, partitions, numbered(sent, batch))
				sent += batch
			}
			// Messages keep arriving while partitions move.
			awaitMembers := func(count int) {
				kafkatest.Eventually(t, "the group to settle", func() bool { send(); return b.Members(t, group) == count })
			}
			awaitCommits := func() {
				kafkatest.Eventually(t, "the group to commit all", func() bool {
					var committed int64
					for _, offset := range b.Committed(t, group, in) {
						committed += offset
					}
					return committed == int64(sent)
				})
			}
			judge := startJava(t, b)
			var launchers []*process
			for i := range 3 {
				if i == c.javaJoinsAt {
					judge.send("join " + group + " " + in + " " + c.theirs + "\n")
				} else {
					launchers = append(launchers, startCopier(t, b, in, out, group, c.ours))
				}
				awaitMembers(i + 1)
			}
			read := judge.stdout.Lines()
			kafkatest.Eventually(t, "Java to read beside both launchers", func() bool { send(); return judge.stdout.Lines() > read })
			launchers[0].interrupt()
			awaitMembers(2)
			awaitCommits() // Java does not commit if it closes during a rebalance
			theirs := judge.finish()[in]
			awaitMembers(1)
			awaitCommits()
			launchers[1].interrupt()

			all := kafkatest.Values(b.ReadAll(t, out))
			for _, m := range theirs {
				all = append(all, string(m.Value))
			}
			slices.Sort(all)
			if !slices.Equal(all, sorted(numbered(0, sent))) {
				t.Errorf("%d messages were sent; Java had %d and the launchers %d, with %d distinct values",
					sent, len(theirs), len(all)-len(theirs), len(slices.Compact(slices.Clone(all))))
			}
		})
	}
}

func TestABrokerWithoutTheConsumerProtocolGetsTheClassicOne(t *testing.T) {
	t.Parallel()
	kafkatest.NeedConsumerProtocol(t)
	for name, cripple := range map[string]func(*kafkatest.Proxy){
		"it is unknown": func(p *kafkatest.Proxy) {
			p.LimitVersions(map[kmsg.Key]int16{kmsg.ConsumerGroupHeartbeat: faultproxy.Unserved})
		},
		"it is turned off": func(p *kafkatest.Proxy) {
			p.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.ConsumerGroupHeartbeat), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.UnsupportedVersion)})
			p.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.ConsumerGroupDescribe), Times: faultproxy.Always, Edit: func(_ kmsg.Request, reply kmsg.Response) {
				reply.(*kmsg.ConsumerGroupDescribeResponse).Groups[0].ErrorCode = kerr.UnsupportedVersion.Code
			}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			topic, group := b.Topic(t, 1), b.Name(t)
			commands := "-TP " + topic + " -GID " + group + consumerProtocol
			const warning = "so the classic protocol is used"
			equal(t, "a warning from check while the broker has it", strings.Contains(checkCluster(t, b, commands).succeeds(), warning), false)

			cripple(proxy)
			equal(t, "a warning from check", strings.Contains(checkCluster(t, b, commands).succeeds(), warning), true)
			b.Produce(t, kafkatest.Records(topic, "a", "b")...)
			reader := start(t, b, "get", "lines", commands+" -QTY S -LSN 0")
			equal(t, "the messages", reader.succeeds(), "a\nb\n")
			equal(t, "the warnings", strings.Count(reader.stderr.String(), warning), 1)
			equal(t, "the offset", b.Committed(t, group, topic)[0], 2)
		})
	}
}
