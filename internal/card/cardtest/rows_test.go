package cardtest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/work"
)

// A trigger is the row of a card that can be input 1.
type trigger struct {
	name string
	// card is its keys in a map file, for a watch. Under run, runCard takes its place, and must come to an end.
	// They may name the resources of newPair, and %member%, which makes a process the successor of the one before.
	card, runCard string
	// offsetFile is the watch's setting of that name.
	offsetFile string
	// shared says that several processes divide its partitions. Otherwise one works, and the others wait.
	shared bool
	// counts says that the map has state, and numbers its lines.
	counts bool
	// rows says that it is an outbox. It needs a -TID, which the map gets in a second output that writes nothing.
	rows bool
	// scheduled says that a schedule runs the map over the card.
	scheduled bool
	// feed adds lines to one of its partitions, which are numbered from 0 to partitions-1.
	feed func(p *pair, partition int, lines []string)
}

// An output is the row of a card that can be written.
type output struct {
	name string
	// card is its keys in a map file.
	card string
	// rule, if set, has a gap for the rule that gives a line.
	rule string
	// prepare, if set, makes the place, and returns what the map needs at its top.
	prepare func(*pair) string
	// stage is that of its work.Tx.
	stage work.Stage
	// once names the triggers that it gets each record from exactly once. From the others it gets each at least once.
	once []string
	// refuses holds, by trigger, a piece of the error with which that pair is refused.
	refuses map[string]string
	// calls says that it gets its records during the burst. The map then prints them too, which tells the saboteur what a commit holds.
	calls bool
	// underRun says that only run writes it, and no watch.
	underRun bool
	// between, if set, is what its user does between two runs.
	between func(*pair)
	// read returns the lines that its readers have been given, once no process is left.
	read func(*pair) []string
}

const (
	fromTopic            = "%srv% -TP %in% -AOR earliest"
	inOutbox, fromOutbox = "database: app, outbox: events, done: delete, poll: 10ms", "outbox"
	inFolder             = `file: "inbox/*.txt", done: archive, settle: 0s`

	ownedGroup, ownedFolder = "group with state", "folder with state"
	onSchedule              = "schedule"
	noKafka                 = "no transaction there to keep it in"
)

// showsEarly is the refuses of an output that is not hidden until the commit.
var showsEarly = map[string]string{ownedGroup: "shows its records before the commit", ownedFolder: noKafka}

var triggers = []trigger{
	{
		name:    "group",
		card:    `kafka: "` + fromTopic + ` -GID %id% -AP heartbeat.interval.ms=100 %member%"`,
		runCard: `kafka: "` + fromTopic + ` -GID %id% -QTY S -LSN 0 -AP heartbeat.interval.ms=100 %member%"`,
		shared:  true,
		feed:    produce,
	},
	{name: "offset file", card: `kafka: "` + fromTopic + `"`, offsetFile: "offsets.json", feed: produce},
	{name: "folder", card: inFolder, runCard: inFolder, feed: dropFile},
	{
		name:    ownedGroup,
		card:    `kafka: "` + fromTopic + ` -GID %id% -AP heartbeat.interval.ms=100"`,
		runCard: `kafka: "` + fromTopic + ` -GID %id% -QTY S -LSN 0 -AP heartbeat.interval.ms=100"`,
		counts:  true,
		feed:    produce,
	},
	{name: ownedFolder, card: inFolder, runCard: inFolder, counts: true, feed: dropFile},
	{name: fromOutbox, card: inOutbox, runCard: inOutbox, rows: true, feed: insertRows},
	{name: onSchedule, card: `kafka: "` + fromTopic + ` -GID %id% -AP heartbeat.interval.ms=100"`, scheduled: true, feed: produce},
}

var outputs = []output{
	{name: "topic", card: `kafka: "%srv% -TP %out%"`, stage: work.Sent, refuses: showsEarly, read: readTopic},
	{
		name: "transaction", card: `kafka: "%srv% -TP %out% -TID %id%"`, stage: work.Sent, read: readTopic,
		once: []string{"group", "folder", ownedGroup, ownedFolder, fromOutbox, onSchedule}, refuses: map[string]string{"offset file": "cannot be part of a transaction"},
	},
	{
		name: "appended file", card: "file: outbox/out.txt, append: true", stage: work.Visible, read: readOutbox,
		once: []string{"group", "offset file", "folder", fromOutbox, onSchedule}, refuses: showsEarly,
	},
	{
		name: "rolled file", card: "file: outbox/out.txt, roll: {records: 3}", stage: work.Hidden, read: readOutbox,
		once: []string{"group", "offset file", "folder", ownedGroup, fromOutbox, onSchedule}, refuses: map[string]string{ownedFolder: noKafka},
	},
	{
		name: "gzip series", stage: work.Hidden, read: readZipped,
		card: `file: "outbox/{by}/{number}.gz", roll: {records: 3, by: 'in1.offset % 2'}, totals: {size: len(out1)}, ` +
			`trailer: '"end " + string(file.records) + " " + string(file.totals.size)'`,
		once: []string{"group", "offset file", "folder", ownedGroup, fromOutbox, onSchedule}, refuses: map[string]string{ownedFolder: noKafka},
	},
	{
		name: "table", card: "database: shop, table: orders", rule: "{line: %s}", stage: work.Transactional, prepare: createTable, read: readTable,
		once:    []string{"group", "folder", onSchedule},
		refuses: map[string]string{"offset file": "offsets that a group keeps", ownedGroup: "commits by itself", fromOutbox: "commits by itself", ownedFolder: noKafka},
	},
	{
		name: "service", card: "service: wms", calls: true, stage: work.Visible, prepare: startService, read: readService,
		refuses: map[string]string{ownedGroup: "cannot send to a service", ownedFolder: "cannot send to a service"},
	},
	{name: "stream", card: `file: "-"`, stage: work.Visible, refuses: showsEarly, read: readStandardOutput},
	{name: "replaced file", card: "file: outbox/out.txt", stage: work.Hidden, underRun: true, refuses: showsEarly, between: collectFile, read: readOutbox},
}

