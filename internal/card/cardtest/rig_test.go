package cardtest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
)

const partitions = 2

// orderName finds the start of a line: the order's number, and the moment at which it was fed.
var orderName = regexp.MustCompile(`order-\d+-[a-z-]+`)

// pair is one trigger and one output, in a folder of their own.
type pair struct {
	*testing.T
	in        trigger
	out       output
	dir       string
	broker    *kafkatest.Broker
	client    *kgo.Client
	app, shop *dbtest.Database
	top       string // of each map file
	resources commands.Resources
	random    *rand.Rand

	posted    testkit.Buffer // what a service has been sent
	fed       []string
	processes []*process
}

func newPair(t *testing.T, in trigger, out output) *pair {
	broker := kafkatest.Shared(t)
	if in.counts || in.rows || in.scheduled {
		broker = kafkatest.ForState(t)
	}
	p := &pair{T: t, in: in, out: out, dir: t.TempDir(), broker: broker}
	p.random = rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
	p.resources = commands.Resources{
		"srv": "-SRV " + broker.Addr(), "in": broker.Topic(t, partitions), "out": broker.Topic(t, 1), "id": broker.Name(t),
	}
	p.must(os.Mkdir(p.path("inbox"), 0o700))
	p.must(os.Mkdir(p.path("outbox"), 0o700))
	if out.prepare != nil {
		p.top = out.prepare(p)
	}
	if in.rows {
		p.top = createOutbox(p)
	}
	return p
}

func (p *pair) path(names ...string) string { return filepath.Join(p.dir, filepath.Join(names...)) }

func (p *pair) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// shuffledSteps gives each pair a few steps of its own choice, and all of them against Apache Kafka.
func (p *pair) shuffledSteps() []step {
	shuffled := slices.Clone(steps)
	p.random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:kafkatest.Rounds(3, len(shuffled))]
}

// feed gives each partition a few orders, and returns their names.
func (p *pair) feed(moment step) (names []string) {
	for partition := range partitions {
		var lines []string
		for range 1 + p.random.IntN(3) {
			size := p.random.IntN(100)
			if p.random.IntN(5) == 0 {
				size = 70_000 // more than an output holds back until Prepare
			}
			name := fmt.Sprintf("order-%04d-%s", len(p.fed)+len(lines), moment)
			names = append(names, name)
			lines = append(lines, name+":"+strings.Repeat("x", size)+".")
		}
		p.in.feed(p, partition, lines)
		p.fed = append(p.fed, lines...)
	}
	return names
}

// awaitCommitted waits until the processes, between them, have reported the commit of some orders.
func (p *pair) awaitCommitted(names []string) {
	p.Helper()
	for _, name := range names {
		kafkatest.Eventually(p, "the commit of "+name, func() bool {
			latest := p.processes[len(p.processes)-1]
			ended := latest.hasEnded()
			found := slices.ContainsFunc(p.processes, func(w *process) bool { return w.reported(committed + name) })
			if ended && !found {
				p.Fatalf("the process ended before it had committed %s", name)
			}
			return found
		})
	}
}

// checkGuarantee compares what the output holds with what was fed.
func (p *pair) checkGuarantee() {
	counts := map[string]int{}
	for i, line := range p.out.read(p) {
		if p.in.counts {
			var number string
			number, line, _ = strings.Cut(line, " ")
			if number != strconv.Itoa(i+1) {
				p.Errorf("line %d has the number %.20s", i+1, number)
			}
		}
		counts[line]++
	}
	once := slices.Contains(p.out.once, p.in.name)
	for _, line := range p.fed {
		switch count := counts[line]; {
		case count == 0:
			p.Errorf("%s is lost", orderName.FindString(line))
		case count > 1 && once:
			p.Errorf("%s is there %d times", orderName.FindString(line), count)
		}
		delete(counts, line)
	}
	for line := range counts {
		p.Errorf("the output has a line of %d bytes that was not fed: %.60q", len(line), line)
	}
}

// checkRefusal makes sure that a pair which has no guarantee does not start.
func (p *pair) checkRefusal(underRun bool, want string) {
	p.feed("refused")
	w := p.start(plan{Run: underRun})
	w.awaitEnd(1)
	if !w.reported(want) || len(p.out.read(p)) > 0 {
		p.Errorf("want no output, and an error with %q", want)
	}
}

