package limits

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
)

// The scripts in cmd/kafka-adapter/testdata have these mishaps for get, and for put without -TID.

const (
	// fullDisk lets no file grow past 32 KiB.
	fullDisk = "ulimit -f 64; "
	input    = `inputs: [{kafka: "-SRV %env:SERVER% -TP %env:IN% -GID %env:IN% -AOR earliest -QTY S -LSN 0", format: text}]` + "\n"
	putAll   = "kafka-adapter put $KAFKA -TP $OUT -TID $OUT --format lines"
	watch    = "kafka-adapter watch --format lines $KAFKA -TP $IN -GID $IN -AOR earliest"
	printer  = input + `outputs: [{file: "-", format: text, rule: in1.value}]`

	launcherFile = "{shutdown_timeout: 1s, watches: [{name: copy, map: map.yaml}]}"

	// Counts of messages whose output stays in memory, and goes to the spool.
	few, many = 10, 600
)

// messages returns numbered messages of 10 kB, and the same as lines.
func messages(count int) (values []string, lines string) {
	for i := range count {
		values = append(values, fmt.Sprintf("%010000d", i))
	}
	return values, strings.Join(values, "\n") + "\n"
}

func (d *desk) fill(count int) (values []string, lines string) {
	values, lines = messages(count)
	d.broker.Produce(d.t, kafkatest.Records(d.in, values...)...)
	return values, lines
}

func TestATransactionalPutOnAFullDiskStoresNothing(t *testing.T) {
	d := newDesk(t)
	values, lines := messages(many)
	d.write("input", lines)
	d.refuses(fullDisk+putAll+" < input", refusal{codeTarget, "file too large", little})
	d.holds(d.out)
	d.leavesOnly("input")

	d.succeeds(putAll + " < input")
	d.holds(d.out, values...)
}

func TestATransactionalPutWhosePipeClosesInAMessageStoresNothing(t *testing.T) {
	d := newDesk(t)
	_, lines := messages(many)
	d.write("input", lines)
	d.refuses(`sed 's/.*/{"value":"&"}/' input | head -c 5500000 | kafka-adapter put $KAFKA -TP $OUT -TID $OUT --format json`,
		refusal{codeInput, "line 550", little})
	d.holds(d.out)
	d.leavesOnly("input")
}

func TestAnInterruptedTransactionalPutStoresNothing(t *testing.T) {
	d := newDesk(t)
	cmd := d.command("sh", "-c", "exec "+putAll)
	pipe, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	_, lines := messages(many)
	_, err = io.WriteString(pipe, lines) // a pipe holds little, so most of it has been spooled
	must(t, err)

	d.interrupt(cmd)
	d.holds(d.out)
	d.leavesOnly()
}

func TestARunOnAFullDiskLeavesItsFileAndItsOffsets(t *testing.T) {
	for name, c := range map[string]struct {
		count  int
		append bool
	}{"replacing": {few, false}, "appending": {few, true}, "spooling": {many, false}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			_, lines := d.fill(c.count)
			d.write("map.yaml", input+fmt.Sprintf("outputs: [{file: output, format: text, rule: in1.value, append: %t, overwrite: %t}]", c.append, !c.append))
			d.write("output", "earlier\n")
			d.refuses(fullDisk+"kafka-adapter run map.yaml", refusal{codeTarget, "file too large", little})
			d.committedNothing()
			d.outputIs("earlier\n")
			d.leavesOnly("map.yaml", "output")

			d.succeeds("kafka-adapter run map.yaml")
			if c.append {
				lines = "earlier\n" + lines
			}
			d.outputIs(lines)
		})
	}
}

func TestAClosedPipeEndsTheWorkAndLosesNothing(t *testing.T) {
	for verb, script := range map[string]string{"run": "kafka-adapter run map.yaml", "watch": watch + " --until-idle 100ms"} {
		t.Run(verb, func(t *testing.T) {
			d := newDesk(t)
			_, lines := d.fill(many)
			d.write("map.yaml", printer)
			closed, pipe, err := os.Pipe()
			must(t, err)
			defer pipe.Close()
			must(t, closed.Close())

			var stderr strings.Builder
			cmd := d.command("sh", "-c", "exec "+script)
			cmd.Stdout, cmd.Stderr = pipe, &stderr
			err = cmd.Run()
			if cmd.ProcessState.ExitCode() != codeTarget || !strings.Contains(stderr.String(), "broken pipe") {
				t.Errorf("it ended with %v:\n%s", err, &stderr)
			}
			d.committedNothing()
			d.leavesOnly("map.yaml")

			d.succeeds(script + " > output")
			d.outputIs(lines)
		})
	}
}

