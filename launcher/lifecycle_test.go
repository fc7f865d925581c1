package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// stall is a map that says when it has started, and then waits at a gate.
func stall(started *journal, g gate) mapFunc {
	return func(ctx context.Context, e *launcher.Event) error {
		started.add(value(e))
		return errors.Join(g.pass(ctx), copyEvent(ctx, e))
	}
}

func TestStoppingFinishesTheRunningEventAndLeavesTheGroup(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a", "b")
	started, g := new(journal), make(gate)
	l := start(t, r.watch("", "-TID $GROUP", stall(started, g)))
	started.await(t, 1)
	l.cancel()
	l.awaitState(launcher.StateStopping)
	time.Sleep(50 * time.Millisecond) // time in which nothing may be cancelled
	close(g)
	must(t, l.wait())
	equal(t, "outputs", r.values(r.out), started.all())
	equal(t, "offsets", r.Committed(t, r.group, r.in), map[int32]int64{0: int64(len(started.all()))})
	equal(t, "members", r.Members(t, r.group), 0)
	equal(t, "state", l.Status().Watches[0].State, launcher.StateStopped)
}

func TestAnEventThatOutlastsTheStopIsDropped(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"shutdown timeout", "at once"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t, 1)
			r.put(0, "a")
			started := new(journal)
			w := r.watch("-ETP $FAILED", "", stall(started, make(gate)))
			w.Retry.Attempts, w.ShutdownTimeout = 1, 100*time.Millisecond
			l := start(t, w)
			started.await(t, 1)
			if how == "at once" {
				l.Abort()
			}
			l.cancel()
			err := l.wait()
			contains(t, fmt.Sprint(err), how)
			equal(t, "exit code", fault.ExitCode(err), 1)
			equal(t, "messages", append(r.values(r.out), r.values(r.failed)...), words(""))
			equal(t, "offset", r.Committed(t, r.group, r.in)[0], 0)
		})
	}
}

func TestUntilIdleWaitsForEverythingToBeProcessed(t *testing.T) {
	r := newRig(t, 2)
	r.fill(0, 4, 2, 2)
	l := startWith(t, launcher.Options{UntilIdle: time.Millisecond}, r.watch("", "", func(ctx context.Context, e *launcher.Event) error {
		time.Sleep(300 * time.Millisecond)
		return copyEvent(ctx, e)
	}))
	must(t, l.wait())
	r.checkExactlyOnce(4)
}

func TestPauseAndResume(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a")
	runs := new(journal)
	l := start(t, r.watch("", "", failOn("nothing", runs)))
	l.awaitMessages(1)
	must(t, l.Pause("test"))
	r.put(0, "b", "c")
	status := l.await("the messages to be read", func(s launcher.WatchStatus) bool {
		return s.Partitions[0].Lag == 2 && s.Partitions[0].LagSeconds > 0
	})
	equal(t, "state", status.State, launcher.StatePaused)
	equal(t, "members", r.Members(t, r.group), 1)
	equal(t, "runs", runs.all(), words("a"))

	must(t, l.Resume(""))
	status = l.awaitMessages(3)
	equal(t, "timed runs", status.RunTimes.Count, 3)
	equal(t, "runs within a minute", status.RunTimes.Buckets[len(status.RunTimes.Buckets)-1], launcher.Bucket{UpToSeconds: 60, Count: 3})
	if err := l.Pause("other"); !errors.Is(err, launcher.ErrUnknownWatch) {
		t.Errorf("pausing an unknown watch gave %v", err)
	}

	l.stop()
	var states []string
	for line := range strings.Lines(l.log.String()) {
		if !strings.Contains(line, "no offset is stored") {
			states = append(states, strings.TrimPrefix(strings.Fields(line)[2], "msg="))
		}
	}
	equal(t, "log", states, words("starting assigned running paused running stopping stopped"))
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	r := newRig(t, 1)
	dir := t.TempDir()
	load := func(name, suffix, unused string) launcher.Watch {
		path := filepath.Join(dir, name+".yaml")
		text := `{inputs: [{name: order, format: text, kafka: "-SRV $SRV -TP $IN -GID $GROUP-NAME -AOR earliest"}],
			outputs: [{name: out, format: text, kafka: "-SRV $SRV -TP $OUT", rule: 'order.value + "SUFFIX"'}]}`
		text = strings.NewReplacer("NAME", name, "SUFFIX", suffix, "\t", " ").Replace(r.expand(text))
		must(t, os.WriteFile(path, []byte(text), 0o600))
		m, err := launcher.LoadMap(path, "", commands.Resources{"unused": unused})
		must(t, err)
		return launcher.Watch{Name: name, Map: m}
	}
	l := start(t, load("changed", "-old", "1"), load("kept", "-kept", "1"), load("removed", "-removed", "1"))
	r.put(0, "a")
	kafkatest.Eventually(t, "three outputs", func() bool { return len(r.values(r.out)) == 3 })
	must(t, l.Pause("changed"))

	if err := l.Reload(load("kept", "-kept", "1"), launcher.Watch{Name: "bad"}); err == nil {
		t.Fatal("a watch without a map was accepted")
	}
	equal(t, "watches after a bad reload", len(l.Status().Watches), 3)

	must(t, l.Reload(load("changed", "-new", "2"), load("kept", "-kept", "2")))
	equal(t, "members of the removed watch's group", r.Members(t, r.group+"-removed"), 0)
	r.put(0, "b")
	kafkatest.Eventually(t, "four outputs", func() bool { return len(r.values(r.out)) == 4 })
	l.awaitState(launcher.StatePaused)
	must(t, l.Resume("changed"))
	l.awaitMessages(2)
	equal(t, "outputs", r.values(r.out)[3:], words("b-kept b-new"))
	equal(t, "starts of the kept watch", strings.Count(l.log.String(), "msg=starting watch=kept"), 1)
}

