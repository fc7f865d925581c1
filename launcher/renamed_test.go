//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

// groupInput is a static member, so that nobody waits for the dead one.
const groupInput = "kafka: -SRV $SRV -TP $IN -GID $GROUP -AP group.instance.id=one, format: text"

// ownersOutput lets a map be elected, as a static member too.
const ownersOutput = `, {kafka: -SRV $SRV -TP $OUT -TID $GROUP -AP group.instance.id=one, format: text, rule: '"x"'}`

// movingMap is a map that is killed with one committed row in an open rolled file, and then changed.
type movingMap struct {
	*inbox
	head, input, rule, more string
}

func newMovingMap(r *rig, input string) *movingMap {
	m := &movingMap{inbox: newInbox(r, usualCard), input: input, rule: "in1.value"}
	m.put(0, "a")
	m.write("inbox/a.txt", "a\n")
	return m
}

func (m *movingMap) rolled(path string) string {
	return fmt.Sprintf(`{file: %q, format: text, roll: {records: 100}, rule: %s, trailer: '"of " + string(file.records)'}`, path, m.rule)
}

func (m *movingMap) launch(output string) *process {
	m.write("map.yaml", m.expand(fmt.Sprintf("%s\ninputs: [{%s}]\noutputs: [%s%s]", m.head, m.input, output, m.more)))
	return m.spawn("launch", m.path("launcher.yaml"))
}

// crashIn kills the map when the note of a path says that a commit is stored.
func (m *movingMap) crashIn(path string) {
	p := m.launch(m.rolled(path))
	kafkatest.Eventually(m.t, "the commit", func() bool {
		note, _ := os.ReadFile(m.path(filepath.Dir(path) + "/." + filepath.Base(path) + ".roll.note"))
		return strings.HasSuffix(string(note), "stored\n")
	})
	must(m.t, p.Process.Kill())
	_ = p.Wait()
	equal(m.t, "the visible files", m.glob(filepath.Dir(path)+"/[^.]*"), words(""))
}

func (m *movingMap) awaitRow(pattern string) {
	m.t.Helper()
	kafkatest.Eventually(m.t, "the file "+pattern, func() bool { return len(m.glob(pattern)) == 1 })
	text, err := os.ReadFile(m.path(filepath.Dir(pattern) + "/" + m.glob(pattern)[0]))
	must(m.t, err)
	equal(m.t, "the file", string(text), "a\nof 1\n")
}

func TestRowsAppearThoughTheirPathChangesAfterAKill(t *testing.T) {
	t.Parallel()
	scheduled := func(r *rig, keys string) *movingMap {
		m := newMovingMap(r, "file: inbox/a.txt, format: text")
		m.write("launcher.yaml", m.expand("watches: [{name: $GROUP, map: map.yaml, schedule: '@every 1s'"+keys+"}]"))
		m.rule = `'trigger.previous.Year() == 1970 ? in1.value : nil'`
		return m
	}
	inputs := map[string]func(*rig) *movingMap{
		"group": func(r *rig) *movingMap { return newMovingMap(r, groupInput) },
		"folder": func(r *rig) *movingMap {
			return newMovingMap(r, "file: inbox/*.txt, done: archive, settle: 0s, format: text")
		},
		"named partition": func(r *rig) *movingMap {
			return newMovingMap(r, "kafka: '-SRV $SRV -TP $IN:0 -GID $GROUP', format: text")
		},
		"offset file": func(r *rig) *movingMap {
			m := newMovingMap(r, "kafka: -SRV $SRV -TP $IN, format: text")
			m.write("launcher.yaml", "watches: [{name: test, map: map.yaml, offsets: {file: offsets.json}}]")
			return m
		},
		"schedule": func(r *rig) *movingMap { return scheduled(r, ", offsets: {file: time.json}") },
		"schedule on Kafka": func(r *rig) *movingMap {
			m := scheduled(rigOn(r.t, kafkatest.ForState(r.t), 1), "")
			m.more = ownersOutput
			return m
		},
	}
	for name, open := range inputs {
		for change, path := range map[string]string{"name": "out, 1/new.log", "folder": "other/old.log"} {
			t.Run(name+"/"+change, func(t *testing.T) {
				m := open(newRig(t, 1))
				m.crashIn("out, 1/old.log")
				m.launch(m.rolled(path))
				m.awaitRow("out, 1/old-*.log")
			})
		}
	}
}

func TestAnOutboxsRowsAppearThoughTheirFolderChangesAfterAKill(t *testing.T) {
	eachShop(t, func(_ *testing.T, s shop) {
		s.insert(1, "a")
		m := newMovingMap(s.rig, "database: shop, outbox: events, poll: 10ms, done: delete")
		m.head, m.rule = fmt.Sprintf("databases: {shop: {url: %q}}", s.db.URL), "in1.value.body"
		m.more = ownersOutput
		m.crashIn("outbox/old.log")
		m.launch(m.rolled("other/old.log"))
		m.awaitRow("outbox/old-*.log")
	})
}

func TestRowsAppearThoughTheMapWritesNoFileAfterAKill(t *testing.T) {
	m := newMovingMap(newRig(t, 1), groupInput)
	m.crashIn("outbox/old.log")
	m.launch("{kafka: -SRV $SRV -TP $OUT, format: text, rule: in1.value}")
	m.awaitRow("outbox/old-*.log")
}

func TestRowsAppearThoughTheGroupChangesWithTheirNameAfterAKill(t *testing.T) {
	m := newMovingMap(newRig(t, 1), groupInput)
	m.crashIn("outbox/old.log")
	m.input = "kafka: -SRV $SRV -TP $IN -GID $GROUP-2 -AOR latest, format: text"
	m.launch(m.rolled("outbox/new.log"))
	m.awaitRow("outbox/old-*.log")
}

func TestHiddenFilesThatAreCopiedToTheNewFolderAppearOnlyThere(t *testing.T) {
	m := newMovingMap(newRig(t, 1), groupInput)
	m.crashIn("outbox/old.log")
	must(t, os.CopyFS(m.path("other"), os.DirFS(m.path("outbox"))))
	m.launch(m.rolled("other/old.log"))
	m.awaitRow("other/old-*.log")
	equal(t, "the former folder", m.glob("outbox/old-*.log"), words(""))
}

func TestAFolderThatIsOutOfReachAfterAKillIsNamed(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{
		"group":  groupInput,
		"folder": "file: inbox/*.txt, done: archive, settle: 0s, format: text",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMovingMap(newRig(t, 1), input)
			m.crashIn("outbox/old.log")
			must(t, os.Rename(m.path("outbox"), m.path("unmounted")))
			p := m.launch(m.rolled("outbox/old.log"))
			p.awaitLog(t, "outbox/.old.log.roll.*.part")
			must(t, p.Process.Kill())
			_ = p.Wait()
			must(t, os.RemoveAll(m.path("outbox")))
			must(t, os.Rename(m.path("unmounted"), m.path("outbox")))
			m.launch(m.rolled("outbox/old.log"))
			m.awaitRow("outbox/old-*.log")
		})
	}
}
