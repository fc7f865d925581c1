//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// inbox is a rig whose input is a folder of files with a number on each line.
type inbox struct {
	*rig
	dir string
}

const (
	usualCard  = "done: archive, failed: rejected, settle: 0s"
	numbersMap = `
inputs: [{file: "inbox/*.txt", format: text, %s}]
outputs: [{kafka: "-SRV $SRV -TP $OUT -TID $GROUP", format: text, rule: string(number(in1.value))}]`
)

func newInbox(r *rig, card string) *inbox {
	in := &inbox{rig: r, dir: r.t.TempDir()}
	must(r.t, os.Mkdir(in.path("inbox"), 0o700))
	in.write("map.yaml", r.expand(fmt.Sprintf(numbersMap, card)))
	in.write("launcher.yaml", "watches: [{name: test, map: map.yaml, retry: {attempts: 1}}]")
	return in
}

func (in *inbox) path(name string) string { return filepath.Join(in.dir, name) }

func (in *inbox) write(name, text string) {
	must(in.t, os.WriteFile(in.path(name+".tmp"), []byte(text), 0o600))
	must(in.t, os.Rename(in.path(name+".tmp"), in.path(name)))
}

func (in *inbox) load() launcher.Watch {
	loaded, err := launcher.LoadMap(in.path("map.yaml"), "", nil)
	must(in.t, err)
	return launcher.Watch{Name: "test", Map: loaded, Retry: launcher.Retry{Attempts: 1, Backoff: time.Millisecond}}
}

func (in *inbox) glob(pattern string) []string {
	paths, err := filepath.Glob(in.path(pattern))
	must(in.t, err)
	names := []string{}
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

const claims = "inbox/.kafka-adapter/claims*/*/*.txt"

// checkEnd checks that every file has left the folder, and what came of them.
func (in *inbox) checkEnd(archived, values string) {
	in.t.Helper()
	equal(in.t, "the archive", in.glob("archive/*"), words(archived))
	equal(in.t, "the files left", append(in.glob("inbox/*.txt"), in.glob(claims)...), words(""))
	equal(in.t, "the output", in.values(in.out), words(values))
}

func (r *running) awaitFiles(done, failed uint64) launcher.WatchStatus {
	r.t.Helper()
	return r.await(fmt.Sprint(done, " files done and ", failed, " failed"), func(s launcher.WatchStatus) bool {
		return s.Folder.Done == done && s.Folder.Failed == failed && s.Folder.Waiting == 0
	})
}

func TestAWatchTakesFilesAndRejectsBadOnes(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	in.write("inbox/a.txt", "1\n2\n")
	l := start(t, in.load())
	l.awaitFiles(1, 0)
	in.write("inbox/b.txt", "3\nthree\n")
	failure := l.awaitFiles(1, 1).Failures[0]
	equal(t, "the failure", []string{failure.Topic, failure.Outcome}, words("b.txt rejected"))
	contains(t, failure.Reason, "b.txt: line 2")

	must(t, l.Pause(""))
	in.write("inbox/c.txt", "4\n")
	l.await("a file to have waited", func(s launcher.WatchStatus) bool { return s.Folder.Waiting == 1 && s.Folder.WaitingSeconds > 0.5 })
	equal(t, "the folder while paused", in.glob("inbox/*.txt"), words("c.txt"))

	in.write("map.yaml", in.expand(fmt.Sprintf(numbersMap, usualCard))+" # changed")
	must(t, l.Reload(in.load()))
	must(t, l.Resume(""))
	status := l.awaitFiles(2, 1)
	equal(t, "the error topic's count", status.Counters.ErrorTopicWrites, 0)
	l.stop()
	in.checkEnd("a.txt c.txt", "1 2 4")
	equal(t, "the rejected files", in.glob("rejected/*"), words("b.txt b.txt.error"))
}

func TestWithoutFailedABadFileBlocksTheWatchUntilItIsMended(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]string{"bad data": "x\n", "a refused message": strings.Repeat("x", 3000)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.out = r.Topic(t, 1, "max.message.bytes=2000")
			in := newInbox(r, "")
			in.write("map.yaml", r.expand(`
inputs: [{file: "inbox/*.txt", format: text, done: archive, settle: 0s}]
outputs: [{kafka: "-SRV $SRV -TP $OUT -TID $GROUP", format: text, rule: 'in1.value == "x" ? FAIL("no") : in1.value'}]`))
			in.write("inbox/a.txt", bad)
			l := start(t, in.load())
			reason := l.awaitState(launcher.StateBlocked).Reason
			contains(t, reason, "inbox/a.txt")
			if strings.Contains(reason, "error topic") || strings.Contains(reason, "-ETP") {
				t.Errorf("the reason is %s", reason)
			}
			kafkatest.Eventually(t, "the file to be back", func() bool { return len(in.glob("inbox/a.txt")) == 1 })
			in.write("inbox/a.txt", "1\n")
			l.await("the mended file", func(s launcher.WatchStatus) bool { return s.Folder.Done == 1 })
			equal(t, "the output", in.values(in.out), words("1"))
		})
	}
}