func TestAWatchWaitsOutAFullDisk(t *testing.T) {
	d := newDesk(t)
	_, lines := d.fill(few)
	d.write("map.yaml", printer)
	d.write("launcher.yaml", launcherFile)
	cmd := d.start("exec kafka-adapter launch launcher.yaml > /dev/full 2> log")
	d.await("log", "no space left")
	d.interrupt(cmd)
	d.committedNothing()
	d.leavesOnly("map.yaml", "launcher.yaml", "log")

	d.succeeds(watch + " --until-idle 100ms > output")
	d.outputIs(lines)
}

func TestAnOffsetFileSurvivesAFullDisk(t *testing.T) {
	d := newDesk(t)
	_, lines := d.fill(few)
	d.write("map.yaml", printer)
	d.write("launcher.yaml", "{shutdown_timeout: 1s, watches: [{name: copy, map: map.yaml, offsets: {file: offsets.json}}]}")
	d.write("offsets.json", fmt.Sprintf(`{"version": 1, "offsets": [{"topic": %q, "partition": 0, "offset": 0}]}`, d.in))
	var log testkit.Buffer // a pipe, which the limit on files does not touch
	cmd := d.command("sh", "-c", "ulimit -f 0; exec kafka-adapter launch launcher.yaml")
	cmd.Stderr = &log
	must(t, cmd.Start())
	kafkatest.Eventually(t, "a failed save", func() bool { return strings.Contains(log.String(), "file too large") })
	d.interrupt(cmd)
	d.leavesOnly("map.yaml", "launcher.yaml", "offsets.json", "offsets.json.lock")

	d.succeeds("kafka-adapter launch launcher.yaml --until-idle 100ms > output")
	d.outputIs(lines)
}

// copier is a program map with temporary files. It waits at the last message for as long as the file hold is there.
const copier = input + `outputs: [{kafka: "-SRV %env:SERVER% -TP %env:OUT% -TID %env:OUT%"}]
exec: [sh, -c, 'cp "$0" "$1"; echo $KAFKA_OFFSET > at; while [ -e hold -a $KAFKA_OFFSET = 9 ]; do sleep 0.05; done', "{in1}", "{out1}"]`

func TestCtrlCInAProgramLosesNothingAndDoublesNothing(t *testing.T) {
	for verb, c := range map[string]struct{ script, toTheEnd string }{
		"run":   {"kafka-adapter run map.yaml", ""},
		"watch": {"kafka-adapter launch launcher.yaml", " --until-idle 100ms"},
	} {
		t.Run(verb, func(t *testing.T) {
			d := newDesk(t)
			values, _ := d.fill(few)
			d.write("map.yaml", copier)
			d.write("launcher.yaml", launcherFile)
			d.write("hold", "")
			cmd := d.start("exec " + c.script)
			d.await("at", "9")
			d.interrupt(cmd)
			d.leavesOnly("map.yaml", "launcher.yaml", "hold", "at")

			d.succeeds("rm hold; " + c.script + c.toTheEnd)
			d.holds(d.out, values...)
		})
	}
}

func (d *desk) start(script string) *exec.Cmd {
	cmd := d.command("sh", "-c", script)
	must(d.t, cmd.Start())
	return cmd
}

func (d *desk) await(name, text string) {
	d.t.Helper()
	kafkatest.Eventually(d.t, text+" in "+name, func() bool {
		data, _ := os.ReadFile(filepath.Join(d.dir, name)) // it may not exist yet
		return strings.Contains(string(data), text)
	})
}

func (d *desk) interrupt(cmd *exec.Cmd) {
	d.t.Helper()
	must(d.t, cmd.Process.Signal(os.Interrupt))
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != codeInterrupted {
		d.t.Errorf("after Ctrl-C it ended with %v, not with code %d", err, codeInterrupted)
	}
}

func TestAReaderThatLeavesAPipeEarlyLosesNothing(t *testing.T) {
	const get = "kafka-adapter get --format lines $KAFKA -TP $IN -GID $IN -QTY S -LSN 0"
	for verb, script := range map[string]string{"get": get, "run": "kafka-adapter run map.yaml", "watch": watch + " --until-idle 100ms"} {
		t.Run(verb, func(t *testing.T) {
			d := newDesk(t)
			d.broker.Produce(t, kafkatest.Records(d.in, "a", "b", "c")...)
			d.write("map.yaml", printer)
			// This reader takes all that the pipe holds, as head does, and is slow to exit.
			d.succeeds("{ " + script + " || echo $? > code; } | { head -1; sleep 0.2; } > output; test $(cat code) = 9")
			d.outputIs("a\n")

			// A watch may have committed the first message on its own.
			rest := []string{"a\nb\nc\n", "b\nc\n"}[d.broker.Committed(t, d.in, d.in)[0]]
			d.succeeds(script + " | cat > output")
			d.outputIs(rest)
			d.succeeds(script + " | cat > output")
			d.outputIs("")
		})
	}
}
