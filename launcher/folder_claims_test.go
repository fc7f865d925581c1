//go:build unix

package launcher_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// remap gives the inbox another map. A killed process's transaction ends after a second.
func (in *inbox) remap(pattern, card, delivery string) {
	in.write("map.yaml", in.expand(fmt.Sprintf(`
inputs: [{file: "%s", format: text, settle: 0s, %s}]
outputs: [{kafka: "-SRV $SRV -TP $OUT %s", format: text, rule: in1.value}]`, pattern, card, delivery)))
}

const (
	firstID  = "-TID $GROUP-a -AP transaction.timeout.ms=1000"
	secondID = "-TID $GROUP-b"
)

// killAt runs the map until a step of its commit.
func (in *inbox) killAt(proxy *faultproxy.Proxy, step string) {
	stopped := proxy.Inject(commitSteps[step])
	p := in.spawn("run", in.path("map.yaml"))
	kafkatest.Await(in.t, "the step", stopped.Hit())
	must(in.t, p.Process.Kill())
	_ = p.Wait()
}

// deliveries returns where the partner's files and markers are, hidden or not.
func (in *inbox) deliveries() string {
	var paths []string
	must(in.t, filepath.WalkDir(in.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.Contains(entry.Name(), ".txt") {
			paths = append(paths, strings.TrimPrefix(path, in.dir+"/"))
		}
		return nil // a folder may go meanwhile
	}))
	return strings.Join(paths, " ")
}

func TestNoChangeAcrossAKillDoublesOrHidesAClaimedFile(t *testing.T) {
	t.Parallel()
	const low, high = "inbox/acme/*.txt", "inbox/*/*.txt"
	for name, c := range map[string]struct {
		from, to, delivery string
		noNote             bool   // as an earlier release leaves its claims
		ifSent, ifNot      string // where the file ends up
	}{
		"-TID":                  {low, low, secondID, false, "second/a.txt", "second/a.txt"},
		"no -TID":               {low, low, "", false, "second/a.txt", "second/a.txt"},
		"pattern and -TID":      {low, "inbox/acme/a*.txt", secondID, false, "first/a.txt", "second/a.txt"},
		"a higher base":         {low, high, firstID, false, "first/a.txt", "second/acme/a.txt"},
		"a lower base and -TID": {high, low, secondID, false, "first/acme/a.txt", "second/a.txt"},
		"other files":           {low, "inbox/*.csv", firstID, false, "first/a.txt", "inbox/acme/a.txt"},
		"all, without a note":   {low, high, secondID, true, "second/a.txt", "second/acme/a.txt"},
	} {
		for step, place := range map[string]string{"committed": c.ifSent, "recorded": c.ifNot} {
			t.Run(name+" "+step, func(t *testing.T) {
				r, proxy := newProxiedRig(t, 1)
				in := newInbox(r, "")
				must(t, os.Mkdir(in.path("inbox/acme"), 0o700))
				in.write("inbox/acme/a.txt", "1\n")
				in.remap(c.from, "done: first", firstID)
				in.killAt(proxy, step)
				if c.noNote {
					notes, _ := filepath.Glob(in.path("inbox/acme/.kafka-adapter/*/owner.json"))
					for _, note := range notes {
						must(t, os.Remove(note))
					}
				}

				in.remap(c.to, "done: second", c.delivery)
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
				equal(t, "the file's place", in.deliveries(), place)

				in.remap(c.from, "done: first", firstID)
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
				equal(t, "the output", in.values(in.out), words("1"))
			})
		}
	}
}

func TestAClaimWhoseRegisterIsOutOfReachIsNotSentAgain(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, usualCard)
	in.write("inbox/a.txt", "1\n")
	in.killAt(proxy, "committed")
	in.write("map.yaml", `{inputs: [{file: "inbox/*.txt", done: archive, settle: 0s}], outputs: [{file: out, rule: in1.value}]}`)
	p := in.spawn("run", in.path("map.yaml"))
	_ = p.Wait()
	contains(t, p.log.String(), "can tell whether the files in")
	equal(t, "the claims", in.glob(claims), words("a.txt"))
}

func TestARunningWatchSettlesTheClaimsOfANeighbourThatIsKilled(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, "")
	in.remap("inbox/*.csv", "done: second", secondID)
	start(t, in.load()).awaitState(launcher.StateRunning)
	in.write("inbox/a.txt", "1\n")
	in.remap("inbox/*.txt", "done: first", firstID)
	in.killAt(proxy, "committed")
	kafkatest.Eventually(t, "the file to be archived", func() bool { return in.deliveries() == "first/a.txt" })
	equal(t, "the output", in.values(in.out), words("1"))
}

func TestAMarkerStaysWithItsFileThroughAKill(t *testing.T) {
	t.Parallel()
	const card = `done: archive, ready: "{name}.ok"`
	for _, step := range []string{"recorded", "committed"} {
		for _, pattern := range []string{"inbox/*.txt", "inbox/a*"} {
			t.Run(step+" "+filepath.Base(pattern), func(t *testing.T) {
				r, proxy := newProxiedRig(t, 1)
				in := newInbox(r, "")
				in.write("inbox/a.txt", "1\n")
				in.write("inbox/a.txt.ok", "")
				in.remap("inbox/*.txt", card, firstID)
				in.killAt(proxy, step)
				in.write("inbox/a.txt", "2") // the next upload has begun
				in.remap(pattern, card, firstID)
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
				equal(t, "the files", in.deliveries(), "archive/a.txt archive/a.txt.ok inbox/a.txt")
				equal(t, "the output", in.values(in.out), words("1"))
			})
		}
	}
}