// process is a worker, as the test sees it.
type process struct {
	pair   *pair
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout testkit.Buffer
	stderr testkit.Buffer
	ended  chan struct{}
}

// start completes a plan, and starts a worker with it.
func (p *pair) start(plan plan) *process {
	card := p.in.card
	if plan.Run {
		card = p.in.runCard
	}
	plan.Map = p.path(fmt.Sprint(len(p.processes), ".map.yaml"))
	text, line := p.top, "in1.value"
	if p.in.counts {
		text += "state: " + p.resources["id"] + "\n"
		line = `string(next("line")) + " " + in1.value`
	}
	var carrier string
	if p.in.rows {
		line, carrier = "in1.value.line", `, {kafka: "%srv% -TP %out% -TID %id%", when: "false", rule: nil}`
	}
	rule := fmt.Sprintf(cmp.Or(p.out.rule, "%s"), line)
	var printer string
	if p.out.calls {
		printer = fmt.Sprintf(`{file: "-", format: text, rule: '%s'}, `, rule)
	}
	text += fmt.Sprintf("inputs: [{%s, format: text}]\noutputs: [%s{%s, format: text, rule: '%s'}%s]\n", card, printer, p.out.card, rule, carrier)
	p.must(os.WriteFile(plan.Map, []byte(text), 0o600))
	plan.OffsetFile, plan.Stage = p.in.offsetFile, p.out.stage
	plan.Scheduled = p.in.scheduled
	plan.Resources = maps.Clone(p.resources)
	plan.Resources["member"] = ""
	if plan.Member != "" {
		plan.Resources["member"] = "group.instance.id=" + plan.Member
	}
	encoded, err := json.Marshal(plan)
	p.must(err)
	self, err := os.Executable()
	p.must(err)

	w := &process{pair: p, cmd: exec.Command(self), ended: make(chan struct{})}
	w.cmd.Dir, w.cmd.Env = p.dir, append(os.Environ(), planVariable+"="+string(encoded))
	w.cmd.Stdout, w.cmd.Stderr = &w.stdout, &w.stderr
	w.stdin, err = w.cmd.StdinPipe()
	p.must(err)
	p.must(w.cmd.Start())
	go func() {
		defer close(w.ended)
		_ = w.cmd.Wait() // awaitEnd looks at the exit code
	}()
	p.Cleanup(func() {
		_ = w.cmd.Process.Kill() // it has ended, unless the test has failed
		<-w.ended
		if p.Failed() {
			p.Logf("%s, with -seed %d and a crash at %q:\n%s", filepath.Base(plan.Map), *seed, plan.CrashAt, w.stderr.String())
		}
	})
	p.processes = append(p.processes, w)
	return w
}

func (w *process) reported(text string) bool { return strings.Contains(w.stderr.String(), text) }

func (w *process) hasEnded() bool {
	select {
	case <-w.ended:
		return true
	default:
		return false
	}
}

func (w *process) awaitEnd(want int) {
	w.pair.Helper()
	kafkatest.Await(w.pair, "the end of a process", w.ended)
	if code := w.cmd.ProcessState.ExitCode(); code != want {
		w.pair.Fatalf("a process ended with code %d, want %d", code, want)
	}
}

func (w *process) awaitCrash() {
	w.pair.Helper()
	w.awaitEnd(crashCode)
	if p := w.pair; p.in.counts { // or its successor would wait for the session to time out
		p.broker.Evict(p, p.resources["id"])
		p.broker.Evict(p, p.resources["id"]+".state")
	}
	if p := w.pair; p.in.scheduled {
		p.broker.Evict(p, p.resources["id"])
		p.broker.Evict(p, p.resources["id"]+".times")
	}
	if p := w.pair; p.in.rows {
		p.broker.Evict(p, p.resources["id"]+".rows")
	}
}

// stop ends a watch in good order.
func (w *process) stop() {
	w.pair.Helper()
	w.pair.must(w.stdin.Close())
	w.awaitEnd(0)
}