func TestABadFileWhoseNameIsTakenMeanwhileIsNamedWhereItIs(t *testing.T) {
	r := newRig(t, 1)
	in := newInbox(r, "")
	in.write("map.yaml", r.expand(`
inputs: [{file: "inbox/*.txt", done: archive, settle: 0s}]
outputs: [{kafka: "-SRV $SRV -TP $OUT -TID $GROUP"}]
exec: [sh, -c, 'grep good || { test -e inbox/a.txt || { echo good >new; mv new inbox/a.txt; }; exit 1; }']`))
	in.write("inbox/a.txt", "bad")
	l := start(t, in.load())
	l.await("the newer file", func(s launcher.WatchStatus) bool {
		if _, path, found := strings.Cut(s.Reason, "so mend or remove it as "); found {
			_ = os.Remove(path) // the reason outlives the file for a moment
		}
		return s.Folder != nil && s.Folder.Done == 1
	})
	equal(t, "the output", in.values(in.out), []string{"good\n"})
}

func TestAFileIsTakenOnlyWhenItHasSettled(t *testing.T) {
	in := newInbox(newRig(t, 1), "done: archive, settle: 1h")
	in.write("inbox/a.txt", "1\n")
	must(t, os.Chtimes(in.path("inbox/a.txt"), time.Time{}, time.Now().Add(-2*time.Hour)))
	l := start(t, in.load())
	in.write("inbox/b.txt", "2\n")
	status := l.await("both files to be seen", func(s launcher.WatchStatus) bool { return s.Folder.Waiting == 2 })
	l.stop()
	if status.Folder.WaitingSeconds < 7200 || len(in.glob("inbox/*.txt")) != 2 {
		t.Errorf("the status is %+v, and the folder holds %v", status.Folder, in.glob("inbox/*"))
	}

	in.write("map.yaml", in.expand(fmt.Sprintf(numbersMap, "done: archive, settle: 500ms")))
	must(t, startWith(t, launcher.Options{UntilIdle: time.Millisecond}, in.load()).wait())
	in.checkEnd("a.txt b.txt", "1 2")
}

func TestTheStatusNamesTheFilesThatArePassedOver(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard+`, ready: "{name}.ok"`)
	in.write("inbox/A.TXT", "1\n")
	in.write("inbox/b.txt", "2\n")
	l := start(t, in.load())
	status := l.await("both files", func(s launcher.WatchStatus) bool { return s.Folder.PassedOver == 2 })
	equal(t, "the reasons", status.Folder.PassedOverReasons,
		"A.TXT: its letter case differs from *.txt; b.txt: it waits for its marker b.txt.ok")
	in.write("inbox/b.txt.ok", "")
	equal(t, "the files passed over", l.awaitFiles(1, 0).Folder.PassedOver, 1)
	in.checkEnd("b.txt b.txt.ok", "2")
}

