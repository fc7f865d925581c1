package run_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// folderMap reads rows with a column n. Its card and its output are filled in.
const folderMap = `
inputs: [{name: row, file: "inbox/*.csv", format: csv, settle: 0s, %s}]
outputs: [{%s, format: text, rule: 'row.topic + ":" + string(number(row.value.n))'}]`

const (
	moving  = "done: archive, failed: rejected"
	toTopic = `kafka: "%to% -TID %group%"`
	toFile  = "file: out.txt, append: true"
)

// drop delivers a file that was written so many minutes ago.
func (b *bench) drop(name, text string, minutes int) {
	b.Helper()
	path, written := b.path("inbox/"+name), time.Now().Add(-time.Duration(minutes)*time.Minute).Truncate(time.Minute)
	b.exits(0, os.MkdirAll(filepath.Dir(path), 0o700))
	b.exits(0, os.WriteFile(path, []byte(text), 0o600))
	b.exits(0, os.Chtimes(path, written, written))
}

var (
	fileID      = regexp.MustCompile(`\d{8}T\d{6}Z-\w{12}`)
	bookkeeping = regexp.MustCompile(`/(lock|owner.json|reserve-\d)$`)
)

// wantTree compares the files in all folders, hidden ones too. An id reads as ID.
func (b *bench) wantTree(want ...string) {
	b.Helper()
	var got []string
	b.exits(0, fs.WalkDir(os.DirFS(b.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(path, "/") && !bookkeeping.MatchString(path) {
			got = append(got, fileID.ReplaceAllString(path, "ID"))
		}
		return err
	}))
	slices.Sort(got)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		b.Fatalf("the files (-want +got):\n%s\n%s", diff, b.stderr.String())
	}
}

func TestAFolderGoesOldestFirstAndLeavesUnfinishedFilesAlone(t *testing.T) {
	b := newBench(t)
	b.drop("c.csv", "n\n1\n2\n", 9)
	b.drop("b.csv", "n\n4\n", 5)
	b.drop("a.csv", "\ufeffn\r\n3\r\n", 5)
	b.drop("empty.csv", "", 1)
	for _, name := range []string{".d.csv", "e.csv.part", "f.TMP", "g.filepart", "i.crdownload", "j.partial", "~$k.csv", "below/h.csv"} {
		b.drop(name, "n\n0\n", 20)
	}
	b.exits(0, os.Symlink(b.write("secret.csv", "n\n666\n"), b.path("inbox/link.csv")))
	b.mustRun(fmt.Sprintf(folderMap, moving, toTopic), "-IF1", b.path("inbox/*"))
	b.wantValues(b.out, "c.csv:1", "c.csv:2", "a.csv:3", "b.csv:4")
	b.wantTree("archive/a.csv", "archive/b.csv", "archive/c.csv", "archive/empty.csv",
		"inbox/.d.csv", "inbox/below/h.csv", "inbox/e.csv.part", "inbox/f.TMP", "inbox/g.filepart",
		"inbox/i.crdownload", "inbox/j.partial", "inbox/link.csv", "inbox/~$k.csv")
}

func TestARunNamesNearMissesAndIsSilentOnUnfinishedFiles(t *testing.T) {
	b := offline(t)
	for _, name := range []string{"A.CSV", "b.csv ", "c.csv.gz", "~$d.csv", "e.xml"} {
		b.drop(name, "n\n1\n", 1)
	}
	b.mustRun(fmt.Sprintf(folderMap, moving, toFile))
	log := b.stderr.String()
	for want, logged := range map[string]bool{
		"A.CSV is left alone: its letter case": true, "a space around its name": true, "its ending .gz": true, "d.csv": false, "e.xml": false,
	} {
		if strings.Contains(log, want) != logged {
			t.Errorf("%q in the log is not %t: %s", want, logged, log)
		}
	}
	b.wantTree("inbox/A.CSV", "inbox/b.csv ", "inbox/c.csv.gz", "inbox/e.xml", "inbox/~$d.csv")
}

func TestAFileWaitsForItsMarkerWhichMovesWithIt(t *testing.T) {
	for ready, ending := range map[string]string{"{name}.ok": ".csv.ok", "{stem}.ok": ".ok"} {
		b := offline(t)
		run := func(card string) error {
			return b.run(fmt.Sprintf(folderMap, card+`, ready: "`+ready+`"`, toFile), "-IF1", b.path("inbox/*"))
		}
		b.drop("a.csv", "n\n1\n", 3)
		b.drop("b.csv", "n\n\"\n", 2)
		b.drop("c.csv", "n\n3\n", 1)
		b.drop("a"+ending, "", 0)
		b.drop("b"+ending, "", 0)
		b.exits(8, run("done: archive"), "b.csv")
		b.wantTree("archive/a.csv", "archive/a"+ending, "inbox/b.csv", "inbox/b"+ending, "inbox/c.csv")
		if want := "it waits for its marker c" + ending; !strings.Contains(b.stderr.String(), want) {
			t.Errorf("the log lacks %q: %s", want, b.stderr.String())
		}

		b.drop("a.csv", "n\n4\n", 1) // the first one's marker does not count for it
		b.drop("c"+ending, "", 0)
		b.exits(8, run("done: delete, failed: rejected"), "b.csv")
		b.wantFile("out.txt", "a.csv:1\nc.csv:3\n")
		b.wantTree("archive/a.csv", "archive/a"+ending, "inbox/a.csv", "rejected/b.csv", "rejected/b.csv.error", "rejected/b"+ending)
	}
}

