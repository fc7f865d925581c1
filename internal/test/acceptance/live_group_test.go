package acceptance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// liveGroup is a group that another client can join, with one of Kafka's group protocols.
type liveGroup struct {
	*kafkatest.Broker
	t                        *testing.T
	protocol, in, out, group string
}

func eachGroupProtocol(t *testing.T, test func(*testing.T, *liveGroup)) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			if protocol == "consumer" {
				kafkatest.NeedConsumerProtocol(t)
			}
			b := kafkatest.Shared(t)
			g := &liveGroup{Broker: b, t: t, protocol: protocol, in: b.Topic(t, 1), out: b.Topic(t, 1), group: b.Name(t)}
			b.Produce(t, kafkatest.Records(g.in, "a")...)
			test(t, g)
		})
	}
}

// join adds a member, and returns how it leaves.
func (g *liveGroup) join() (leave func()) {
	assigned := make(chan struct{}, 1)
	options := []kgo.Opt{
		kgo.ConsumerGroup(g.group), kgo.ConsumeTopics(g.in), kgo.DisableAutoCommit(), kgo.Balancers(kgo.RangeBalancer()),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) {
			select {
			case assigned <- struct{}{}:
			default:
			}
		}),
	}
	if g.protocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	member := g.Client(g.t, options...)
	kafkatest.Await(g.t, "the member's assignment", assigned)
	if kafkatest.HasKafka(g.t, "4.0") { // before that, every group is classic
		listed, err := g.Admin(g.t).ListGroupsByType(kafkatest.Context(g.t), []string{g.protocol})
		must(g.t, err)
		equal(g.t, "the group's protocol is "+g.protocol, listed[g.group].Group, g.group)
	}
	return member.Close
}

func (g *liveGroup) verb(args ...string) *process {
	return launch(g.t, kafkatest.Command(g.t, kafkatest.Binary(g.t), args...))
}

// files writes a map that copies partition 0 in transactions, and a launcher file for it.
func (g *liveGroup) files() (mapFile, launcherFile string) {
	dir := g.t.TempDir()
	mapFile, launcherFile = filepath.Join(dir, "m.yaml"), filepath.Join(dir, "l.yaml")
	must(g.t, os.WriteFile(mapFile, fmt.Appendf(nil, `
inputs: [{name: m, kafka: "-SRV %[1]s -TP %[2]s:0 -GID %[3]s -AOR earliest"}]
outputs: [{kafka: "-SRV %[1]s -TP %[4]s -TID %[3]s", rule: m.value}]
`, g.Addr(), g.in, g.group, g.out), 0o600))
	must(g.t, os.WriteFile(launcherFile, []byte("watches: [{name: w, map: m.yaml}]"), 0o600))
	return mapFile, launcherFile
}

func TestALiveGroupIsCountedAndItsOffsetsAreLeftAlone(t *testing.T) {
	eachGroupProtocol(t, func(t *testing.T, g *liveGroup) {
		leave := g.join()
		commands := "-SRV " + g.Addr() + " -TP " + g.in + " -GID " + g.group
		if report := g.verb("check", commands).succeeds(); !strings.Contains(report, "1 member now") {
			t.Errorf("check says:\n%s", report)
		}
		mapFile, launcherFile := g.files()
		for _, args := range [][]string{
			{"offsets", "set", commands, "--to", "latest"},
			{"offsets", "set", commands, "--to", "latest", "--execute"},
			{"run", mapFile},
			{"launch", launcherFile},
		} {
			refused := g.verb(args...)
			refused.await("the refusal of "+args[0], func() bool { return strings.Contains(refused.stderr.String(), "has live members") })
		}
		equal(t, "the group's offsets", len(g.Committed(t, g.group, g.in)), 0)

		leave()
		g.verb("run", mapFile).succeeds()
		equal(t, "the offsets of the group, now idle", g.Committed(t, g.group, g.in), g.Ends(t, g.in))
	})
}

func TestAWatchOnNamedPartitionsStopsWhenItsGroupComesToLife(t *testing.T) {
	eachGroupProtocol(t, func(t *testing.T, g *liveGroup) {
		_, launcherFile := g.files()
		watch := g.verb("launch", launcherFile)
		watch.await("the first commit", func() bool { return g.Committed(t, g.group, g.in)[0] == 1 })
		g.join()
		g.Produce(t, kafkatest.Records(g.in, "b")...)
		equal(t, "exit code", watch.wait(), exitSourceDown)
		watch.said("has live members")
		equal(t, "the group's offset", g.Committed(t, g.group, g.in)[0], 1)
		equal(t, "the output", values(stored(t, g.Broker, g.out)), []string{"a"})
	})
}
