package limits

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

// meterVariable turns the test program into the meter, and names the file for its reading.
const meterVariable = "LIMITS_METER"

// hardCaps has the kernel end a run that has gone wrong: 2 GiB of data, and 30 s of CPU time,
// which unlike the clock does not depend on how busy the machine is.
const hardCaps = "ulimit -d 2097152; ulimit -t 30; "

func TestMain(m *testing.M) {
	if path := os.Getenv(meterVariable); path != "" {
		os.Exit(meter(path, os.Args[1]))
	}
	kafkatest.Main(m)
}

// meter runs a script and notes its peak resident memory in MiB. Linux starts a child's
// peak at its parent's, so the parent must be a fresh process and not the test.
func meter(path, script string) int {
	cmd := exec.Command("sh", "-c", hardCaps+script)
	cmd.Stderr = os.Stderr
	apache.DieWithParent(cmd)
	err := cmd.Run()
	if cmd.ProcessState == nil {
		panic(err)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if err := os.WriteFile(path, fmt.Append(nil, peak), 0o600); err != nil {
		panic(err)
	}
	return cmd.ProcessState.ExitCode()
}

// desk is a working folder, a temporary folder and a broker. Its scripts have
// $KAFKA (the -SRV command), and $IN and $OUT (topics).
type desk struct {
	t       *testing.T
	dir     string
	tmp     string
	broker  *kafkatest.Broker
	in, out string
}

func newDesk(t *testing.T) *desk {
	if kafkatest.IsReal() {
		t.Skip("the broker makes no difference here")
	}
	t.Parallel()
	broker := kafkatest.Shared(t)
	return &desk{t: t, dir: t.TempDir(), tmp: t.TempDir(), broker: broker, in: broker.Topic(t, 1), out: broker.Topic(t, 1)}
}

func (d *desk) write(name, text string) {
	must(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func (d *desk) command(program string, args ...string) *exec.Cmd {
	cmd := kafkatest.Command(d.t, program, args...)
	cmd.Dir = d.dir
	cmd.Env = []string{
		kafkatest.SearchPath(d.t), "TMPDIR=" + d.tmp,
		// On a busy machine, garbage piles up while a concurrent collection waits for a core.
		"GODEBUG=gcstoptheworld=1",
		"KAFKA=-SRV " + d.broker.Addr(), "SERVER=" + d.broker.Addr(), "IN=" + d.in, "OUT=" + d.out,
	}
	return cmd
}

// refusal is how a script must end.
type refusal struct {
	code   int
	names  string // a pattern for the limit
	memory int    // MiB
}

// metered runs a script under the hard caps, and checks its peak memory, in MiB.
func (d *desk) metered(script string, memory int) (code int, text string) {
	self, err := os.Executable()
	must(d.t, err)
	reading := filepath.Join(d.t.TempDir(), "peak")
	cmd := d.command(self, script)
	cmd.Env = append(cmd.Env, meterVariable+"="+reading)
	output, _ := cmd.CombinedOutput() // the caller checks the code

	figure, err := os.ReadFile(reading)
	must(d.t, err)
	var peak int
	_, err = fmt.Sscan(string(figure), &peak)
	must(d.t, err)
	d.t.Logf("peak %d MiB: %.200s", peak, output)
	if peak > memory {
		d.t.Errorf("it took %d MiB, over the cap of %d", peak, memory)
	}
	return cmd.ProcessState.ExitCode(), string(output)
}

func (d *desk) refuses(script string, want refusal) {
	if code, text := d.metered(script, want.memory); code != want.code || len(text) > 1000 ||
		strings.Count(text, "kafka-adapter: error: ") != 1 || !regexp.MustCompile(want.names).MatchString(text) {
		d.t.Errorf("want code %d and one short error with %q; got code %d and:\n%.1500s", want.code, want.names, code, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
