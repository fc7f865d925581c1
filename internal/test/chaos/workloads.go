package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/chaos/worker"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

const (
	inputTopic, errorTopic = "input", "launch-failed"
	auditTopic             = "launch-audit"
	launcherSuffix         = ".yaml"
	// staticSeat is the member of each group that has a group.instance.id.
	staticSeat = 1
	// panicked is the exit code of a Go program that does.
	panicked = 2
)

// kind describes a workload. Its name is also that of its group and of its output topic.
type kind struct {
	name    string
	members int
	// reads is whether it takes the input topic as a group. Otherwise it makes messages and keeps journals.
	reads bool
	// takesFiles is whether its input is a folder, which a partner fills.
	takesFiles bool
	// takesRows is whether its input is an outbox, which an application fills.
	takesRows bool
	// uploads are those files.
	uploads uploads
	// gives has the patterns of the files that it rolls, which a partner collects. They are hidden in the first one's folder.
	gives []string
	// reloads is whether it reads a launcher file again on SIGHUP.
	reloads bool
	// recreates is whether it also reads topics that are deleted and created again.
	recreates bool
	// moves is whether its group goes from one protocol to another, whatever -protocol says.
	moves bool
	// owned is whether one member reads it all, whatever -protocol says.
	owned   bool
	outputs []string
	// mayExit is the code with which a member may give up under a fault, or 0.
	mayExit         int
	steady, opening []kmsg.Key
	// prepare, if set, is called before any member starts.
	prepare func(r *run) error
	command func(r *run, s seat) (*exec.Cmd, error)
	// await, if set, waits for the work that goes on after the last file is archived.
	await  func(ctx context.Context, r *run, w *workload) error
	verify func(r *run, w *workload, topics map[string][]check.Record) error
}

var (
	writing   = []kmsg.Key{kmsg.Produce, kmsg.Produce, kmsg.EndTxn, kmsg.EndTxn, kmsg.AddPartitionsToTxn}
	copying   = append([]kmsg.Key{kmsg.TxnOffsetCommit, kmsg.TxnOffsetCommit, kmsg.AddOffsetsToTxn, kmsg.Fetch, kmsg.Heartbeat}, writing...)
	joining   = []kmsg.Key{kmsg.JoinGroup, kmsg.SyncGroup, kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.FindCoordinator}
	resuming  = append([]kmsg.Key{kmsg.InitProducerID}, joining...)
	enrolling = []kmsg.Key{kmsg.InitProducerID, kmsg.Metadata}
)

var kinds = []kind{
	{
		name: "put", members: 2, outputs: []string{"put"}, steady: []kmsg.Key{kmsg.Produce}, opening: enrolling,
		command: (*run).putCommand, verify: verifyPuts(false),
	},
	{
		name: "transaction", members: 2, outputs: []string{"transaction"}, steady: writing, opening: enrolling,
		command: (*run).transactionCommand, verify: verifyPuts(true),
	},
	{
		name: "get", members: 2, reads: true, mayExit: 12,
		steady: []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetCommit, kmsg.Fetch, kmsg.Heartbeat}, opening: joining,
		command: (*run).getCommand, verify: (*run).verifyGet,
	},
	{
		name: "transform", members: 2, reads: true, outputs: []string{"transform"}, steady: copying, opening: resuming,
		command: (*run).transformCommand, verify: (*run).verifyTransform,
	},
	{
		name: "launch", members: 3, reads: true, reloads: true, outputs: []string{"launch", errorTopic, auditTopic}, steady: copying, opening: resuming,
		command: (*run).launchCommand, verify: (*run).verifyLaunch,
	},
	{
		name: "folder", members: 2, takesFiles: true, reloads: true, outputs: []string{"folder"}, steady: writing, opening: enrolling,
		uploads: uploads{below: partnerFolder, extension: ".jsonl", text: fileText},
		command: (*run).folderCommand, verify: (*run).verifyFolder,
	},
	{
		name: "roll", members: 2, reads: true, reloads: true, gives: []string{"outbox/[^.]*.xml"},
		steady: []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetCommit, kmsg.Fetch, kmsg.Heartbeat}, opening: joining,
		command: (*run).rollCommand, verify: (*run).verifyRoll,
	},
	{
		name: "recreate", members: 2, reads: true, reloads: true, recreates: true, outputs: []string{"recreate"}, steady: copying, opening: resuming,
		command: (*run).recreateCommand, verify: (*run).verifyRecreate,
	},
	{
		name: "move", members: 3, reads: true, moves: true, outputs: []string{"move"}, steady: copying, opening: resuming,
		command: (*run).moveCommand, verify: (*run).verifyTransform,
	},
	{
		name: "state", members: 3, reads: true, reloads: true, owned: true, outputs: []string{"state", stateErrorTopic}, steady: copying, opening: resuming,
		command: (*run).stateCommand, verify: (*run).verifyState,
	},
	{
		name: "table", members: 2, reads: true, reloads: true, outputs: []string{"table", tableErrorTopic}, steady: copying, opening: resuming,
		prepare: (*run).createOrders, command: (*run).tableCommand, verify: (*run).verifyTable,
	},
	{
		name: "outbox", members: 2, takesRows: true, reloads: true, outputs: []string{"outbox", outboxErrorTopic}, steady: writing, opening: enrolling,
		command: (*run).outboxCommand, verify: (*run).verifyOutbox,
	},
	{
		name: "answer", members: 2, takesFiles: true, reloads: true, outputs: []string{"answer"}, steady: writing, opening: enrolling,
		uploads: uploads{folder: "answer", below: partnerFolder, extension: ".edi", text: interchangeText}, gives: []string{"acks/[^.]*.edi"},
		command: (*run).answerCommand, verify: (*run).verifyAnswer,
	},
	{
		name: "bill", members: 2, reads: true, reloads: true, owned: true, gives: []string{"bills/[^.]*.edi"}, steady: copying, opening: resuming,
		command: (*run).billCommand, verify: (*run).verifyBill,
	},
	{
		name: "flow", members: 2, takesFiles: true, reloads: true, owned: true, steady: copying, opening: resuming,
		outputs: []string{"sales-orders", "sales-invoices", "sales-failed", flowAuditTopic},
		uploads: uploads{folder: flowFolder, extension: ".edi", text: flowText},
		gives:   []string{flowFolder + "/outbox/997-*.edi", flowFolder + "/outbox/*/810-*.edi"},
		prepare: (*run).installFlow, command: (*run).flowCommand, await: awaitFlow, verify: (*run).verifyFlow,
	},
}

