//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

var folderVerbs = map[string]string{"run": "map.yaml", "launch": "launcher.yaml"}

// mapToFiles gives the inbox a map with an appended file, rolled files and perhaps more outputs.
func (in *inbox) mapToFiles(pattern, more string) {
	in.write("map.yaml", in.expand(fmt.Sprintf(`
inputs: [{file: "%s", format: text, done: archive, settle: 0s}]
outputs:
  - {file: all.log, append: true, format: text, rule: in1.value}
  - {file: outbox/rows.log, format: text, roll: {records: 3}, rule: in1.value}
%s`, pattern, more)))
}

func (in *inbox) checkFileOutputs(want []string) {
	in.t.Helper()
	for _, pattern := range []string{"all.log", "outbox/rows-*"} {
		paths, err := filepath.Glob(in.path(pattern))
		must(in.t, err)
		var rows []string
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(in.t, err)
			rows = append(rows, strings.Fields(string(text))...)
		}
		slices.Sort(rows)
		equal(in.t, "the rows in "+pattern, rows, want)
	}
}

func TestAKillAtEachStepOfATransactionLeavesAFilesRowsOnce(t *testing.T) {
	t.Parallel()
	const topic = `  - {kafka: "-SRV $SRV -TP $OUT -TID $GROUP", format: text, rule: in1.value}`
	for step, rule := range commitSteps {
		for verb, file := range folderVerbs {
			t.Run(verb+" "+step, func(t *testing.T) {
				r, proxy := newProxiedRig(t, 1)
				in := newInbox(r, "")
				in.mapToFiles("inbox/*.txt", topic)
				in.write("inbox/a.txt", "1\n2\n3\n4\n")
				stopped := proxy.Inject(rule)
				p := in.spawn(verb, in.path(file))
				kafkatest.Await(t, "the step", stopped.Hit())
				must(t, p.Process.Kill())
				_ = p.Wait()
				equal(t, "the rolled files before the commit", in.glob("outbox/rows-*"), words(""))

				in.mapToFiles("inbox/a*.txt", topic)
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
				in.checkEnd("a.txt", "1 2 3 4")
				in.checkFileOutputs(words("1 2 3 4"))
			})
		}
	}
}

// Each kill comes when a file has moved, so most fall among the moves of one commit.
func TestKillsWithoutATransactionLeaveEachFilesRowsOnce(t *testing.T) {
	t.Parallel()
	const files = 120
	for verb, file := range folderVerbs {
		t.Run(verb, func(t *testing.T) {
			in := newInbox(newRig(t, 1), "")
			var want []string
			for i := range files {
				row := fmt.Sprintf("%03d", i)
				in.write("inbox/"+row+".txt", row+"\n")
				want = append(want, row)
			}
			for _, pattern := range []string{"inbox/*.txt", "inbox/*.txt", "inbox/???.txt", "inbox/*.txt"} {
				in.mapToFiles(pattern, "")
				before := len(in.glob("archive/*.txt"))
				if before == files {
					break
				}
				p := in.spawn(verb, in.path(file))
				for deadline := time.Now().Add(time.Minute); len(in.glob("archive/*.txt")) == before && time.Now().Before(deadline); {
					time.Sleep(100 * time.Microsecond)
				}
				_ = p.Process.Kill() // a run may have ended
				_ = p.Wait()
				t.Logf("killed with %d files moved", len(in.glob("archive/*.txt")))
			}
			must(t, in.spawn("run", in.path("map.yaml")).Wait())
			in.checkFileOutputs(want)
		})
	}
}

func TestARefusedReloadOfAFolderCreatesNothing(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	l := start(t, in.load())
	l.awaitState(launcher.StateRunning)
	must(t, os.Mkdir(in.path("other"), 0o700))
	in.write("prices.json", "{not JSON")
	in.write("map.yaml", in.expand(`
inputs:
  - {file: "other/*.txt", format: text, done: new/archive, failed: new/rejected}
  - {name: prices, file: prices.json, format: json}
outputs: [{kafka: "-SRV $SRV -TP $OUT", format: text, rule: in1.value}]`))
	if l.Reload(in.load()) == nil {
		t.Fatal("the reload was accepted")
	}
	equal(t, "what the reload has created", append(in.glob("new"), in.glob("other/*")...), words(""))
}