func produce(p *pair, partition int, lines []string) {
	records := kafkatest.Records(p.resources["in"], lines...)
	for _, record := range records {
		record.Partition = int32(partition)
	}
	p.must(p.producer().ProduceSync(p.Context(), records...).FirstErr())
}

func (p *pair) producer() *kgo.Client {
	if p.client == nil {
		p.client = p.broker.Client(p)
	}
	return p.client
}

func dropFile(p *pair, _ int, lines []string) {
	upload := p.path("upload")
	p.must(os.WriteFile(upload, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	p.must(os.Rename(upload, p.path("inbox", orderName.FindString(lines[0])+".txt")))
}

func createOutbox(p *pair) string {
	p.app = dbtest.New(p, dbtest.SQLite)
	p.app.Exec(p, "CREATE TABLE events (id INTEGER PRIMARY KEY, line TEXT)")
	databases := fmt.Sprintf("databases: {app: {url: %q}, ", p.app.URL)
	if others, ok := strings.CutPrefix(p.top, "databases: {"); ok {
		return databases + others
	}
	return databases + "}\n" + p.top
}

// insertRows leaves the ids to SQLite, which uses them again once the table is empty.
func insertRows(p *pair, _ int, lines []string) {
	p.app.Exec(p, "INSERT INTO events (line) VALUES ('"+strings.Join(lines, "'), ('")+"')")
}

func readTopic(p *pair) []string { return kafkatest.Values(p.broker.ReadAll(p, p.resources["out"])) }

func createTable(p *pair) string {
	p.shop = dbtest.New(p, dbtest.SQLite)
	p.shop.Exec(p, "CREATE TABLE orders (line TEXT)")
	return fmt.Sprintf("databases: {shop: {url: %q}}\n", p.shop.URL)
}

func startService(p *pair) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if line, err := io.ReadAll(r.Body); err == nil {
			_, _ = p.posted.Write(append(line, '\n'))
		}
	}))
	p.Cleanup(server.Close)
	return fmt.Sprintf("services: {wms: {url: %q}}\n", server.URL)
}

func readService(p *pair) []string { return lines(p.posted.String()) }

func readTable(p *pair) []string { return p.shop.Rows(p, "SELECT line FROM orders") }

func readStandardOutput(p *pair) (all []string) {
	for _, w := range p.processes {
		all = append(all, lines(w.stdout.String())...)
	}
	return all
}

func readOutbox(p *pair) (all []string) {
	paths, err := filepath.Glob(p.path("outbox", "out*.txt"))
	p.must(err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		p.must(err)
		all = append(all, lines(string(content))...)
	}
	return all
}

// readZipped checks each file's trailer, and returns the other lines.
func readZipped(p *pair) (all []string) {
	paths, err := filepath.Glob(p.path("outbox", "[^.]*", "*.gz"))
	p.must(err)
	for _, path := range paths {
		packed, err := os.ReadFile(path)
		p.must(err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		p.must(err)
		content, err := io.ReadAll(reader)
		p.must(err)
		rows := lines(string(content))
		rows, trailer := rows[:len(rows)-1], rows[len(rows)-1]
		if want := fmt.Sprintf("end %d %d", len(rows), len(strings.Join(rows, ""))); trailer != want {
			p.Errorf("%s ends in %q, want %q", path, trailer, want)
		}
		all = append(all, rows...)
	}
	// The series took turns, so only a line's own number tells its place.
	number := func(line string) int {
		digits, _, _ := strings.Cut(line, " ")
		n, _ := strconv.Atoi(digits)
		return n
	}
	slices.SortStableFunc(all, func(a, b string) int { return number(a) - number(b) })
	return all
}

// collectFile moves a run's file aside, since the next run would refuse to replace it.
func collectFile(p *pair) {
	earlier, err := filepath.Glob(p.path("outbox", "out*.txt"))
	p.must(err)
	err = os.Rename(p.path("outbox", "out.txt"), p.path("outbox", "out"+strings.Repeat("-", len(earlier))+".txt"))
	if !os.IsNotExist(err) {
		p.must(err)
	}
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