// workload is a kind at work.
type workload struct {
	kind
	crew        []*member.Member // with the spare last, if it reads
	tally       tally
	partner     *partner     // if it takes files
	application *application // if it takes rows
	collector   *collector   // if it gives files
	passing     *passing     // if it recreates
	mover       *mover       // if it moves
	// fencings counts the late requests that may each end the static member once.
	fencings int

	mu       sync.Mutex // for findings, until the faults have ended
	findings check.Findings
}

// seat is what a process must know of its place.
type seat struct {
	workload   *workload
	name       string
	index      int
	life       int
	connection string // the commands that every string of its own has
	protocol   string // the property that chooses how its group rebalances
}

func (r *run) hire(k kind) error {
	w := &workload{kind: k, findings: check.Findings{}}
	if r.suffers(w, noTransaction) {
		w.steady = []kmsg.Key{kmsg.Produce}
	}
	if r.suffers(w, noPosition) {
		w.steady, w.opening = []kmsg.Key{kmsg.Fetch}, enrolling
	}
	if k.prepare != nil {
		if err := k.prepare(r); err != nil {
			return err
		}
	}
	if k.gives != nil {
		w.collector = r.startCollector(w)
	}
	if k.recreates {
		w.passing = &passing{run: r}
	}
	if k.moves {
		w.mover = &mover{members: k.members}
	}
	r.workloads = append(r.workloads, w)
	seats := k.members
	if k.reads {
		seats++
	}
	for index := range seats {
		proxy, err := faultproxy.Start(r.cluster.Addr())
		if err != nil {
			return err
		}
		name := fmt.Sprint(k.name, "-", index)
		connection := r.connection(name, proxy.Addr())
		w.crew = append(w.crew, &member.Member{Name: name, Dir: r.dir, Proxy: proxy, Command: func(life int) (*exec.Cmd, error) {
			return k.command(r, seat{workload: w, name: name, index: index, life: life, connection: connection, protocol: protocols[r.protocol]})
		}})
	}
	return nil
}

// suffers reports whether the run has this sabotage, and w is the workload that it spoils.
func (r *run) suffers(w *workload, sabotage string) bool {
	return r.sabotage == sabotage && w.name == sabotaged[sabotage]
}

func (w *workload) regulars() []*member.Member { return w.crew[:w.members] }

func (w *workload) static() *member.Member {
	if !w.reads {
		return nil
	}
	return w.crew[staticSeat]
}

func (w *workload) note(kind check.Kind, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.findings.Add(kind, 1, "%v", err)
}

// stop ends a member with SIGTERM, which it must obey, and returns its exit code.
func (r *run) stop(ctx context.Context, w *workload, m *member.Member) int {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	code, err := m.Stop(ctx)
	if err != nil {
		w.note(check.Stuck, err)
		return 0
	}
	return code
}

func (r *run) victims(ctx context.Context, w *workload) faults.Clients {
	clients := faults.Clients{Lane: w.name, Members: w.regulars(), Steady: r.requests(w, w.steady), Opening: r.requests(w, w.opening), Stop: func(m *member.Member) {
		if r.stop(ctx, w, m) == panicked {
			w.note(check.Exited, fmt.Errorf("%s panicked on SIGTERM", m.Name))
		}
	}}
	if w.reads {
		clients.Spare, clients.Static = w.crew[w.members], w.static()
		clients.MayBeFenced = func() { w.fencings++ }
	}
	if w.reloads {
		clients.Reload = func(m *member.Member) error { return r.reload(ctx, w, m) }
	}
	if w.moves {
		clients.Move = func() *member.Member { return w.mover.step(w.crew) }
	}
	clients.ByteRate = r.pace.PerSecond * float64(len(message.First(0).Value())) / float64(w.members*len(r.cluster.Brokers))
	// A member's name is its client id.
	clients.SetQuota = func(m *member.Member, bytesPerSecond float64) error {
		return r.await(ctx, func(ctx context.Context) error { return r.judge.SetQuota(ctx, m.Name, bytesPerSecond) })
	}
	clients.LiftQuota = func(m *member.Member) error {
		return r.await(ctx, func(ctx context.Context) error { return r.judge.LiftQuota(ctx, m.Name) })
	}
	return clients
}

