//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

const (
	ownedTopic  = `kafka: "-SRV $SRV -TP $IN -GID $GROUP -AP session.timeout.ms=2000 heartbeat.interval.ms=100 metadata.max.age.ms=200"`
	ownedFolder = `file: "inbox/*.txt", done: archive, settle: 0s`
	toInvoices  = `kafka: "-SRV $SRV -TP $OUT -TID any"`
	toRolled    = `file: outbox/out.txt, roll: {records: 1}`
	countingMap = `
state: $GROUP
inputs: [{%s, format: text}]
outputs: [{%s, format: text, rule: 'string(next("invoice")) + in1.value'}]`
)

// office is a folder for maps that number their messages.
type office struct{ *inbox }

func newOffice(r *rig) office { return office{newInbox(r, usualCard)} }

func (o office) stateTopic() string { return o.group + ".state" }

func (o office) watchOf(text string) launcher.Watch {
	o.write("map.yaml", o.expand(text))
	return o.load()
}

func (o office) counting(input, output string) launcher.Watch {
	return o.watchOf(fmt.Sprintf(countingMap, input, output))
}

func (o office) awaitOutput(want string) {
	o.t.Helper()
	kafkatest.Eventually(o.t, "the output "+want, func() bool { return len(o.values(o.out)) >= len(words(want)) })
	equal(o.t, "the output", o.values(o.out), words(want))
}

func (o office) deleteState() {
	_, err := o.Admin(o.t).DeleteTopic(kafkatest.Context(o.t), o.stateTopic())
	must(o.t, err)
}

func (r *running) awaitStandby() {
	r.t.Helper()
	r.await("standing by", func(s launcher.WatchStatus) bool { return strings.Contains(s.Reason, "standing by") })
}

func (r *running) failsWith(text string) {
	r.t.Helper()
	err := r.wait()
	if err == nil {
		r.t.Fatalf("it ended without the error %q", text)
	}
	contains(r.t, fault.Describe(err), text)
}

func TestAStandbyTakesOverFromAFrozenOwner(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.ForState(t).Proxied(t)
	r := rigOn(t, broker, 3)
	o := newOffice(r)
	frozen := start(t, o.counting(ownedTopic, toInvoices))
	r.Broker = r.Direct()
	frozen.awaitPartitions(3)
	standby := start(t, o.counting(ownedTopic, toInvoices))
	standby.awaitStandby()
	equal(t, "the standby's warnings", strings.Count(standby.log.String(), "WARN"), 0)
	o.put(0, "a")
	o.awaitOutput("1a")
	equal(t, "the readings of the state", strings.Count(frozen.log.String(), "read the state"), 1)

	// It freezes with a number drawn and sent, and its commit on the way.
	thaw := proxy.Inject(faultproxy.Rule{Keys: []kmsg.Key{kmsg.EndTxn}, Request: faultproxy.Hold})
	o.put(1, "b")
	kafkatest.Await(t, "the commit", thaw.Hit())
	silence := proxy.Silence()
	standby.awaitPartitions(3)
	standby.awaitMessages(1)
	o.put(2, "c")
	o.awaitOutput("1a 2b 3c")

	silence.Remove()
	thaw.Remove()
	proxy.Cut()
	frozen.awaitStandby()
	standby.stop()
	o.put(0, "d")
	o.awaitOutput("1a 2b 3c 4d")
	o.awaitDrained()
}

func TestAFoldersOwnerIsFencedAndGivesUpTheLock(t *testing.T) {
	t.Parallel()
	o := newOffice(rigOn(t, kafkatest.ForState(t), 1))
	first := start(t, o.counting(ownedFolder, toInvoices))
	o.write("inbox/1.txt", "a\nb\n")
	o.awaitOutput("1a 2b")
	second := start(t, o.counting(ownedFolder, toInvoices))
	second.awaitStandby()

	// Another takes the id, and gives out a number that the first does not know of.
	client := o.Client(t, kgo.TransactionalID(o.stateTopic()))
	must(t, client.BeginTransaction())
	counter := &kgo.Record{Topic: o.stateTopic(), Key: []byte("counter:invoice"), Value: []byte(`{"version":1,"last":10}`)}
	must(t, client.ProduceSync(t.Context(), counter).FirstErr())
	must(t, client.EndTransaction(t.Context(), kgo.TryCommit))

	o.write("inbox/2.txt", "c\n")
	o.awaitOutput("1a 2b 11c")
	contains(t, first.log.String(), "another process has become the owner")
}