func TestABadFileSendsNothingAndTheRunGoesOn(t *testing.T) {
	for name, output := range map[string]string{"plain": `kafka: "%to%"`, "transactional": toTopic} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.drop("a.csv", "n\n1\n", 3)
			b.drop("b.csv", "n\n2\n\"3\n", 2)
			b.drop("c.csv", "n\n4\n", 1)
			b.exits(8, b.run(fmt.Sprintf(folderMap, moving, output)), "1 file went to", "b.csv", "line 3")
			b.wantValues(b.out, "a.csv:1", "c.csv:4")
			b.wantTree("archive/a.csv", "archive/c.csv", "rejected/b.csv", "rejected/b.csv.error")
			if note, _ := os.ReadFile(b.path("rejected/b.csv.error")); !strings.Contains(string(note), "b.csv: line 3") {
				t.Errorf("the note says %q", note)
			}
		})
	}
}

func TestAFileThatTheBrokerRefusesIsRejectedWhole(t *testing.T) {
	b := newBench(t)
	const text = `
inputs: [{file: "inbox/*", format: text, settle: 0s, %s}]
outputs: [{kafka: "%%to%% -TID %%group%%", format: text, rule: in1.value}]`
	b.drop("a", "1\n", 3)
	b.drop("b", "2\n"+strings.Repeat("x", 3000)+"\n", 2)
	b.drop("c", "3\n", 1)
	b.exits(11, b.run(fmt.Sprintf(text, "done: delete")), "inbox/b")
	b.wantValues(b.out, "1")
	b.wantTree("inbox/b", "inbox/c")

	b.exits(11, b.run(fmt.Sprintf(text, "done: delete, failed: rejected")), "inbox/b")
	b.wantValues(b.out, "1", "3")
	b.wantTree("rejected/b", "rejected/b.error")
}

func TestWithoutFailedABadFileStaysAndEndsTheRun(t *testing.T) {
	b := offline(t)
	b.drop("a.csv", "n\n1\n", 3)
	b.drop("b.csv", "n\n2\n\"3\n", 2)
	b.drop("c.csv", "n\n4\n", 1)
	b.exits(8, b.run(fmt.Sprintf(folderMap, "done: archive", toFile)), "b.csv", "line 3")
	b.wantFile("out.txt", "a.csv:1\n")
	b.wantTree("archive/a.csv", "inbox/b.csv", "inbox/c.csv")
}

func TestTheSameNameAgainIsANewFileAndOverwritesNothing(t *testing.T) {
	b := newBench(t)
	long := strings.Repeat("é", 125) + ".csv"
	for range 2 {
		b.drop("a.csv", "n\n1\n", 2)
		b.drop("b.csv", "n\n\"\n", 1)
		b.drop(long, "n\n\"\n", 1)
		b.exits(8, b.run(fmt.Sprintf(folderMap, moving, toTopic)), "2 files went to")
	}
	b.wantValues(b.out, "a.csv:1", "a.csv:1")
	cut := "rejected/" + strings.Repeat("é", 100) + "-ID.csv"
	b.wantTree("archive/a-ID.csv", "archive/a.csv", "rejected/b-ID.csv", "rejected/b-ID.csv.error", "rejected/b.csv", "rejected/b.csv.error",
		cut, cut, cut+".error", cut+".error")
}

func TestWhatMovesNoFile(t *testing.T) {
	b := offline(t)
	b.drop("a.csv", "n\n1\n", 1)
	b.mustRun(fmt.Sprintf(folderMap, "", toFile))
	b.mustRun(fmt.Sprintf(folderMap, moving, toFile), "-IF1", b.path("inbox/a.csv"))
	b.dryRun = true
	b.mustRun(fmt.Sprintf(folderMap, moving, toFile))
	b.wantFile("out.txt", "a.csv:1\na.csv:1\n")
	if entries, _ := os.ReadDir(b.path("inbox")); len(entries) != 1 || !strings.Contains(b.stdout.String(), "a.csv:1") {
		t.Errorf("the folder holds %v, and the dry run printed %q", entries, b.stdout.String())
	}
}