func TestAReloadThatCouldNotStartStopsNothing(t *testing.T) {
	r := newRig(t, 1)
	dir := t.TempDir()
	load := func(table, overrides, offsetFile string) launcher.Watch {
		// With a named partition, the running watch would end if the trial took over its -TID.
		text := `{inputs: [{name: order, format: text, kafka: "-SRV $SRV -TP $IN:0 -GID $GROUP -AOR earliest"},
 {name: names, file: names.csv, format: csv, index: id}],
 outputs: [{name: out, format: text, kafka: "-SRV $SRV -TP $OUT -TID $GROUP", rule: "names[order.value].name"}]}`
		must(t, os.WriteFile(filepath.Join(dir, "map.yaml"), []byte(r.expand(text)), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "names.csv"), []byte(table), 0o600))
		m, err := launcher.LoadMap(filepath.Join(dir, "map.yaml"), overrides, nil)
		must(t, err)
		return launcher.Watch{Name: "w", Map: m, OffsetFile: offsetFile}
	}
	const table = "id,name\n1,old\n"
	l := start(t, load(table, "", ""))
	l.awaitPartitions(1)

	contains(t, fmt.Sprint(l.Reload(load("code,name\n1,bad\n", "", ""))), "no field id")
	contains(t, fmt.Sprint(l.Reload(load(table, "-OE1", filepath.Join(dir, "none", "offsets.json")))), "offsets.json")
	contains(t, fmt.Sprint(l.Reload(load(table, "-IAKAFKA1 '-SP SSL -TSL none.pem'", ""))), "none.pem")
	r.put(0, "1")
	l.awaitMessages(1)
	equal(t, "starts", strings.Count(l.log.String(), "msg=starting"), 1)

	must(t, l.Reload(load("id,name\n1,new\n", "", "")))
	r.put(0, "1")
	l.awaitMessages(2)
	equal(t, "outputs", r.values(r.out), words("old new"))
	equal(t, "transaction markers", r.Ends(t, r.out)[0]-2, 2)
}

func TestWatchesThatCouldLoseMessagesAreRefused(t *testing.T) {
	t.Parallel()
	watch := func(input, output string, change func(*launcher.Watch)) launcher.Watch {
		consumer, err := commands.ParseConsumer("-SRV localhost -TP in "+input, commands.Options{})
		must(t, err)
		producer, err := commands.ParseProducer("-SRV localhost -TP out "+output, commands.Options{})
		must(t, err)
		w := launcher.Watch{Name: "w", Map: launcher.Func(consumer, copyEvent, producer)}
		if change != nil {
			change(&w)
		}
		return w
	}
	inFile := func(w *launcher.Watch) { w.OffsetFile = "offsets.json" }
	for want, watches := range map[string][]launcher.Watch{
		"no watches":              nil,
		"nowhere to keep offsets": {watch("", "", nil)},
		"-OCS auto":               {watch("-GID g -OCS auto", "", nil)},
		"from being saved":        {watch("-OCS never", "", inFile)},
		"part of a transaction":   {watch("", "-TID t", inFile)},
		"ordered by key":          {watch("-GID g -LMM", "", func(w *launcher.Watch) { w.Order = launcher.ByKey })},
		"unknown order":           {watch("-GID g", "", func(w *launcher.Watch) { w.Order = "random" })},
		"negative":                {watch("-GID g", "", func(w *launcher.Watch) { w.Workers = -1 })},
		"not a name":              {watch("-GID g", "", func(w *launcher.Watch) { w.Name = "a b" })},
		"two watches are named":   {watch("-GID g", "", nil), watch("-GID h", "", nil)},
		"in one file":             {watch("", "", inFile), watch("", "", func(w *launcher.Watch) { inFile(w); w.Name = "v" })},
		"neither would get all":   {watch("-GID g", "", nil), watch("-GID g", "", func(w *launcher.Watch) { w.Name = "v" })},
		"its own error topic": {watch("-GID g", "", func(w *launcher.Watch) {
			w.Map = launcher.Func(&commands.Consumer{Topics: []commands.Topic{{Name: "in"}}, Group: "g", ErrorTopic: "in"}, copyEvent)
		})},
	} {
		_, err := launcher.New(launcher.Options{}, watches...)
		contains(t, fmt.Sprint(err), want)
		equal(t, "exit code", fault.ExitCode(err), 56)
	}
}