func TestTheStatusCountsTheFilesThatHaveNoRecord(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	in.write("inbox/a.txt", "")
	in.write("inbox/b.txt", "1\n")
	in.write("inbox/c.txt", "one\n")
	equal(t, "the empty files", start(t, in.load()).awaitFiles(2, 1).Folder.Empty, 1)
	in.checkEnd("a.txt b.txt", "1")
}

func TestASecondLauncherStandsByAndTakesOver(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	first := start(t, in.load())
	first.awaitState(launcher.StateRunning)
	second := start(t, in.load())
	status := second.await("the standby", func(s launcher.WatchStatus) bool { return s.Folder.Standby })
	equal(t, "ready", status.Ready, true)
	contains(t, status.Reason, "standing by")

	run := in.spawn("run", in.path("map.yaml"))
	_ = run.Wait()
	equal(t, "the code of a run meanwhile", run.ProcessState.ExitCode(), 12)
	contains(t, run.log.String(), "another process is taking these files")

	in.write("inbox/a.txt", "1\n")
	first.awaitFiles(1, 0)
	first.stop()
	if strings.Contains(first.log.String(), "taken over") {
		t.Errorf("the first launcher was fenced:\n%s", first.log)
	}
	in.write("inbox/b.txt", "2\n")
	second.awaitFiles(1, 0)
	in.checkEnd("a.txt b.txt", "1 2")
}

func producesTo(suffix string) func(kmsg.Request) bool {
	return func(request kmsg.Request) bool {
		topics := request.(*kmsg.AddPartitionsToTxnRequest).Topics
		return len(topics) > 0 && strings.HasSuffix(topics[0].Topic, suffix)
	}
}

// commitSteps each stop a commit at one point.
var commitSteps = map[string]faultproxy.Rule{
	"claimed":       {Keys: faultproxy.On(kmsg.AddPartitionsToTxn), Request: faultproxy.Swallow},
	"messages sent": {Keys: faultproxy.On(kmsg.AddPartitionsToTxn), When: producesTo(".files"), Request: faultproxy.Swallow},
	"recorded":      {Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Swallow},
	"committed":     {Keys: faultproxy.On(kmsg.EndTxn), Reply: faultproxy.Swallow},
}

func TestAKillAtEachStepOfACommitSendsTheFileOnce(t *testing.T) {
	t.Parallel()
	for step, rule := range commitSteps {
		for verb, file := range map[string]string{"run": "map.yaml", "launch": "launcher.yaml"} {
			t.Run(verb+" "+step, func(t *testing.T) {
				r, proxy := newProxiedRig(t, 1)
				in := newInbox(r, usualCard)
				in.write("inbox/a.txt", "1\n2\n")
				kill := func(rule faultproxy.Rule) {
					stopped := proxy.Inject(rule)
					p := in.spawn(verb, in.path(file))
					kafkatest.Await(t, "the step", stopped.Hit())
					must(t, p.Process.Kill())
					_ = p.Wait()
					equal(t, "the claims", in.glob(claims), words("a.txt"))
				}
				kill(rule)
				kill(commitSteps["committed"]) // while the successor asks the register

				// The partner's next file has the same name, and the pattern has been edited.
				in.write("inbox/a.txt", "3\n")
				in.write("map.yaml", strings.Replace(in.expand(fmt.Sprintf(numbersMap, usualCard)), "*.txt", "a*.txt", 1))
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
				equal(t, "the output", in.values(in.out), words("1 2 3"))
				equal(t, "the files archived and left", []int{len(in.glob("archive/*")), len(in.glob(claims))}, []int{2, 0})
			})
		}
	}
}