func TestAFileWithThePatternsNameWins(t *testing.T) {
	b := offline(t)
	b.drop("[a].csv", "n\n1\n", 1)
	b.drop("a.csv", "n\n2\n", 1)
	b.mustRun(strings.Replace(fmt.Sprintf(folderMap, moving, toFile), "*", "[a]", 1))
	b.wantFile("out.txt", "[a].csv:1\n")
	b.wantTree("archive/[a].csv", "inbox/a.csv")
}

func TestFoldersBelowAreSearchedButNotTheArchiveOrALink(t *testing.T) {
	b := offline(t)
	b.drop("north/2026/a.csv", "n\n1\n", 1)
	outside := t.TempDir()
	b.exits(0, os.WriteFile(filepath.Join(outside, "b.csv"), []byte("n\n2\n"), 0o600))
	b.exits(0, os.Symlink(outside, b.path("inbox/south")))
	for range 2 {
		b.mustRun(strings.Replace(fmt.Sprintf(folderMap, "done: inbox/archive", toFile), "*", "**/*", 1))
	}
	b.wantFile("out.txt", "a.csv:1\n")
	b.wantTree("inbox/archive/north/2026/a.csv", "inbox/south")
}

func TestAnIntegralInputIsOneBurstForEachFile(t *testing.T) {
	b := offline(t)
	b.drop("a.csv", "n\n1\n2\n", 2)
	b.drop("b.csv", "n\n3\n", 1)
	b.mustRun(`
inputs: [{name: rows, file: "inbox/*", format: csv, fetch: integral, settle: 0s}]
outputs: [{file: out.txt, format: text, rule: string(len(rows))}]`)
	b.wantFile("out.txt", "2\n1\n")
}

func TestAFileThatChangesWhileItIsReadSendsNothing(t *testing.T) {
	const claimed = "inbox/.kafka-adapter/*/*/a"
	for script, left := range map[string][]string{
		"echo more >> $(ls " + claimed + ")": {"archive/b", "inbox/a"},
		"rm " + claimed:                      {"archive/b"},
	} {
		b := offline(t)
		b.drop("a", "1\n", 2)
		b.drop("b", "2\n", 1)
		b.mustRun(fmt.Sprintf(`
inputs: [{file: "inbox/*", settle: 0s, %s}]
exec: [sh, -c, 'cat; if [ -e %s ]; then %s; fi']
outputs: [{%s}]`, moving, claimed, script, toFile))
		b.wantFile("out.txt", "2\n")
		b.wantTree(left...)
		if !strings.Contains(b.stderr.String(), "changed or vanished while it was read") {
			t.Errorf("no warning: %s", b.stderr.String())
		}
	}
}

func TestAnOutageRejectsNoFile(t *testing.T) {
	b := offline(t)
	b.drop("a", "1\n", 1)
	b.exits(9, b.run(`{inputs: [{file: "inbox/*", settle: 0s, `+moving+`}], exec: [sh, -c, "exit 75"], outputs: [{`+toFile+`}]}`))
	b.wantTree("inbox/a")
}

func TestFoldersThatCannotWorkAreRefused(t *testing.T) {
	for card, want := range map[string]string{
		`file: "inbox/*", done: inbox/`:            "taken for ever",
		`file: "inbox/*", failed: rejected`:        "failed needs done",
		`file: "inbox/*", done: a, failed: delete`: "never deleted",
		`file: "inbox/[a", done: archive`:          "neither a file nor a valid pattern",
		`file: "inbox/*.partial", done: archive`:   "which are never taken",
		`file: inbox/.orders, done: archive`:       "which are never taken",
		`file: "inbox/*", ready: done.ok`:          "does not name a marker",
		`file: "inbox/*", ready: "../{name}.ok"`:   "does not name a marker",
		`file: "inbox/*", ready: {name}`:           "ready needs quotes",
		`file: a.csv, settle: 1s`:                  "settle belongs to input 1",
		`kafka: "%from%", done: archive`:           "done belongs to input 1",
		`file: "*.txt", done: archive`:             "would take",
		`file: "missing/*", done: archive`:         "there is no folder",
		`file: "inbox/*", done: inbox/a/below`:     "cannot move files to",
	} {
		b := offline(t)
		b.drop("a", "1\n", 1)
		err := b.run(`{inputs: [{` + card + `}], outputs: [{file: out.txt, rule: in1.value}]}`)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", card, err, want)
		}
		b.wantTree("inbox/a")
	}
}

