//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
)

type process struct {
	*exec.Cmd
	log testkit.Buffer
}

func (r *rig) spawn(args ...string) *process {
	for i := range args {
		args[i] = r.expand(args[i])
	}
	p := &process{Cmd: kafkatest.Command(r.t, kafkatest.Binary(r.t), args...)}
	p.Stderr = &p.log
	must(r.t, p.Start())
	r.t.Cleanup(func() {
		_ = p.Process.Kill()
		_ = p.Wait()
		if r.t.Failed() {
			r.t.Logf("the log of process %d:\n%s", p.Process.Pid, &p.log)
		}
	})
	return p
}

func (p *process) awaitLog(t testing.TB, text string) {
	t.Helper()
	kafkatest.Eventually(t, "the log to say "+text, func() bool { return strings.Contains(p.log.String(), text) })
}

func TestATransactionalLauncherThatIsKilledAgainAndAgainIsExactlyOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		input string
		kills int
	}{
		// Each successor waits for the session and the transaction of the dead one to time out.
		"anonymous members": {"-AP session.timeout.ms=6000", 1},
		"a static member":   {"-AP group.instance.id=one", 6},
		"direct partitions": {"-TP $IN:0 $IN:1 $IN:2", 6},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 3)
			if kafkatest.IsReal() {
				c.kills += 2
			}
			input := "-SRV $SRV -GID $GROUP -AOR earliest " + c.input
			if !strings.Contains(input, "-TP") {
				input += " -TP $IN"
			}
			launch := func() *process { return r.spawn("watch", "--put", "-SRV $SRV -TP $OUT -TID $GROUP", input) }
			const each = 5000
			for round := range c.kills {
				r.fill(round*each, each, 3, 30)
				before := r.Ends(t, r.out)[0]
				p := launch()
				// The end moves as soon as a transaction is under way.
				kafkatest.Eventually(t, "output", func() bool { return r.Ends(t, r.out)[0] > before+1 })
				must(t, p.Process.Kill())
				_ = p.Wait()
			}
			launch()
			r.awaitDrained()
			// Until it times out, a dead member's transaction hides all that was committed after it began.
			admin := r.Admin(t)
			kafkatest.Eventually(t, "open transactions to end", func() bool {
				stable, err := admin.ListCommittedOffsets(kafkatest.Context(t), r.out)
				return err == nil && stable[r.out][0].Offset == r.Ends(t, r.out)[0]
			})
			r.checkExactlyOnce(c.kills * each)
		})
	}
}

func TestAfterSIGTERMASuccessorNeedNotWaitForTheSession(t *testing.T) {
	r := newRig(t, 1)
	// Either of these waits would outlast the test's patience.
	const input = "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest -AP session.timeout.ms=600000 fetch.max.wait.ms=600000"
	first := r.spawn("watch", "--put", "-SRV $SRV -TP $OUT -TID $GROUP", input)
	first.awaitLog(t, "msg=running")
	must(t, first.Process.Signal(syscall.SIGTERM))
	must(t, first.Wait())
	equal(t, "members", r.Members(t, r.group), 0)

	r.put(0, "a")
	r.spawn("watch", "--put", "-SRV $SRV -TP $OUT -TID $GROUP", input)
	r.awaitCommitted(0, 1)
}

func TestSIGHUPReloadsTheFileUnlessItIsBad(t *testing.T) {
	r := newRig(t, 1)
	dir := t.TempDir()
	write := func(name, text string) {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(r.expand(text)), 0o600))
	}
	writeMap := func(rule string) {
		write("map.yaml", `{inputs: [{name: order, format: text, kafka: "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest"}],
 outputs: [{name: out, format: text, kafka: "-SRV $SRV -TP $OUT", rule: '`+rule+`'}]}`)
	}
	writeMap(`order.value + "-old"`)
	write("launcher.yaml", "watches: [{name: w, map: map.yaml}]")
	p := r.spawn("launch", "--log-format", "json", filepath.Join(dir, "launcher.yaml"))
	p.awaitLog(t, `"msg":"running","watch":"w"`)

	writeMap(`order.value +`)
	must(t, p.Process.Signal(syscall.SIGHUP))
	p.awaitLog(t, "not reloaded")
	r.put(0, "a")
	r.awaitCommitted(0, 1)

	writeMap(`order.value + "-new"`)
	must(t, p.Process.Signal(syscall.SIGHUP))
	p.awaitLog(t, `"msg":"reloaded"`)
	r.put(0, "b")
	r.awaitCommitted(0, 2)
	equal(t, "outputs", r.values(r.out), words("a-old b-new"))
}

func TestASecondSignalStopsAtOnce(t *testing.T) {
	r := newRig(t, 1)
	r.put(0, "a")
	marker := filepath.Join(t.TempDir(), "started")
	// The program lives as long as its parent's pipe takes its output.
	p := r.spawn("watch", "-SRV $SRV -TP $IN -GID $GROUP -AOR earliest", "--", "sh", "-c", `touch "$0"; while echo; do sleep 0.1; done`, marker)
	kafkatest.Eventually(t, "the program", func() bool { _, err := os.Stat(marker); return err == nil })
	must(t, p.Process.Signal(syscall.SIGTERM))
	p.awaitLog(t, "msg=stopping")
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	kafkatest.Eventually(t, "the exit", func() bool { _ = p.Process.Signal(syscall.SIGTERM); return len(ended) > 0 })
	equal(t, "the exit", fmt.Sprint(<-ended), "exit status 1")
	equal(t, "lines about the shutdown timeout", strings.Count(p.log.String(), "shutdown timeout"), 0)
	equal(t, "offset", r.Committed(t, r.group, r.in)[0], 0)
}