// The moves of one commit follow each other too closely for a kill, so this
// stops before the first and then does by hand what a later kill would have left.
func TestAKillAmongTheMovesFinishesThem(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, usualCard)
	for name, text := range map[string]string{"a": "1\n", "b": "2\n", "c": "x\n"} {
		in.write("inbox/"+name+".txt", text)
	}
	stopped := proxy.Inject(commitSteps["committed"])
	p := in.spawn("run", in.path("map.yaml"))
	kafkatest.Await(t, "the commit", stopped.Hit())
	must(t, p.Process.Kill())
	_ = p.Wait()
	claimed, err := filepath.Glob(in.path(claims))
	must(t, err)
	for _, path := range claimed {
		if text, _ := os.ReadFile(path); string(text) == in.values(in.out)[0]+"\n" {
			must(t, os.Rename(path, in.path("archive/"+filepath.Base(path))))
		}
	}

	start(t, in.load()).await("the bad file", func(s launcher.WatchStatus) bool { return s.Folder.Failed == 1 && s.Folder.Waiting == 0 })
	equal(t, "the archive", in.glob("archive/*"), words("a.txt b.txt"))
	equal(t, "the messages", len(in.values(in.out)), 2)
	equal(t, "what is hidden", in.glob("inbox/.kafka-adapter/*/*"), words("lock owner.json"))
}

func TestACommitInDoubtIsSettledFromTheRegister(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]faultproxy.Rule{
		"lost request": {Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always, Request: faultproxy.Drop},
		"lost reply":   {Keys: faultproxy.On(kmsg.EndTxn), Times: faultproxy.Always, Reply: faultproxy.Drop},
	} {
		t.Run(name, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 1)
			in := newInbox(r, usualCard)
			in.write("map.yaml", strings.Replace(in.expand(fmt.Sprintf(numbersMap, usualCard)), "-TID", "-AP max.block.ms=2000 -TID", 1))
			l := start(t, in.load())
			l.awaitState(launcher.StateRunning)
			lost := proxy.Inject(rule)
			in.write("inbox/a.txt", "1\n")
			kafkatest.Eventually(t, "the doubt", func() bool { return strings.Contains(l.log.String(), "starting again") })
			lost.Remove()
			l.awaitFiles(1, 0)
			in.checkEnd("a.txt", "1")
		})
	}
}

func TestAFencedWatchStartsAfresh(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	l := start(t, in.load())
	l.awaitState(launcher.StateRunning)
	in.write("other", "7")
	must(t, in.spawn("put", "--file", in.path("other"), "-SRV $SRV -TP $FAILED -TID $GROUP").Wait())
	in.write("inbox/a.txt", "1\n")
	l.awaitFiles(1, 0)
	in.checkEnd("a.txt", "1")
}

func TestAMoveThatFailsIsWaitedOutAndSendsNothingTwice(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	l := start(t, in.load())
	l.awaitState(launcher.StateRunning)
	must(t, os.Remove(in.path("archive")))
	in.write("archive", "a file in the folder's place")
	in.write("inbox/a.txt", "1\n")
	contains(t, l.awaitState(launcher.StateOutage).Reason, "archive")
	l.Abort()
	_ = l.wait()

	l = start(t, in.load())
	contains(t, l.awaitState(launcher.StateOutage).Reason, "cannot move files to")
	must(t, os.Remove(in.path("archive")))
	l.awaitFiles(1, 0)
	in.checkEnd("a.txt", "1")
}

func TestAFileThatGrowsAfterItsCommitIsNotDeleted(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, "done: delete, failed: rejected, settle: 0s")
	in.write("inbox/a.txt", "1\n")
	held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.EndTxn), Request: faultproxy.Hold})
	l := start(t, in.load())
	kafkatest.Await(t, "the commit", held.Hit())
	claimed, err := filepath.Glob(in.path(claims))
	must(t, err)
	err = os.WriteFile(claimed[0], []byte("1\n2\n"), 0o600)
	must(t, err)
	held.Remove()
	l.awaitFiles(0, 1)
	note, err := os.ReadFile(in.path("rejected/a.txt.error"))
	must(t, err)
	contains(t, string(note), "changed after it was sent")
	in.checkEnd("", "1")
}