func TestNoOutputMayFeedTheFolder(t *testing.T) {
	for name, c := range map[string]struct{ pattern, output string }{
		"a rolled file":   {"inbox/rows-*.txt", `file: inbox/rows.txt, roll: {records: 1}, rule: in1.value`},
		"a link":          {"inbox/*", `file: link/out.txt, append: true, rule: in1.value`},
		"a PUT":           {"inbox/*", `rule: 'PUT("FILE", "inbox/copy", in1.value)'`},
		"a computed PUT":  {"inbox/rows*", `rule: 'PUT("FILE", "inbox/" + in1.topic + ".copy", in1.value)'`},
		"acknowledgments": {"inbox/*", `kafka: -SRV localhost -TP out -ACKFILE inbox/acks, rule: in1.value`},
	} {
		t.Run(name, func(t *testing.T) {
			b := offline(t)
			b.drop("rows-1.txt", "1\n", 1)
			b.exits(0, os.Symlink("inbox", b.path("link")))
			err := b.run(`{inputs: [{file: "` + c.pattern + `", done: delete, settle: 0s}], outputs: [{` + c.output + `}]}`)
			if err == nil || !strings.Contains(err.Error(), "would take") {
				t.Errorf("got %v", err)
			}
			b.wantTree("inbox/rows-1.txt")
		})
	}
}

func TestAFileWithoutARowIsRejectedUnlessItIsEmptyOrAGoodHeader(t *testing.T) {
	for _, rule := range []string{`row.value.n`, `let v = row.value; v.N`, `row.value.n ?? ""`, `toJSON(row.value)`} {
		b := offline(t)
		for name, text := range map[string]string{"empty": "", "header": "n,name\n", "lone-row": "77,Eve\n", "page": "<html>502 Bad Gateway</html>"} {
			b.drop(name+".csv", text, 1)
		}
		err := b.run(`{inputs: [{name: row, file: "inbox/*.csv", format: csv, settle: 0s, ` + moving + `}], outputs: [{` + toFile + `, rule: '` + rule + `'}]}`)
		b.exits(8, err, "the file has no row")
		b.wantTree("archive/empty.csv", "archive/header.csv", "rejected/lone-row.csv", "rejected/lone-row.csv.error", "rejected/page.csv", "rejected/page.csv.error")
	}
}

func TestARunNamesEachFileThatHasNoRecord(t *testing.T) {
	for _, card := range []string{moving, "done: delete, fetch: integral", "fetch: burst"} {
		b := offline(t)
		for name, text := range map[string]string{"empty": "", "header": "n\n", "row": "n\n1\n"} {
			b.drop(name+".csv", text, 1)
		}
		b.mustRun(`{inputs: [{file: "inbox/*.csv", format: csv, settle: 0s, ` + card + `}], outputs: [{` + toFile + `, rule: '"x"'}]}`)
		log := b.stderr.String()
		if !strings.Contains(log, "empty.csv is empty") || !strings.Contains(log, "header.csv has no record") || strings.Contains(log, "row.csv") {
			t.Errorf("with %s the log is: %s", card, log)
		}
	}
}

func TestAHeaderWithoutRowsMustHaveTheColumnsThatRulesNeed(t *testing.T) {
	const text = `{inputs: [{name: row, file: in.csv, format: csv, %s}], outputs: [{file: "-", format: json, rule: '%s'}]}`
	b := offline(t)
	b.write("in.csv", "id,name\n")
	b.exits(8, b.run(fmt.Sprintf(text, "", `[row.value.id, row.value.total]`)), `lacks the column "total"`)
	b.exits(8, b.run(fmt.Sprintf(text, "fetch: integral", `sum(row, .value.total)`)), `lacks the column "total"`)
	b.exits(8, b.run(fmt.Sprintf(text, "skip: 2", `row.value`)), "ends before its header")
	b.mustRun(fmt.Sprintf(text, "", `row.value.id == 1 ? row.value.total : row.value?.note`))
}

func TestALinkInPlaceOfTheHiddenFolderIsNotFollowed(t *testing.T) {
	b := offline(t)
	b.drop("a.csv", "n\n1\n", 1)
	outside := t.TempDir()
	b.exits(0, os.Symlink(outside, b.path("inbox/.kafka-adapter")))
	b.exits(56, b.run(fmt.Sprintf(folderMap, moving, toFile)), "is a link")
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("it made %v", entries)
	}
}

func TestAFolderFillsRolledFiles(t *testing.T) {
	b := offline(t)
	for _, n := range []string{"1", "2"} {
		b.drop("a.csv", "n\n"+n+"\n", 1)
		b.mustRun(fmt.Sprintf(folderMap, "done: delete", "file: outbox/rows.txt, roll: {records: 10}"))
	}
	var got string
	paths, _ := filepath.Glob(b.path("outbox/rows-*.txt"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		got += string(text) + "|"
	}
	if got != "a.csv:1\n|a.csv:2\n|" {
		t.Errorf("the files hold %q\n%s", got, b.stderr.String())
	}
}