func TestALostStateTopicStopsTheWatch(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{"topic": ownedTopic, "folder": ownedFolder} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(newRig(t, 1))
			output := strings.Replace(toInvoices, "-TID", "-AP metadata.max.age.ms=200 -TID", 1)
			running := start(t, o.counting(input, output))
			o.put(0, "a")
			o.write("inbox/1.txt", "a\n")
			o.awaitOutput("1a")
			o.deleteState()
			running.failsWith("which held this map's state, is gone")

			o.put(0, "b")
			o.write("inbox/2.txt", "b\n")
			start(t, o.counting(input, output)).failsWith("is gone")
			o.CreateTopic(t, o.stateTopic(), 1, "cleanup.policy=compact")
			start(t, o.counting(input, output)).failsWith("was deleted and created again")
			o.awaitOutput("1a")
		})
	}
}

func TestAStateTopicMustBeCompacted(t *testing.T) {
	o := newOffice(newRig(t, 1))
	o.CreateTopic(t, o.stateTopic(), 1)
	start(t, o.counting(ownedTopic, toInvoices)).failsWith("set cleanup.policy=compact")
}

func TestExpiredOffsetsAndANewGroupResendNothing(t *testing.T) {
	o := newOffice(newRig(t, 2))
	step := func(input string, partition int32, value, want string) {
		t.Helper()
		o.put(partition, value)
		running := start(t, o.counting(input, toInvoices))
		running.awaitMessages(1)
		running.stop()
		o.awaitOutput(want)
	}
	step(ownedTopic, 0, "a", "1a")
	_, err := o.Admin(t).DeleteOffsets(t.Context(), o.group, kadm.TopicsSet{o.in: {0: {}, 1: {}}})
	must(t, err)
	step(ownedTopic, 1, "b", "1a 2b")
	step(strings.Replace(ownedTopic, "$GROUP", "$GROUP-new -AOR latest", 1), 0, "c", "1a 2b 3c")
	step(ownedTopic, 1, "d", "1a 2b 3c 4d")
}

func TestAnOwnerNeedsTheNoteOfItsRolledFiles(t *testing.T) {
	o := newOffice(newRig(t, 1))
	o.put(0, "a")
	running := start(t, o.counting(ownedTopic, toRolled))
	running.awaitMessages(1)
	running.stop()

	elsewhere := strings.Replace(toRolled, "outbox", "elsewhere", 1)
	o.put(0, "b")
	for range 2 { // the first attempt leaves no note that the second could take for it
		start(t, o.counting(ownedTopic, elsewhere)).failsWith("give every launcher the same folder")
	}
	o.Produce(t, &kgo.Record{Topic: o.stateTopic(), Key: []byte("note:.out.txt.roll.note")})
	running = start(t, o.counting(ownedTopic, elsewhere))
	running.awaitMessages(1)
	running.stop()
	text, err := os.ReadFile(o.path("elsewhere/" + o.glob("elsewhere/out*")[0]))
	must(t, err)
	equal(t, "the file", string(text), "2b\n")
}

func TestMembersWithAndWithoutStateWaitForEachOther(t *testing.T) {
	o := newOffice(newRig(t, 2))
	plain := fmt.Sprintf("inputs: [{%s, format: text}]\noutputs: [{%s, format: text, rule: in1.value}]", ownedTopic, toInvoices)
	waits := func(r *running, why string) {
		t.Helper()
		r.await(why, func(s launcher.WatchStatus) bool { return strings.Contains(s.Reason, why) })
	}
	old := start(t, o.watchOf(plain))
	old.awaitPartitions(2)
	owner := start(t, o.counting(ownedTopic, toInvoices))
	waits(owner, "its members share their partitions")
	old.stop()
	owner.awaitPartitions(2)
	old = start(t, o.watchOf(plain))
	waits(old, "it has one owner")
	owner.stop()
	old.awaitPartitions(2)
}

func TestAPatternPassesOverStateButNotOverItsNamesakes(t *testing.T) {
	o := newOffice(newRig(t, 1))
	devices := o.group + ".devices.state"
	o.CreateTopic(t, devices, 1)
	o.Produce(t, kafkatest.Records(devices, "a")...)
	running := start(t, o.counting(strings.Replace(ownedTopic, "$IN", "$GROUP.*", 1), toInvoices))
	o.awaitOutput("1a")
	equal(t, "the partitions", len(running.awaitMessages(1).Partitions), 1)
}