func TestWatchesOnFoldersThatCannotWorkAreRefused(t *testing.T) {
	r := newRig(t, 1)
	with := func(card string, change func(*launcher.Watch)) launcher.Watch {
		w := newInbox(r, card).load()
		change(&w)
		return w
	}
	rename := func(w *launcher.Watch) { w.Name = "other" }
	in := newInbox(r, usualCard)
	twin := in.load()
	rename(&twin)
	for want, watches := range map[string][]launcher.Watch{
		"has no done":         {with("", rename)},
		"has no offsets":      {with(usualCard, func(w *launcher.Watch) { w.OffsetFile = "offsets.json" })},
		"have no key":         {with(usualCard, func(w *launcher.Watch) { w.Order = launcher.ByKey })},
		"take the same files": {in.load(), twin},
		"under one -TID":      {in.load(), with(usualCard, rename)},
	} {
		_, err := launcher.New(launcher.Options{}, watches...)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestAFileThatOutlastsItsTransactionSaysSo(t *testing.T) {
	kafkatest.NeedReal(t) // kfake does not tell a timeout from a successor
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, usualCard)
	usual := in.expand(fmt.Sprintf(numbersMap, usualCard))
	in.write("map.yaml", strings.Replace(usual, "-TID", "-AP transaction.timeout.ms=1000 -TID", 1))
	in.write("inbox/a.txt", "1\n")
	held := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.AddPartitionsToTxn), When: producesTo(".files"), Request: faultproxy.Hold})
	p := in.spawn("run", in.path("map.yaml"))
	kafkatest.Await(t, "the record", held.Hit())
	kafkatest.Eventually(t, "the broker to abort", func() bool { return r.Ends(t, r.out)[0] == 2 })
	held.Remove()
	_ = p.Wait()
	contains(t, p.log.String(), "a file must fit in one transaction")
	equal(t, "the folder", in.glob("inbox/*.txt"), words("a.txt"))
}

func TestAFolderThatIsMadeAgainIsLockedAgain(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	l := start(t, in.load())
	l.awaitState(launcher.StateRunning)
	must(t, os.Rename(in.path("inbox"), in.path("old")))
	contains(t, l.awaitState(launcher.StateOutage).Reason, "inbox")
	must(t, os.Mkdir(in.path("inbox"), 0o700))
	in.write("inbox/a.txt", "1\n")
	l.awaitFiles(1, 0)
	kafkatest.Eventually(t, "the lock", func() bool { return len(in.glob("inbox/.kafka-adapter/*/lock")) == 1 })
	in.checkEnd("a.txt", "1")
}

func TestARolledFileThatAKilledFolderWatchLeftOpenIsPublished(t *testing.T) {
	in := newInbox(newRig(t, 1), "")
	in.write("map.yaml", `
inputs: [{file: "inbox/*.txt", format: text, done: archive, settle: 0s}]
outputs: [{file: outbox/rows.txt, format: text, roll: {records: 100}, rule: in1.value}]`)
	in.write("inbox/a.txt", "1\n")
	p := in.spawn("launch", in.path("launcher.yaml"))
	kafkatest.Eventually(t, "the move", func() bool { return len(in.glob("archive/*")) == 1 })
	must(t, p.Process.Kill())
	_ = p.Wait()
	must(t, startWith(t, launcher.Options{UntilIdle: time.Millisecond}, in.load()).wait())
	rolled := in.glob("outbox/rows-*.txt")
	equal(t, "the rolled files", len(rolled), 1)
	text, err := os.ReadFile(in.path("outbox/" + rolled[0]))
	must(t, err)
	equal(t, "the rows", string(text), "1\n")
}