// connection shortens the timeouts, so that a fault of a few seconds does what one of minutes would.
func (r *run) connection(name, brokers string) string {
	commands := fmt.Sprintf("-SRV %s -CID %s -AP request.timeout.ms=%d socket.connection.setup.timeout.ms=%[3]d default.api.timeout.ms=10000",
		brokers, name, faults.RequestTimeout.Milliseconds())
	if r.trace {
		commands += " -T+ " + name + ".trace"
	}
	return commands
}

func (s seat) reader() string { return s.readerOf(inputTopic) }

func (s seat) readerOf(topics string) string {
	commands := fmt.Sprintf("%s -TP %s -GID %s -AOR earliest -AP session.timeout.ms=%d heartbeat.interval.ms=500 max.poll.interval.ms=10000 %s",
		s.connection, topics, s.workload.name, faults.SessionTimeout.Milliseconds(), s.protocol)
	if s.index == staticSeat {
		commands += " group.instance.id=" + s.name
	}
	return commands
}

// writer has the first member give up within a fault, so that it meets all three outcomes. The others retry through it.
func (s seat) writer() string {
	codecs := []string{"none", "lz4", "snappy", "zstd", "gzip"}
	commands := fmt.Sprintf("%s -TP %s -CT %s", s.connection, s.workload.name, codecs[(s.index+s.life)%len(codecs)])
	if s.index == 0 {
		commands += fmt.Sprintf(" -AP delivery.timeout.ms=%d max.block.ms=%[1]d", faults.SessionTimeout.Milliseconds())
	}
	return commands
}

func (s seat) transactor(id string) string {
	return fmt.Sprintf("%s -TID %s -AP transaction.timeout.ms=%d", s.writer(), id, faults.TransactionTimeout.Milliseconds())
}

func (r *run) journalPath(name string) string { return filepath.Join(r.dir, name+".journal") }

func (r *run) writerCommand(s seat, commands string) (*exec.Cmd, error) {
	pace := message.Pace{Start: r.pace.Start, PerSecond: r.pace.PerSecond / float64(s.workload.members)}
	// Small batches, so that several of one partition are on their way at once.
	return worker.Job{Put: commands + " -BS 2048", Writer: s.index, Journal: r.journalPath(s.name), Pace: pace}.Command()
}

func (r *run) putCommand(s seat) (*exec.Cmd, error) {
	if r.sabotage == noIdempotence {
		return r.writerCommand(s, s.writer()+" -EI false")
	}
	return r.writerCommand(s, s.writer())
}

func (r *run) transactionCommand(s seat) (*exec.Cmd, error) {
	return r.writerCommand(s, s.transactor(s.name))
}

// getCommand gives each life a file of its own, since a killed one may leave half a line.
func (r *run) getCommand(s seat) (*exec.Cmd, error) {
	file := fmt.Sprintf("%s.%d%s", s.name, s.life, deliverySuffix)
	return exec.Command(r.binary, "get", "--format", "lines", "--file", file, s.reader()+" -QTY S"), nil
}

func (r *run) transformCommand(s seat) (*exec.Cmd, error) {
	return worker.Job{Get: s.reader() + " -QTY 5000 -LSN 0.2", Put: s.transactor(s.name), CommitEarly: r.sabotage == earlyCommit}.Command()
}

const mapFile = `inputs:
  - name: order
    kafka: %s -ETP %s
    format: json
outputs:
  - name: invoice
    kafka: %s
    format: json
    rule: |
      order.value.bad ? FAIL("bad on purpose") : {id: order.value.id, bad: false, text: order.value.text}
`

const launcherFile = `watches:
  - name: chaos
    map: %s
    workers: 8
    order: key
    retry: {attempts: 2, backoff: 5ms}
`

func (r *run) launchCommand(s seat) (*exec.Cmd, error) {
	return r.launch(s, launchMap(s), launcherFile)
}

func launchMap(s seat) string {
	text := fmt.Sprintf(mapFile, s.reader(), errorTopic, s.transactor(s.workload.name))
	return text + fmt.Sprintf("audit:\n  kafka: %s -TP %s\n  id: order.value.id\n", s.connection, auditTopic)
}

// launch writes a map, and a launcher file with a gap for the map's name.
func (r *run) launch(s seat, mapText, launcherText string) (*exec.Cmd, error) {
	mapName, launcherName := s.name+".map.yaml", s.name+launcherSuffix
	for name, text := range map[string]string{
		mapName:      mapText,
		launcherName: fmt.Sprintf(launcherText, mapName),
	} {
		if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return exec.Command(r.binary, "launch", launcherName), nil
}