func TestStateThatCouldNotBeKeptIsRefused(t *testing.T) {
	o := newOffice(newRig(t, 1))
	with := func(commands string) string { return `kafka: "-SRV $SRV -TP $IN -GID $GROUP ` + commands + `"` }
	inFile := o.counting(with(""), toRolled)
	inFile.OffsetFile = o.path("offsets.json")
	twin := o.counting(ownedFolder, toInvoices)
	twin.Name = "twin"
	for want, watches := range map[string][]launcher.Watch{
		"group.protocol=consumer":       {o.counting(with("-AP group.protocol=consumer"), toInvoices)},
		"-OCS never":                    {o.counting(with("-OCS never"), toInvoices)},
		"-OCS auto":                     {o.counting(with("-OCS auto"), toRolled)},
		"-TP names one":                 {o.counting(`kafka: "-SRV $SRV -TP $IN:0 -GID g"`, toInvoices)},
		"writes to the map's own state": {o.counting(with(""), `kafka: "-SRV $SRV -TP $GROUP.state -TID t"`)},
		"-ETP is the map's own state":   {o.counting(with("-ETP $GROUP.state"), toInvoices)},
		"reads the map's own state":     {o.counting(`kafka: "-SRV $SRV -TP $GROUP.state -GID g"`, toInvoices)},
		"before the commit":             {o.counting(with(""), `kafka: "-SRV 127.0.0.1:1 -TP out -TID t"`)},
		"together with the map's state": {inFile},
		"which only one can own":        {o.counting(with(""), toInvoices), twin},
	} {
		_, err := launcher.New(launcher.Options{}, watches...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
}

func TestALostStateTopicShowsWithoutTheOffsets(t *testing.T) {
	o := newOffice(newRig(t, 1))
	running := start(t, o.counting(ownedTopic, toInvoices))
	o.put(0, "a")
	o.awaitOutput("1a")
	running.stop()
	o.deleteState()
	newGroup := strings.Replace(ownedTopic, "$GROUP", "$GROUP-new", 1)
	start(t, o.counting(newGroup, toInvoices)).failsWith("is gone")
	o.CreateTopic(t, o.stateTopic(), 1, "cleanup.policy=compact")
	start(t, o.counting(newGroup, toInvoices)).failsWith("was deleted and created again")
	o.awaitOutput("1a")
}

func TestAnIdleWatchRemovesWhatHasExpired(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{"topic": ownedTopic, "folder": ownedFolder} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOffice(rigOn(t, kafkatest.ForState(t), 1))
			start(t, o.counting(input+", unique: {by: in1.value, for: 1s}", toInvoices))
			o.put(0, "a")
			o.write("inbox/1.txt", "a\n")
			o.awaitOutput("1a")
			kafkatest.Eventually(t, "a tombstone", func() bool { return slices.Contains(o.values(o.stateTopic()), "") })
			o.put(0, "a")
			o.write("inbox/2.txt", "a\n")
			o.awaitOutput("1a 2a")
		})
	}
}

func TestABlockedMessageIsSentOnceToAnOutputWithoutATransaction(t *testing.T) {
	t.Parallel()
	o := newOffice(rigOn(t, kafkatest.ForState(t), 1))
	elsewhere, _ := kafkatest.Fake(t, kfake.ClusterID("elsewhere"))
	copies := elsewhere.Topic(t, 1)
	tiny := elsewhere.Topic(t, 1, "max.message.bytes=30")
	o.put(0, "a")
	running := start(t, o.watchOf(`
state: $GROUP
inputs: [{`+ownedTopic+`, format: text, unique: {by: in1.value, for: 1h}}]
outputs: [{kafka: -SRV `+elsewhere.Addr()+` -TP `+copies+`, rule: in1.value}, {kafka: -SRV `+elsewhere.Addr()+` -TP `+tiny+`, rule: in1.value}]`))
	running.await("three refusals", func(s launcher.WatchStatus) bool { return s.Counters.Failures >= 3 })
	running.stop()
	equal(t, "the output", kafkatest.Values(elsewhere.ReadAll(t, copies)), words("a"))
}

// BenchmarkTakeover times how long a message waits when the owner falls silent. The session timeout is 2 s.
func BenchmarkTakeover(b *testing.B) {
	var waited time.Duration
	for b.Loop() {
		broker, proxy := kafkatest.ForState(b).Proxied(b)
		r := rigOn(b, broker, 3)
		text := fmt.Sprintf(countingMap, ownedTopic, toInvoices)
		owner := start(b, r.watchOf(r.writeMap(text)))
		r.Broker = r.Direct()
		owner.awaitPartitions(3)
		standby := start(b, r.watchOf(r.writeMap(text)))
		standby.awaitStandby()
		silence := proxy.Silence()
		began := time.Now()
		r.put(0, "a")
		standby.awaitMessages(1)
		waited += time.Since(began)
		silence.Remove()
		proxy.Cut()
		owner.awaitStandby()
		owner.stop()
		standby.stop()
	}
	b.ReportMetric(waited.Seconds()/float64(b.N), "s-to-take-over")
}
