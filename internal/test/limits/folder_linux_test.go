package limits

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

const runFolder = "kafka-adapter run map.yaml"

// deliver writes a map from a folder to the output topic, and one file for it.
func (d *desk) deliver(done, text string) {
	d.write("map.yaml", `
inputs: [{file: "inbox/*", format: text, done: `+done+`, failed: rejected, settle: 0s}]
outputs: [{kafka: "-SRV %env:SERVER% -TP %env:OUT% -TID %env:OUT%", format: text, rule: 'in1.value == "bad" ? FAIL("bad") : in1.value'}]`)
	must(d.t, os.MkdirAll(filepath.Join(d.dir, "inbox"), 0o755))
	d.write("inbox/a", text)
}

func (d *desk) has(name, want string) {
	d.t.Helper()
	if got, err := os.ReadFile(filepath.Join(d.dir, name)); err != nil || string(got) != want {
		d.t.Errorf("%s holds %d bytes, not %d: %v", name, len(got), len(want), err)
	}
}

func TestAFullDiskLeavesAFileInItsFolder(t *testing.T) {
	d := newDesk(t)
	values, lines := messages(many)
	d.deliver("archive", lines)
	d.refuses(fullDisk+runFolder, refusal{codeTarget, "file too large", little})
	d.has("inbox/a", lines)
	d.holds(d.out)
	d.succeeds(runFolder)
	d.has("archive/a", lines)
	d.holds(d.out, values...)

	// Nor is a file rejected without its note.
	d.deliver("archive", "bad\n")
	d.refuses("ulimit -f 0; "+runFolder, refusal{codeSource, "file too large", little})
	d.has("inbox/a", "bad\n")
}

func TestDoneOnAnotherFileSystemIsRefusedBeforeAnythingIsSent(t *testing.T) {
	d := newDesk(t)
	other, err := os.MkdirTemp("/dev/shm", "archive")
	if err != nil {
		t.Skip("there is no second file system")
	}
	defer os.RemoveAll(other)
	var here, there syscall.Stat_t
	if syscall.Stat(d.dir, &here) != nil || syscall.Stat(other, &there) != nil || here.Dev == there.Dev {
		t.Skip("there is no second file system")
	}
	d.deliver(other, "1\n")
	d.refuses(runFolder, refusal{56, "on another file system", little})
	d.has("inbox/a", "1\n")
	d.holds(d.out)
}

func TestAFolderThatCannotBeWrittenSendsNothing(t *testing.T) {
	for _, closed := range []string{"inbox", "archive", "rejected"} {
		t.Run(closed, func(t *testing.T) {
			d := newDesk(t)
			d.deliver("archive", "1\n")
			program, err := os.ReadFile(kafkatest.Binary(t))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(d.dir, "program"), program, 0o755))
			// The hidden folder is there from an earlier run, so only the claim itself can fail.
			d.succeeds("mkdir -p archive rejected inbox/.kafka-adapter; chmod -R a+rwX ..; chmod a-w " + closed)
			defer d.succeeds("chmod u+w " + closed)

			cmd := d.command("./program", "run", "map.yaml")
			if os.Geteuid() == 0 { // who may write anywhere
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			}
			output, err := cmd.CombinedOutput()
			if cmd.ProcessState == nil {
				t.Skipf("it cannot run as another user here: %v", err)
			}
			if text := string(output); cmd.ProcessState.ExitCode() != codeSource || !strings.Contains(text, "permission denied") || !strings.Contains(text, closed) {
				t.Errorf("%v: %s", err, text)
			}
			d.has("inbox/a", "1\n")
			d.holds(d.out)
		})
	}
}
